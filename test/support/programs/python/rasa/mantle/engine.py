"""A stand-in for what Mantle does around its hooks, after rasa/mantle in rasa-pro 3.21.0.

Every tool is the same one, which does as its arguments say: it sleeps for `takes_ms`, and then
raises `raises` or returns `returns`. With `hang_up_after_ms`, the caller leaves while it runs.
A test can give it a first line to run, which may return in its place.
"""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

from rasa.mantle import hooks

ToolCall = tuple[str, dict[str, Any]]

NEEDS_CONFIRMATION = {"file_dispute", "close_card"}
RESOLVER = "resolve_tool_confirmation"
TOOL_TIMEOUT_SECONDS = 0.5


class OperationCancelled(Exception):
    pass


def _error(message: str, **fields: object) -> str:
    """orchestration/tool_execution/payload.py"""
    return json.dumps({"error": message, **fields})


class Conversation:
    def __init__(self, sender_id: str, is_voice: bool = True) -> None:
        self.identity = (sender_id, hooks.ChannelInfo("browser_audio" if is_voice else "rest"))
        self.is_voice = is_voice
        self.hung_up = asyncio.Event()
        self.pending: ToolCall | None = None
        self.paused_this_turn = False
        self.first_in_tool: Callable[[str], Awaitable[str | None]] | None = None

    @contextmanager
    def turn(self) -> Iterator[None]:
        """processor.py, `_run_orchestrator_turn`"""
        self.paused_this_turn = False
        hooks.run_observers(hooks.TurnStartedPayload(*self.identity, self.is_voice))
        status: Literal["completed", "cancelled", "error"] = "error"
        try:
            yield
            status = "completed"
        except OperationCancelled:
            status = "cancelled"
        finally:
            hooks.run_observers(hooks.TurnFinishedPayload(*self.identity, status))

    async def ask_model(self, takes_ms: float, text: str, calls: list[ToolCall]) -> None:
        """orchestration/orchestrator.py, steps 3 to 3c: a whole batch is announced at once."""
        started = time.perf_counter()
        await asyncio.sleep(takes_ms / 1000)
        latency_ms = (time.perf_counter() - started) * 1000
        hooks.run_observers(hooks.ModelResponsePayload(*self.identity, text, latency_ms))
        for call in calls:
            hooks.run_observers(hooks.ToolCallPayload(*self.identity, *call))

    async def run_tools(self, calls: list[ToolCall]) -> None:
        """orchestrator.py, `_dispatch_tool_calls`: a hang-up leaves a tool without its result."""
        calls = [call for call in calls if call[0] != "listen"] or calls
        for call in sorted(calls, key=lambda call: call[0] == "hangup"):
            if self.hung_up.is_set():
                raise OperationCancelled
            work = asyncio.create_task(self._dispatch(*call))
            leaving = asyncio.create_task(self.hung_up.wait())
            done, rest = await asyncio.wait([work, leaving], return_when=asyncio.FIRST_COMPLETED)
            for task in rest:
                task.cancel()
            await asyncio.gather(*rest, return_exceptions=True)
            if work not in done:
                raise OperationCancelled
            value = work.result()
            fields = json.loads(value) if value.startswith("{") else {}
            is_error = bool(fields.get("error") or fields.get("errors"))
            hooks.run_observers(hooks.ToolResultPayload(*self.identity, *call, value, is_error))

    async def _dispatch(self, name: str, arguments: dict[str, Any]) -> str:
        """orchestration/tool_execution/constraints.py, `gate_builder_tool`"""
        if name == RESOLVER:
            return await self._resolve(arguments.get("confirmed"))
        if name not in NEEDS_CONFIRMATION:
            return await self._invoke(name, arguments)
        if self.pending and self.pending[0] == name:
            return _error(f"Tool '{name}' is awaiting confirmation; call {RESOLVER}")
        if self.pending:
            return _error(
                f"Tool '{name}' cannot run: another tool confirmation is already pending."
            )
        self.pending = (name, arguments)
        self.paused_this_turn = True
        return json.dumps({"status": "awaiting_confirmation", "message": str(arguments)})

    async def _resolve(self, confirmed: object) -> str:
        """constraints.py, `dispatch_resolve` and `_run_confirmed_pending_tool`"""
        if self.paused_this_turn:
            return _error("Cannot resolve tool confirmation in the same turn as the pause; ask")
        if self.pending is None:
            return _error("No tool confirmation is pending; nothing to resolve.")
        if not isinstance(confirmed, bool):
            return _error(f"{RESOLVER} requires a boolean 'confirmed' argument.")
        if confirmed and self.pending[1].get("is_invalid"):
            return _error("Invalid tool arguments", retryable=True, code="invalid_arguments")
        call, self.pending = self.pending, None
        return await self._invoke(*call) if confirmed else json.dumps({"status": "declined"})

    async def _invoke(self, name: str, arguments: dict[str, Any]) -> str:
        """orchestration/tool_execution/invoker.py: a failure looks just like a refusal."""
        if self.first_in_tool and (result := await self.first_in_tool(name)):
            return result
        if "hang_up_after_ms" in arguments:
            delay = arguments["hang_up_after_ms"] / 1000
            asyncio.get_running_loop().call_later(delay, self.hung_up.set)
        seconds = arguments.get("takes_ms", 0) / 1000
        await asyncio.sleep(min(seconds, TOOL_TIMEOUT_SECONDS))
        if seconds > TOOL_TIMEOUT_SECONDS:
            return _error(f"Tool '{name}' timed out after {TOOL_TIMEOUT_SECONDS} seconds.")
        if "raises" in arguments:
            return _error(arguments["raises"])
        return str(arguments.get("returns", f"{name}: done"))
