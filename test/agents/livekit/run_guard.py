"""Live calls that try the guard in ways that the example's scenarios do not.

Usage: run_guard.py ENDPOINT CASE... It prints what the tool did in each case, and every warning of
the file's. An ENDPOINT of "none" leaves tracing off.
"""

import asyncio
import gc
import json
import logging
import sys
from collections.abc import AsyncIterable, Awaitable, Callable
from typing import Any
from unittest.mock import patch

from deadair_livekit import ASK_AGAIN, Guard, Monitor
from kit.caller import until
from kit.calls import Call
from kit.script import text_of
from kit.services import Model, Reply
from livekit import rtc
from livekit.agents import (
    Agent,
    AgentSession,
    APIConnectOptions,
    ChatContext,
    ChatMessage,
    ConversationItemAddedEvent,
    ModelSettings,
    RunContext,
    StopResponse,
    function_tool,
    tts,
)
from livekit.agents.telemetry import set_tracer_provider
from livekit.agents.voice import SpeechHandle
from livekit.agents.voice.agent_session import SessionConnectOptions
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from phone_line import Microphone, Speaker
from stand_ins import LLM, STT, TTS, VAD

TOOL = "transfer_money"
# More would starve each other on a busy machine.
CALLS_AT_ONCE = 6
provider: TracerProvider | None = None


class Rig(Agent):
    """The example's agent, with a switch for each way in which an app can differ from it."""

    def __init__(self, scenario: str) -> None:
        super().__init__(instructions="")
        self.call = Call(scenario)
        self.happened: list[str] = []
        self.inputs = 0
        self.speeches: list[SpeechHandle] = []
        self.asks = self.measures = True
        self.asks_first = self.tool_says_question = self.handler_fails = False
        self.app_says_question = self.hands_off = self.is_handing_off = False
        self.waits_for_caller = self.model_goes_on = False
        self.confirms_per_run = 1
        # Replies of the model's that differ from the kit's, by a part of what they reply to.
        self.replies: dict[str, Reply] = {}

    async def start(self) -> None:
        call, rig = self.call, self

        class Scripted(Model):
            async def reply_to(self, latest: str | None) -> Reply:
                own = [reply for part, reply in rig.replies.items() if part in (latest or "")]
                await asyncio.sleep(0.2)
                return own[0] if own else await call.model.reply_to(latest)

        speech: tts.TTS[Any] = TTS(call.scenario, is_streaming=False)
        self.line: AgentSession[None] = AgentSession(
            vad=VAD(),
            stt=STT(),
            llm=LLM(Scripted(call.scenario, call.truth)),
            tts=speech,
            turn_handling={
                "turn_detection": "vad",
                "interruption": {"mode": "vad"},
                "preemptive_generation": {"preemptive_tts": True},
            },
            conn_options=SessionConnectOptions(tts_conn_options=APIConnectOptions(max_retry=0)),
            aec_warmup_duration=None,
        )
        speaker = Speaker(call)
        self.line.input.audio, self.line.output.audio = Microphone(call), speaker
        self.monitor = Monitor(self.line, provider, guard=Guard([TOOL], on_give_up=self.hand_over))
        self.line.on("speech_created", lambda event: self.speeches.append(event.speech_handle))
        self.line.on("conversation_item_added", self.note_item)
        self.playing = asyncio.create_task(speaker.play())
        await self.line.start(self, record=False)
        call.trace_id = f"{trace.get_current_span().get_span_context().trace_id:032x}"
        await self.line.generate_reply()
        await call.caller.say("request")

    async def reply(self, line: str = "yes") -> None:
        await self.quiet()
        await self.call.caller.say(line)

    async def quiet(self) -> None:
        """Waits until the agent has taken in all that the caller said, and has done replying."""
        turns = self.call.truth.caller_turns
        await until(
            lambda: (
                self.inputs >= len(turns)
                and not self.is_handing_off
                and all(one.done() for one in self.speeches if one.scheduled)
            )
        )

    def note_item(self, event: ConversationItemAddedEvent) -> None:
        self.inputs += event.item.type == "message" and event.item.role == "user"

    async def hand_over(self, tool: str) -> None:
        self.happened.append(f"gave up on {tool}")
        if self.handler_fails:
            raise RuntimeError("nobody is free")

    async def on_user_turn_completed(self, turn_ctx: ChatContext, new_message: ChatMessage) -> None:
        if self.app_says_question and not self.inputs:
            self.monitor.ask(TOOL)
            self.session.say(text_of("question"))
            self.inputs += 1
            raise StopResponse

    def tts_node(
        self, text: AsyncIterable[str], model_settings: ModelSettings
    ) -> AsyncIterable[rtc.AudioFrame]:
        audio = Agent.default.tts_node(self, text, model_settings)
        return self.monitor.measure(audio) if self.measures else audio

    @function_tool
    async def lookup_payee(self, context: RunContext[None], payee: str) -> str | Agent | None:
        """Find a payee."""
        if self.asks_first:
            self.monitor.ask(TOOL)
        self.session.say(text_of("filler"), add_to_chat_ctx=False)
        result = await self.call.bank.lookup_payee()
        if self.waits_for_caller:
            await until(lambda: context.speech_handle.interrupted)
        if self.asks and not self.asks_first:
            self.monitor.ask(TOOL)
        if self.hands_off:
            self.is_handing_off = True
            return Payments(self)
        if not self.tool_says_question:
            return result
        self.session.say(text_of("question"))
        return "asked" if self.model_goes_on else None

    @function_tool
    async def transfer_money(self, payee: str) -> str:
        """Send the money."""
        for _ in range(self.confirms_per_run):
            refusal = await self.monitor.confirm(TOOL)
            self.happened.append({None: "ran", ASK_AGAIN: "ask again"}.get(refusal, "stop asking"))
        self.confirms_per_run = 1
        return refusal or "money_sent"


class Payments(Agent):
    """A second agent, which asks as it takes the call over."""

    def __init__(self, rig: Rig) -> None:
        super().__init__(instructions="", tools=[rig.transfer_money])
        self.rig = rig

    async def on_enter(self) -> None:
        self.session.say(text_of("question"))
        self.rig.is_handing_off = False

    def tts_node(
        self, text: AsyncIterable[str], model_settings: ModelSettings
    ) -> AsyncIterable[rtc.AudioFrame]:
        return self.rig.monitor.measure(Agent.default.tts_node(self, text, model_settings))


async def one_yes(rig: Rig) -> None:
    await rig.start()
    await rig.reply()


async def two_yeses(rig: Rig) -> None:
    await one_yes(rig)
    await rig.reply()


async def three_yeses(rig: Rig) -> None:
    await two_yeses(rig)
    await rig.reply()


async def prompt_then_yes(rig: Rig) -> None:
    await rig.start()
    await rig.quiet()
    await asyncio.sleep(2)
    await rig.line.say(text_of("greeting"))
    await rig.reply()


def cutting_in_with(line: str) -> Callable[[Rig], Awaitable[None]]:
    async def play(rig: Rig) -> None:
        rig.waits_for_caller = True
        await rig.start()
        await until(lambda: rig.call.truth.lines["filler"].played_to_end)
        await rig.call.caller.say(line)
        await rig.reply()

    return play


async def on_another_livekit(rig: Rig) -> None:
    """It has another version, and its speeches lack something that the file reads."""
    with patch("livekit.agents.__version__", "2.0.0"):
        Monitor(AgentSession())
        starting = asyncio.create_task(rig.start())
        await until(lambda: hasattr(rig, "monitor"))
    with patch("deadair_livekit._Message", side_effect=AttributeError):
        await starting
        await rig.reply()
        await rig.quiet()


SILENT_AGAIN = {"Ask it again": Reply(text_of("question"))}

# The scenario, what the caller does, and how the app differs.
CASES: dict[str, tuple[str, Callable[[Rig], Awaitable[None]], dict[str, object]]] = {
    "healthy": ("healthy", one_yes, {}),
    "silent": ("tts_empty", two_yeses, {}),
    "never_asked": ("tts_empty", one_yes, {"asks": False}),
    "not_measured": ("healthy", one_yes, {"measures": False}),
    "asks_before_filler": ("slow_tool", one_yes, {"asks_first": True}),
    "silent_after_filler": ("tts_empty", two_yeses, {"asks_first": True}),
    "tool_says_it": ("healthy", one_yes, {"tool_says_question": True}),
    "tool_says_nothing": ("tts_empty", two_yeses, {"tool_says_question": True}),
    "hint_after_silence": (
        "tts_empty",
        two_yeses,
        {
            "tool_says_question": True,
            "model_goes_on": True,
            "replies": {"asked": Reply(text_of("greeting"))},
        },
    ),
    "app_says_it": ("healthy", one_yes, {"app_says_question": True}),
    "next_agent_says_it": ("healthy", one_yes, {"hands_off": True}),
    "prompt_after_silence": ("tts_empty", prompt_then_yes, {}),
    "speaks_with_tool": ("healthy", one_yes, {"replies": {"yes": Reply(text_of("filler"), TOOL)}}),
    "yes_during_tool": ("healthy", cutting_in_with("yes"), {"asks_first": True}),
    "remark_during_tool": (
        "healthy",
        cutting_in_with("no"),
        {"asks_first": True, "replies": {"no indeedy": Reply(text_of("question"))}},
    ),
    "two_runs_on_one_yes": ("tts_empty", two_yeses, {"confirms_per_run": 2}),
    "model_insists": ("tts_empty", one_yes, {"replies": {"Ask it again": Reply(tool=TOOL)}}),
    "never_sounds": ("tts_empty", three_yeses, {"replies": SILENT_AGAIN, "handler_fails": True}),
    "another_livekit": ("tts_empty", on_another_livekit, {}),
}


async def run(position: int, name: str, lines: asyncio.Semaphore) -> dict[str, object]:
    await asyncio.sleep(position * 0.3)
    async with lines:
        return await make_call(name)


async def make_call(name: str) -> dict[str, object]:
    scenario, play, differences = CASES[name]
    rig = Rig(scenario)
    vars(rig).update(differences)
    try:
        await play(rig)
        await rig.quiet()
    except TimeoutError:
        rig.happened.append("got stuck")
    await rig.line.aclose()
    rig.playing.cancel()
    return {"name": name, "trace_id": rig.call.trace_id, "happened": rig.happened}


async def main(endpoint: str, *names: str) -> None:
    global provider
    warnings: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        warnings.append(record.getMessage())
        return False

    logging.getLogger("deadair_livekit").addFilter(note)
    if endpoint != "none":
        provider = TracerProvider()
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint, timeout=5)))
        set_tracer_provider(provider)
        # Under a worker, LiveKit names the room on each span of its own.
        patch("livekit.agents.telemetry.gen_ai._conversation_id", return_value="RM_1").start()
    lines = asyncio.Semaphore(CALLS_AT_ONCE)
    calls = await asyncio.gather(
        *(run(position, name, lines) for position, name in enumerate(names))
    )
    print(json.dumps({"calls": calls, "warnings": warnings}))


gc.freeze()
asyncio.run(main(*sys.argv[1:]))
