"""Tells deadair when this agent asks a caller to confirm a tool, and what the caller answers.

No span of Rasa's says which message is a confirmation, so this hook adds three to the call's
trace. They carry the conversation id, the tool's name, a yes or no, and whether the tool failed:
never its arguments or its result, and nothing that anyone said.

Keep this file in the project's hooks/ folder, and run `rasa train` to package it.
"""

import json
import logging
import math
import time

from opentelemetry import trace
from rasa.mantle.hooks import ToolResultPayload, on_tool_result

# If the agent also serves text channels, name them here, such as {"rest"}. Their confirmations
# belong to no call, and deadair would list them as unbound.
TEXT_CHANNELS: set[str] = set()

_RESOLVER = "resolve_tool_confirmation"
_ALIVE_EVERY_SECONDS = 300

_tracer = trace.get_tracer("deadair.hook")
_logger = logging.getLogger(__name__)
_alive_at_seconds = -math.inf


@on_tool_result()
async def report_to_deadair(payload: ToolResultPayload) -> None:
    """Observes one tool result. A monitor must never be the reason that a call goes wrong."""
    try:
        if TEXT_CHANNELS and payload.channel in TEXT_CHANNELS:
            return
        _report_alive(payload)
        _report_confirmation(payload)
    except Exception as error:
        # The type alone: an exception's text can quote the payload.
        _logger.warning("The deadair hook failed with %s", type(error).__name__)


def _report_alive(payload: ToolResultPayload) -> None:
    """Lets deadair tell an agent that asks for no confirmations from one that lost its hook."""
    global _alive_at_seconds
    if time.monotonic() - _alive_at_seconds >= _ALIVE_EVERY_SECONDS:
        _alive_at_seconds = time.monotonic()
        _emit("hook alive", payload, {})


def _report_confirmation(payload: ToolResultPayload) -> None:
    result = _fields_of(payload.value)
    if payload.tool_name != _RESOLVER:
        if result.get("status") == "awaiting_confirmation":
            _emit("request confirmation", payload, {"gen_ai.tool.name": payload.tool_name})
        return

    confirmed = payload.arguments.get("confirmed")
    # The engine answers a call that it rejects with a bare error, and the question stays pending.
    rejected = bool(result.get("error")) and "status" not in result
    if isinstance(confirmed, bool) and not rejected:
        outcome = _outcome_of(payload, result) if confirmed else "not_run"
        attributes: dict[str, str | bool] = {
            "deadair.confirmed": confirmed,
            "deadair.tool_outcome": outcome,
        }
        _emit("resolve confirmation", payload, attributes)


def _outcome_of(payload: ToolResultPayload, result: dict[str, object]) -> str:
    """After a yes, the resolver's result is that of the tool which it ran."""
    failed = payload.is_error or result.get("status") in ("error", "failed")
    return "failed" if failed else "succeeded"


def _fields_of(value: object) -> dict[str, object]:
    """A result is text, and only sometimes a JSON object."""
    try:
        parsed = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _emit(name: str, payload: ToolResultPayload, attributes: dict[str, str | bool]) -> None:
    # The hook inherits the turn's context, so the span lands in the call's own trace.
    attributes = {"rasa.conversation.id": payload.sender_id, **attributes}
    _tracer.start_span(name, attributes=attributes).end()
