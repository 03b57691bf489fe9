"""Runs the hooks of the project at argv[1] on the JSON turns in its input, and prints the spans."""

import asyncio
import json
import sys
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from rasa.mantle.engine import Conversation
from rasa.mantle.hooks import load_hooks, observers_done

exporter = InMemorySpanExporter()
provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(exporter))
trace.set_tracer_provider(provider)
load_hooks(Path(sys.argv[1]))

conversations: dict[str, Conversation] = {}
turn_numbers: dict[int, int] = {}


async def play(number: int, turn: dict[str, Any]) -> None:
    sender_id = turn.get("sender_id", "c1")
    fresh = Conversation(sender_id, turn.get("is_voice", True))
    conversation = conversations.setdefault(sender_id, fresh)
    conversation.pending = turn.get("paused_by_step", conversation.pending)
    span = trace.get_tracer("rasa.voice").start_span("handle turn")
    turn_numbers[span.get_span_context().span_id] = number
    with trace.use_span(span), conversation.turn():
        if "discarded" in turn:
            await conversation.ask_model(0, "", turn["discarded"])
        await conversation.ask_model(turn.get("model_ms", 0), str(turn), turn["calls"])
        if turn.get("hangs_up_first"):
            conversation.hung_up.set()
        await conversation.run_tools(turn["calls"])


async def main() -> None:
    monotonic = time.monotonic
    for number, turn in enumerate(json.load(sys.stdin), 1):
        with patch("time.monotonic", lambda turn=turn: monotonic() + turn.get("at_seconds", 0)):
            await play(number, turn)
            await observers_done()


asyncio.run(main())
spans = [
    {
        "scope": span.instrumentation_scope and span.instrumentation_scope.name,
        "name": span.name,
        "turn": span.parent and turn_numbers[span.parent.span_id],
        "atMs": (span.start_time or 0) / 1e6,
        "endMs": (span.end_time or 0) / 1e6,
        "attributes": dict(span.attributes or {}),
    }
    for span in exporter.get_finished_spans()
]
print(json.dumps(spans))
