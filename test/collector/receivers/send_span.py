"""Exports one turn with the SDK that Rasa uses, and prints the result."""

from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider

span = (
    TracerProvider()
    .get_tracer("rasa.voice")
    .start_span("handle turn", attributes={"rasa.conversation.id": "c1", "voice.turn.index": 4})
)
span.end()
print(OTLPSpanExporter().export([span]).name)
