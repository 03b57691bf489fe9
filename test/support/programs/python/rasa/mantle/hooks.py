"""A stand-in for Rasa's hook module, which holds a hook to the rules that Rasa 3.21 does."""

import asyncio
import inspect
import runpy
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_type_hints


@dataclass(frozen=True)
class ToolResultPayload:
    sender_id: str
    tool_name: str
    value: str
    arguments: Mapping[str, object] = field(default_factory=dict)
    is_error: bool = False
    channel: str = "browser_audio"
    call: object = None


Hook = Callable[[ToolResultPayload], Coroutine[Any, Any, None]]

_hooks: list[Hook] = []


def on_tool_result(*, timeout_ms: int | None = None) -> Callable[[Hook], Hook]:
    def register(hook: Hook) -> Hook:
        hints = get_type_hints(hook)
        types = [hints.get(name) for name in inspect.signature(hook).parameters]
        if not inspect.iscoroutinefunction(hook) or types != [ToolResultPayload]:
            raise TypeError("A hook is async, and takes one ToolResultPayload.")
        _hooks.append(hook)
        return hook

    return register


def load_hooks(project: Path) -> None:
    for path in [*project.glob("hooks.py"), *project.glob("hooks/*.py")]:
        runpy.run_path(str(path))
    if not _hooks:
        raise LookupError(f"{project} has no hooks.")


async def observe(payload: ToolResultPayload) -> None:
    """Runs each hook in a task of its own. Unlike Rasa, it lets their errors through."""
    await asyncio.gather(*(asyncio.create_task(hook(payload)) for hook in _hooks))
