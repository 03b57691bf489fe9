"""The command line that both example agents share. It prints each call's truth as a JSON line."""

import argparse
import asyncio
import gc
import json
from collections.abc import Awaitable, Callable

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from .caller import Caller
from .scenarios import SCENARIOS
from .services import Bank, Model
from .truth import Truth

# `lenient` is on, with a yes that was given halfway through the question standing.
GUARD_MODES = ("off", "on", "watch", "lenient")

# Calls that start together would all want the processor at the same moments.
_STAGGER_S = 0.7


class Call:
    def __init__(self, argument: str) -> None:
        """Takes SCENARIO, or SCENARIO:GUARD."""
        name, _, guard = argument.partition(":")
        if name not in SCENARIOS or guard not in ("", *GUARD_MODES):
            raise argparse.ArgumentTypeError(f"{argument} is no SCENARIO or SCENARIO:GUARD")
        self.scenario = SCENARIOS[name]
        self.guard = guard or "off"
        self.truth = Truth()
        self.model = Model(self.scenario, self.truth)
        self.bank = Bank(self.scenario, self.truth)
        self.caller = Caller(self.scenario, self.truth)
        self.is_streaming = False
        # The agent sets it, once the call has a trace.
        self.trace_id: str | None = None


def main(
    framework: str,
    use_provider: Callable[[TracerProvider], None],
    answer: Callable[[Call], Awaitable[None]],
) -> None:
    """`answer` runs one call, from the greeting to the hang-up."""
    parser = argparse.ArgumentParser(
        epilog=f"Scenarios: {', '.join(SCENARIOS)}. Guard: {', '.join(GUARD_MODES)}."
    )
    parser.add_argument("calls", nargs="+", type=Call, metavar="SCENARIO[:GUARD]")
    parser.add_argument("--endpoint", default="http://127.0.0.1:4318/v1/traces")
    parser.add_argument("--streaming", action="store_true", help="speech by stream, not by request")
    parser.add_argument("--at-once", type=int, default=4, help="how many calls run together")
    options = parser.parse_args()

    provider = TracerProvider(resource=Resource.create({"service.name": f"{framework}-bank"}))
    use_provider(provider)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(options.endpoint, timeout=5)))
    for call in options.calls:
        call.is_streaming = options.streaming
    # A collection that went through all of a framework's modules would stall every call.
    gc.freeze()
    try:
        asyncio.run(_run(options.calls, options.at_once, answer))
    finally:
        provider.shutdown()


async def _run(calls: list[Call], at_once: int, answer: Callable[[Call], Awaitable[None]]) -> None:
    lines = asyncio.Semaphore(at_once)

    async def run(position: int, call: Call) -> None:
        await asyncio.sleep(position * _STAGGER_S)
        error = None
        async with lines:
            try:
                await answer(call)
            except TimeoutError as stuck:
                error = str(stuck)
        identity = {"scenario": call.scenario.name, "guard": call.guard, "trace_id": call.trace_id}
        print(json.dumps({**identity, "error": error, **call.truth.record()}), flush=True)

    await asyncio.gather(*(run(position, call) for position, call in enumerate(calls)))
