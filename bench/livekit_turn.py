"""Times whole turns of a real LiveKit session, with deadair_livekit.py and without it.

The services and the output take no time, so all of a turn is work for the processor. Each takes a
yes, asks again, and makes a 5 s answer in 20 ms frames. It prints the milliseconds of each.
"""

import asyncio
import gc
import json
import time
from collections.abc import AsyncIterable, AsyncIterator

from deadair_livekit import Guard, Monitor
from kit.calls import Call
from livekit import rtc
from livekit.agents import Agent, AgentSession, ModelSettings, function_tool, llm
from livekit.agents.telemetry import set_tracer_provider
from livekit.agents.voice import io
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from stand_ins import LLM

TURNS = 300
FRAMES = 250
FRAME = rtc.AudioFrame(bytes(960), 24_000, 1, 480)


class Discard(SpanExporter):
    pass


class Output(io.AudioOutput):
    def __init__(self) -> None:
        super().__init__(label="instant", capabilities=io.AudioOutputCapabilities(pause=False))
        self.played_s = 0.0

    async def capture_frame(self, frame: rtc.AudioFrame) -> None:
        await super().capture_frame(frame)
        if not self.played_s:
            self.on_playback_started(created_at=time.time())
        self.played_s += frame.duration

    def flush(self) -> None:
        super().flush()
        played_s, self.played_s = self.played_s, 0.0
        self.on_playback_finished(playback_position=played_s, interrupted=False)

    def clear_buffer(self) -> None:
        pass


class Bank(Agent):
    def __init__(self, monitor: Monitor | None) -> None:
        super().__init__(instructions="")
        self.monitor, self.transfers = monitor, 0

    async def llm_node(
        self, chat_ctx: llm.ChatContext, tools: list[llm.Tool], model_settings: ModelSettings
    ) -> AsyncIterator[llm.ChatChunk | str]:
        if chat_ctx.items[-1].type == "function_call_output":
            yield "Shall I send another?"
            return
        call = llm.FunctionToolCall(name="transfer", arguments="{}", call_id=str(self.transfers))
        yield llm.ChatChunk(id=call.call_id, delta=llm.ChoiceDelta(tool_calls=[call]))

    def tts_node(
        self, text: AsyncIterable[str], model_settings: ModelSettings
    ) -> AsyncIterable[rtc.AudioFrame]:
        return self.monitor.measure(speak(text)) if self.monitor else speak(text)

    @function_tool
    async def transfer(self) -> str:
        """Send the money."""
        if self.monitor:
            if refusal := await self.monitor.confirm("transfer"):
                return refusal
            self.monitor.ask("transfer")
        self.transfers += 1
        return "sent"


async def speak(text: AsyncIterable[str]) -> AsyncIterator[rtc.AudioFrame]:
    async for _ in text:
        pass
    for _frame in range(FRAMES):
        yield FRAME


async def main() -> None:
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(Discard()))
    set_tracer_provider(provider)
    banks: dict[str, Bank] = {}
    for name in ("without", "with"):
        session: AgentSession[None] = AgentSession(
            llm=LLM(Call("healthy").model), vad=None, turn_handling={"turn_detection": "manual"}
        )
        session.output.audio = Output()
        monitor = Monitor(session, provider, guard=Guard(["transfer"])) if name == "with" else None
        banks[name] = Bank(monitor)
        await session.start(banks[name], record=False)

    gc.freeze()
    times_ms: dict[str, list[float]] = {name: [] for name in banks}
    for _ in range(TURNS):
        for name, bank in banks.items():
            # A history that grew would slow both, and hide the difference.
            await bank.update_chat_ctx(llm.ChatContext.empty())
            began_s = time.thread_time()
            await bank.session.generate_reply(user_input="yes")
            times_ms[name].append((time.thread_time() - began_s) * 1000)
    for bank in banks.values():
        await bank.session.aclose()
        if bank.transfers != TURNS:
            raise RuntimeError(f"the tool ran {bank.transfers} times in {TURNS} turns")
    print(json.dumps(times_ms))


asyncio.run(main())
