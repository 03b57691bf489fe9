"""Plays a Rasa voice agent: its spans, in real time, through the SDK and exporter that it uses.

Usage: agent.py PROJECT ENDPOINT AGENT. Each line of input is a JSON `Order`. Each is answered with
a line of JSON once the caller has replied or left. At the end of input, every call hangs up.
"""

import asyncio
import json
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Literal, TypedDict

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from rasa.mantle.engine import RESOLVER, Conversation, ToolCall
from rasa.mantle.hooks import load_hooks, observers_done

CALLER_DATA = "SECRET-4111111111111111"
SPEECH_BYTES = 24_000
MODEL_MS = 50
LOOK_UP_MS = 80

tracer = trace.get_tracer("rasa.voice")


class Order(TypedDict):
    conversation: str
    script: Literal["healthy", "silent", "hang-up"]
    tool: dict[str, Any]


class Call:
    def __init__(self, conversation: str) -> None:
        self.engine = Conversation(conversation)
        self.ids = {"rasa.conversation.id": conversation, "voice.channel.call_id": conversation}
        self.root = tracer.start_span("voice call", attributes=self.ids)
        self.root.set_attribute("voice.channel.name", "twilio_media_streams")
        self.turns = 0

    @contextmanager
    def span(self, name: str) -> Iterator[trace.Span]:
        with tracer.start_as_current_span(name, attributes=self.ids) as span:
            yield span

    @contextmanager
    def turn(self) -> Iterator[trace.Span]:
        self.turns += 1
        with self.span("handle turn") as span, self.engine.turn():
            span.set_attribute("voice.turn.index", self.turns)
            yield span

    async def listen(self) -> None:
        await asyncio.sleep(0.2)
        with self.span("transcribe audio") as span:
            span.set_attribute("voice.transcript.final", CALLER_DATA)
            await asyncio.sleep(0.1)
            span.add_event("voice.final_transcript")

    async def say(self, byte_count: int, ending: str = "voice.playback_finished") -> None:
        # The two spans are siblings, so neither is made current.
        synthesis = tracer.start_span("synthesize speech", attributes=self.ids)
        synthesis.set_attributes({"voice.tts.provider": "cartesia", "voice.tts.text": CALLER_DATA})
        playing = tracer.start_span("play audio", attributes=self.ids)
        await asyncio.sleep(0.05)
        if byte_count:
            playing.add_event("voice.playback_start")
        playing.add_event(ending)
        for span in (playing, synthesis):
            span.set_attribute("audio.bytes.total", byte_count)
            span.end()

    async def think(self, *calls: ToolCall) -> None:
        await self.engine.ask_model(MODEL_MS, CALLER_DATA, list(calls))
        await self.engine.run_tools(list(calls))

    async def play(self, order: Order) -> float:
        """Returns the epoch milliseconds at which the caller said yes, or left."""
        with self.turn():
            await self.think()
            await self.say(SPEECH_BYTES)
        await self.listen()
        with self.turn() as turn:
            await self.think(
                ("look_up", {"takes_ms": LOOK_UP_MS, "returns": CALLER_DATA}),
                ("file_dispute", {"card": CALLER_DATA, **order["tool"]}),
            )
            if order["script"] == "hang-up":
                await self.say(0, "voice.playback_cancelled")
                turn.set_attribute("voice.interrupted", True)
                return time.time() * 1000
            await self.say(SPEECH_BYTES if order["script"] == "healthy" else 0)
        await self.listen()
        yes_at_ms = time.time() * 1000
        with self.turn() as turn:
            try:
                await self.think((RESOLVER, {"confirmed": True}))
            finally:
                if self.engine.hung_up.is_set():
                    turn.set_attribute("voice.interrupted", True)
            await self.think()
            await self.say(SPEECH_BYTES)
        return yes_at_ms

    def hang_up(self) -> None:
        self.root.add_event("voice.disconnect")
        self.root.end()


async def main(project: str, endpoint: str, agent: str) -> None:
    provider = TracerProvider(resource=Resource.create({"service.name": agent}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint, insecure=True)))
    trace.set_tracer_provider(provider)
    load_hooks(Path(project))

    with ExitStack() as open_calls:
        for line in sys.stdin:
            order: Order = json.loads(line)
            call = Call(order["conversation"])
            with trace.use_span(call.root):
                replied_at_ms = await call.play(order)
            # Waiting for the next line stops the loop.
            await observers_done()
            if order["script"] == "hang-up" or call.engine.hung_up.is_set():
                call.hang_up()
            else:
                open_calls.callback(call.hang_up)
            trace_id = trace.format_trace_id(call.root.get_span_context().trace_id)
            print(json.dumps({"traceId": trace_id, "repliedAtMs": replied_at_ms}), flush=True)
    provider.shutdown()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
