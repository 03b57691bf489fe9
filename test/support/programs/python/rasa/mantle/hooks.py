"""A stand-in for `rasa.mantle.hooks`, after the files of that folder in rasa-pro 3.21.0."""

import asyncio
import importlib.util
import inspect
import logging
from collections.abc import Callable, Coroutine
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar, get_type_hints

# payloads.py. Rasa's are frozen pydantic models, which a dict among their fields makes unhashable.


@dataclass(frozen=True)
class ChannelInfo:
    name: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class HookPayload:
    sender_id: str
    channel: ChannelInfo


@dataclass(frozen=True)
class TurnStartedPayload(HookPayload):
    is_voice: bool


@dataclass(frozen=True)
class TurnFinishedPayload(HookPayload):
    status: Literal["completed", "cancelled", "error"]


@dataclass(frozen=True)
class ModelResponsePayload(HookPayload):
    text: str | None
    latency_ms: float | None


@dataclass(frozen=True)
class ToolCallPayload(HookPayload):
    tool_name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class ToolResultPayload(HookPayload):
    tool_name: str
    arguments: dict[str, Any]
    value: Any
    is_error: bool


Hook = Callable[[Any], Coroutine[Any, Any, None]]
HookT = TypeVar("HookT", bound=Hook)

_TIMEOUT_SECONDS = 0.1
_hooks: list[Hook] = []
_batches: set[asyncio.Task[None]] = set()


def _decorator(payload_type: type[HookPayload]) -> Callable[[], Callable[[HookT], HookT]]:
    """decorators.py: it only marks a function, and the parentheses are required."""

    def mark(hook: HookT) -> HookT:
        vars(hook)["payload_type"] = payload_type
        return hook

    return lambda: mark


on_turn_started = _decorator(TurnStartedPayload)
on_turn_finished = _decorator(TurnFinishedPayload)
on_model_response = _decorator(ModelResponsePayload)
on_tool_call = _decorator(ToolCallPayload)
on_tool_result = _decorator(ToolResultPayload)


def load_hooks(project: Path) -> None:
    """loader.py and validation.py. A hook's module is never put in `sys.modules`."""
    for path in [*project.glob("hooks.py"), *project.glob("hooks/**/*.py")]:
        spec = importlib.util.spec_from_file_location(f"_mantle_hooks_{path.stem}", path)
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        for hook in vars(module).values():
            if not hasattr(hook, "payload_type") or hook.__module__ != spec.name:
                continue
            hints = get_type_hints(hook)
            types = [hints.get(name) for name in inspect.signature(hook).parameters]
            if not inspect.iscoroutinefunction(hook) or types != [vars(hook)["payload_type"]]:
                raise TypeError("A hook is async, and takes the one payload of its point.")
            _hooks.append(hook)
    if not _hooks:
        raise LookupError(f"{project} has no hooks.")


def run_observers(payload: HookPayload) -> None:
    """runner.py: each hook gets a copy and 100 ms, in a task that the engine does not wait for."""

    async def run(hook: Hook) -> None:
        try:
            await asyncio.wait_for(hook(deepcopy(payload)), _TIMEOUT_SECONDS)
        except Exception as error:
            logging.warning("mantle.hooks.observer.error %s", type(error).__name__)

    async def run_all() -> None:
        observers = [hook for hook in _hooks if vars(hook)["payload_type"] is type(payload)]
        await asyncio.gather(*map(run, observers))

    batch = asyncio.create_task(run_all())
    _batches.add(batch)
    batch.add_done_callback(_batches.discard)


async def observers_done() -> None:
    """For a test that is about to end."""
    await asyncio.gather(*_batches)
