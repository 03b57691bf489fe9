"""Tells deadair when this agent asks a caller to confirm a tool, what they answer, and its work.

No span of Rasa's says which message is a confirmation, or how long a model or a tool took, so this
hook adds spans to the call's trace. They carry the conversation id, the tool's name, a yes or no,
and whether the tool failed: never its arguments or its result, and nothing that anyone said.

It needs Rasa's Mantle engine, 3.21 or later. Keep this file in the project's hooks/ folder, and run
`rasa train` to package it.
"""

import json
import logging
import math
import re
import time
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from opentelemetry import trace
from rasa.mantle.hooks import (
    ModelResponsePayload,
    ToolCallPayload,
    ToolResultPayload,
    TurnFinishedPayload,
    TurnStartedPayload,
    on_model_response,
    on_tool_call,
    on_tool_result,
    on_turn_finished,
    on_turn_started,
)

_VERSION = 2
_ALIVE_EVERY_SECONDS = 300
_MAX_CONVERSATIONS = 10_000

_RESOLVER = "resolve_tool_confirmation"
# These only end a turn or a call, and the engine runs them out of order or not at all.
_IDLE_TOOLS = ("listen", "hangup")
_FAILED_STATUSES = ("blocked", "error", "failed")

# A call that the engine refuses and a tool that raises both give {"error": ...}, so only the words
# tell that nothing ran. They are in constraints.py and skill_executor.py, in mantle/orchestration.
_REFUSAL = re.compile(
    "Cannot resolve tool confirmation in the same turn|No tool confirmation is pending"
    "|resolve_tool_confirmation requires a boolean|Cannot run other tools while declining"
    "|Confirmation for tool '[^']*' was already resolved"
    "|Tool '[^']*' (is awaiting confirmation|cannot run: another tool|gating condition not met"
    "|is disabled|requires_confirmation)"
)


@dataclass
class _Turn:
    is_voice: bool = True
    has_asked: bool = False
    # The model's calls that have no result yet. They run in series, so the first is running.
    calls: list[ToolCallPayload] = field(default_factory=list)
    running_since_ns: int | None = None


@dataclass
class _Conversation:
    turn: _Turn = field(default_factory=_Turn)
    paused_tool: str | None = None


_tracer = trace.get_tracer("deadair.hook")
_logger = logging.getLogger(__name__)
_conversations: OrderedDict[str, _Conversation] = OrderedDict()
_tools_that_ask: set[str] = set()
_alive_at_seconds = -math.inf


@on_turn_started()
async def deadair_turn_started(payload: TurnStartedPayload) -> None:
    with _observing(payload.sender_id) as conversation:
        conversation.turn = _Turn(payload.is_voice)


@on_model_response()
async def deadair_model_response(payload: ModelResponsePayload) -> None:
    with _observing(payload.sender_id) as conversation:
        # What is left of the batch before was discarded, as by another hook's RetryModel.
        conversation.turn.calls.clear()
        if conversation.turn.is_voice and payload.latency_ms is not None:
            start_ns = time.time_ns() - round(payload.latency_ms * 1e6)
            _emit("chat", payload.sender_id, {"gen_ai.operation.name": "chat"}, start_ns)


@on_tool_call()
async def deadair_tool_call(payload: ToolCallPayload) -> None:
    with _observing(payload.sender_id) as conversation:
        if conversation.turn.is_voice and payload.tool_name not in _IDLE_TOOLS:
            conversation.turn.calls.append(payload)
            conversation.turn.running_since_ns = time.time_ns()


@on_tool_result()
async def deadair_tool_result(payload: ToolResultPayload) -> None:
    with _observing(payload.sender_id) as conversation:
        turn = conversation.turn
        if not turn.is_voice:
            return
        _report_alive(payload.sender_id)
        if payload.tool_name in _IDLE_TOOLS:
            return
        start_ns, turn.running_since_ns = turn.running_since_ns, time.time_ns()
        del turn.calls[:1]

        result = _fields_of(payload.value)
        if _is_refusal(result):
            return
        asks = result.get("status") == "awaiting_confirmation"
        if asks and payload.tool_name != _RESOLVER:
            turn.has_asked = True
            conversation.paused_tool = payload.tool_name
            _tools_that_ask.add(payload.tool_name)
            attributes = {"gen_ai.tool.name": payload.tool_name}
            _emit("request confirmation", payload.sender_id, attributes)
        else:
            failed = payload.is_error or result.get("status") in _FAILED_STATUSES
            _report_call(conversation, payload, "failed" if failed else "succeeded", start_ns)


@on_turn_finished()
async def deadair_turn_finished(payload: TurnFinishedPayload) -> None:
    """A hang-up leaves a tool without a result. It may have taken effect, and its yes stands."""
    with _observing(payload.sender_id) as conversation:
        turn = conversation.turn
        for position, call in enumerate(turn.calls if payload.status != "completed" else []):
            # Called by its own name, a tool that needs a yes could only have paused.
            if call.tool_name not in _tools_that_ask:
                outcome = "not_run" if position > 0 else "unknown"
                _report_call(conversation, call, outcome, turn.running_since_ns)
        conversation.turn = _Turn()


@contextmanager
def _observing(sender_id: str) -> Iterator[_Conversation]:
    """A monitor must never be the reason that a call goes wrong."""
    conversation = _conversations.pop(sender_id, None) or _Conversation()
    _conversations[sender_id] = conversation
    # No hook says that a conversation has ended, so the one that has been quiet longest goes.
    if len(_conversations) > _MAX_CONVERSATIONS:
        _conversations.popitem(last=False)
    try:
        yield conversation
    except Exception as error:
        # The type alone: an exception's text can quote the payload.
        _logger.warning("The deadair hook failed with %s", type(error).__name__)


def _report_alive(sender_id: str) -> None:
    """Lets deadair tell an agent that asks for no confirmations from one that lost its hook."""
    global _alive_at_seconds
    if time.monotonic() - _alive_at_seconds >= _ALIVE_EVERY_SECONDS:
        _alive_at_seconds = time.monotonic()
        _emit("hook alive", sender_id, {"deadair.hook_version": _VERSION})


def _report_call(
    conversation: _Conversation,
    call: ToolCallPayload | ToolResultPayload,
    outcome: str,
    start_ns: int | None,
) -> None:
    """After a yes, the resolver's time and outcome are those of the tool which it ran."""
    tool: str | None = call.tool_name
    if tool == _RESOLVER:
        confirmed = call.arguments.get("confirmed")
        # The engine takes no reply in the turn that asked.
        if not isinstance(confirmed, bool) or conversation.turn.has_asked:
            return
        tool, conversation.paused_tool = conversation.paused_tool, None
        outcome = outcome if confirmed else "not_run"
        reply: dict[str, str | bool] = {
            "deadair.confirmed": confirmed,
            "deadair.tool_outcome": outcome,
        }
        _emit("resolve confirmation", call.sender_id, reply, start_ns)
    if outcome == "not_run":
        return
    work = {"gen_ai.operation.name": "execute_tool", "deadair.tool_outcome": outcome}
    if tool:
        work["gen_ai.tool.name"] = tool
    if outcome == "failed":
        work["error.type"] = "tool_error"
    _emit(f"execute_tool {tool}" if tool else "execute_tool", call.sender_id, work, start_ns)


def _is_refusal(result: dict[str, object]) -> bool:
    error = result.get("error")
    if result.get("code") == "invalid_arguments" and result.get("retryable") is True:
        return True
    return isinstance(error, str) and _REFUSAL.match(error) is not None


def _fields_of(value: object) -> dict[str, object]:
    """A result is text, and only sometimes a JSON object."""
    try:
        parsed = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _emit(
    name: str, sender_id: str, attributes: Mapping[str, str | int], start_ns: int | None = None
) -> None:
    # The hook inherits the turn's context, so the span lands in the call's own trace.
    attributes = {"rasa.conversation.id": sender_id, **attributes}
    _tracer.start_span(name, attributes=attributes, start_time=start_ns).end()
