"""Runs the hook at argv[1] on the JSON payloads in its input, and prints the spans it makes."""

import asyncio
import json
import runpy
import sys
from unittest.mock import patch

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from rasa.mantle.hooks import ToolResultPayload, observe

exporter = InMemorySpanExporter()
provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(exporter))
trace.set_tracer_provider(provider)
runpy.run_path(sys.argv[1])

turn = trace.get_tracer("rasa.voice").start_span("handle turn")
with trace.use_span(turn):
    for fields in json.load(sys.stdin):
        with patch("time.monotonic", return_value=fields.pop("at_seconds", 0)):
            asyncio.run(observe(ToolResultPayload(**fields)))

spans = [
    {
        "scope": span.instrumentation_scope and span.instrumentation_scope.name,
        "name": span.name,
        "inTurn": span.parent == turn.get_span_context(),
        "attributes": dict(span.attributes or {}),
    }
    for span in exporter.get_finished_spans()
]
print(json.dumps(spans))
