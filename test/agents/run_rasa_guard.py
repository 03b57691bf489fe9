"""Plays calls to a guarded tool under the stand-in for Mantle, and prints what the tool did.

Usage: run_rasa_guard.py PROJECT ENDPOINT. Its input is a JSON list of calls, each with the guard's
`settings` and with `questions`: what becomes of the question's speech each time that it is asked.
"""

import asyncio
import importlib
import json
import sys
from pathlib import Path
from typing import Any

from agent import SPEECH_BYTES, Call, tracer
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from rasa.mantle.engine import RESOLVER
from rasa.mantle.hooks import load_hooks, observers_done

DISPUTE: tuple[str, dict[str, Any]] = ("file_dispute", {})

# The bytes that are made and sent, where those are not all of them.
COUNTS = {
    "empty": (0, 0),
    "too_few": (900, 900),
    "not_sent": (SPEECH_BYTES, 0),
    "short": (SPEECH_BYTES, 9000),
    "fails": (9000, 9000),
    "cut": (SPEECH_BYTES, 9000),
    "cut_at_once": (0, 0),
}


def barge_in(call: Call) -> None:
    with call.span("handle barge-in") as span:
        span.add_event("voice.barge_in_accepted", {"voice.barge_in.audio_was_active": True})


async def ask(call: Call, fault: str) -> None:
    await observers_done()
    if fault == "no_spans":
        return
    synthesis = tracer.start_span("synthesize speech", attributes=call.ids)
    sending = tracer.start_span("play audio", attributes=call.ids)
    made_bytes, sent_bytes = COUNTS.get(fault, (SPEECH_BYTES, SPEECH_BYTES))
    if sent_bytes:
        sending.add_event("voice.playback_start")
    await asyncio.sleep(0.05)
    if fault == "fallback":
        source = {"voice.tts.audio_source": "fallback"}
        synthesis.add_event("voice.tts_first_audio_generated", source)
    if fault == "fails":
        sending.set_status(trace.StatusCode.ERROR)
    if fault.startswith("cut"):
        barge_in(call)
    for span, count in ((sending, sent_bytes), (synthesis, made_bytes)):
        span.set_attribute("audio.bytes.total", count)
        span.end()
    if fault == "talked_over":
        await asyncio.sleep(0.01)
        barge_in(call)


async def play(number: int, settings: dict[str, Any], questions: list[str]) -> dict[str, Any]:
    call = Call(f"c{number}")
    happened: list[str] = []

    async def hand_over(tool: str) -> None:
        happened.append(f"gave up on {tool}")

    # A tool imports the file, and so gets a copy other than the one that Mantle loaded.
    module = importlib.import_module("hooks.deadair_hook")
    guard = module.Guard(**{"tools": ["file_dispute"], "on_give_up": hand_over, **settings})

    async def first_in_tool(tool: str) -> str | None:
        refusal: str | None = await guard.confirm(tool)
        happened.append({None: "ran", module.ASK_AGAIN: "ask again"}.get(refusal, "stop asking"))
        return refusal

    call.engine.first_in_tool = first_in_tool
    with trace.use_span(call.root):
        with call.turn():
            await call.say(SPEECH_BYTES)
        for position, fault in enumerate([*questions, None]):
            await call.listen()
            with call.turn():
                if position > 0:
                    await call.think((RESOLVER, {"confirmed": True}))
                if fault:
                    await call.think(DISPUTE)
                await ask(call, fault or "whole")
            # Reports that come within a second of each other are taken to be of one event.
            await asyncio.sleep(1.2)
    call.hang_up()
    return {"conversation": f"c{number}", "happened": happened}


async def main(project: str, endpoint: str) -> None:
    sys.path.append(project)
    load_hooks(Path(project))
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint, insecure=True)))
    trace.set_tracer_provider(provider)
    calls = [play(number, **call) for number, call in enumerate(json.load(sys.stdin))]
    print(json.dumps(await asyncio.gather(*calls)))
    provider.shutdown()


asyncio.run(main(*sys.argv[1:]))
