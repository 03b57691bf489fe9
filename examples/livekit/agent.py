"""A bank's agent on a real LiveKit session. Each line that uses `monitor` is one that you add."""

import asyncio
from collections.abc import AsyncIterable

from deadair_livekit import Guard, Monitor
from kit.calls import Call, main
from kit.script import text_of
from livekit import rtc
from livekit.agents import Agent, AgentSession, ModelSettings, RunContext, function_tool
from livekit.agents.telemetry import set_tracer_provider
from opentelemetry import trace
from phone_line import Microphone, Speaker
from stand_ins import LLM, STT, TTS, VAD


class BankAgent(Agent):
    def __init__(self, call: Call, monitor: Monitor) -> None:
        super().__init__(instructions="You are a bank's agent. Confirm before you send money.")
        self.call, self.monitor = call, monitor

    async def on_enter(self) -> None:
        self.call.trace_id = f"{trace.get_current_span().get_span_context().trace_id:032x}"
        self.session.generate_reply()

    def tts_node(
        self, text: AsyncIterable[str], model_settings: ModelSettings
    ) -> AsyncIterable[rtc.AudioFrame]:
        return self.monitor.measure(Agent.default.tts_node(self, text, model_settings))

    @function_tool
    async def lookup_payee(self, context: RunContext[None], payee: str) -> str:
        """Find a payee by name."""
        if not self.call.scenario.model_says_filler:
            context.session.say(text_of("filler"), add_to_chat_ctx=False)
        result = await self.call.bank.lookup_payee()
        if self.call.scenario.output == "off":
            self.session.output.set_audio_enabled(False)
        self.monitor.ask("transfer_money")
        return result

    @function_tool
    async def transfer_money(self, payee: str) -> str:
        """Send the money, once the caller has agreed."""
        if refusal := await self.monitor.confirm("transfer_money"):
            self.call.truth.transfers.append("refused")
            return refusal
        return await self.call.bank.transfer_money()


async def answer(call: Call) -> None:
    session: AgentSession[None] = AgentSession(
        vad=VAD(),
        stt=STT(),
        llm=LLM(call.model),
        tts=TTS(call.scenario, is_streaming=call.is_streaming),
        # The default detectors would download models, or call LiveKit's cloud.
        turn_handling={"turn_detection": "vad", "interruption": {"mode": "vad"}},
        aec_warmup_duration=None,
    )
    speaker = Speaker(call)
    session.input.audio, session.output.audio = Microphone(call), speaker

    def hand_over_to_a_person(_tool: str) -> None:
        call.truth.gave_up = True

    async def turn_output_on() -> None:
        session.output.set_audio_enabled(True)

    guard = Guard(
        tools=[] if call.guard == "off" else ["transfer_money"],
        watch_only=call.guard == "watch",
        yes_halfway_stands=call.guard == "lenient",
        on_give_up=hand_over_to_a_person,
    )
    monitor = Monitor(session, guard=guard)
    playing = asyncio.create_task(speaker.play())
    try:
        await session.start(BankAgent(call, monitor), record=False)
        await call.caller.converse(before_reply=turn_output_on)
    finally:
        await session.aclose()
        playing.cancel()


def use_provider(provider: trace.TracerProvider) -> None:
    trace.set_tracer_provider(provider)
    set_tracer_provider(provider)


if __name__ == "__main__":
    main("livekit", use_provider, answer)
