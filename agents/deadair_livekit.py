"""Tells deadair what a LiveKit agent's own spans cannot, and guards the tools that need a yes.

    monitor = Monitor(session, provider, guard=Guard(tools=["transfer_money"]))

    class Bank(Agent):
        def tts_node(self, text, model_settings):
            return monitor.measure(Agent.default.tts_node(self, text, model_settings))

        @function_tool
        async def lookup_payee(self, payee: str) -> str:
            monitor.ask("transfer_money")  # the agent's next answer is the question
            ...

        @function_tool
        async def transfer_money(self, payee: str) -> str:
            if refusal := await monitor.confirm("transfer_money"):
                return refusal
            ...

Its spans carry tools' names, counts of bytes and flags: never anything that was said. The guard
decides here, in the agent's process, and needs neither deadair nor tracing to be up.
"""

from __future__ import annotations

import inspect
import logging
import math
import time
from collections.abc import AsyncIterable, AsyncIterator, Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from livekit import agents
from opentelemetry import trace

if TYPE_CHECKING:
    from livekit import rtc
    from livekit.agents.voice import SpeechHandle, io

ASK_AGAIN = (
    "Not done: the caller did not get your whole confirmation question, so their reply does not "
    "count. Ask it again, and wait for their reply before you call this tool."
)
GIVE_UP = (
    "Not done: the confirmation question is not reaching the caller. Do not ask it any more, and "
    "do not call this tool again. Tell the caller that it was not done."
)

_VERSION = 1
_KNOWN_LIVEKIT = "1.8."
_ALIVE_EVERY_S = 300
_MAX_REFUSALS = 2

# These two are deadair's own, so that the guard and deadair judge a question alike.
_WORD_BYTES = 2000
_FOLLOW_ON_S = 1.0

# How much of its end a question can lose to a caller who cuts in, and still be whole.
_CUT_SLACK_S = 0.1
# A room's output drops what it had queued whenever a cough pauses it.
_OUTPUT_SLACK_S = 0.5

_CONVERSATION_ID = "gen_ai.conversation.id"
_TOOL = "gen_ai.tool.name"

_logger = logging.getLogger(__name__)
_alive_at_s = -math.inf


@dataclass(frozen=True)
class Guard:
    """Keeps a tool from running on a yes to a question that was not delivered."""

    tools: Collection[str]
    # Report what would have been refused, and refuse nothing.
    watch_only: bool = False
    # Take a yes from a caller who cut in after part of the question.
    yes_halfway_stands: bool = False
    # Called, or awaited, with the tool's name at the second refusal in a row.
    on_give_up: Callable[[str], object] | None = None

    def covers(self, tool: str) -> bool:
        return tool == self.tools if isinstance(self.tools, str) else tool in self.tools


@dataclass(eq=False)
class _Speech:
    """A reply of the model's, which has a step for each model call, or a line from `say`."""

    handle: SpeechHandle
    is_line: bool
    created_at_s: float = field(default_factory=time.time)
    done_at_s: float = math.inf
    # For a line that a tool says as it runs, the reply that called the tool. If the caller then
    # cuts in on that reply, the line was a filler.
    inside: SpeechHandle | None = None
    messages: dict[int, _Message] = field(default_factory=dict)


@dataclass(eq=False)
class _Message:
    """What one step of a speech said."""

    speech: _Speech
    began_at_s: float = field(default_factory=time.time)
    # Its `tts_node`. None if its audio did not pass through `Monitor.measure`.
    span: trace.Span | None = None
    made_bytes: int = 0
    made_s: float = 0.0
    is_made: bool = False
    has_failed: bool = False
    first_sent_at_s: float | None = None
    sent_s: float = 0.0
    is_reported: bool = False
    was_cut: bool = False
    was_talked_over: bool = False

    @property
    def is_blank(self) -> bool:
        """White space is synthesised too. LiveKit makes an error of real text with no audio."""
        return self.is_made and not self.has_failed and self.made_bytes == 0

    @property
    def is_whole(self) -> bool:
        slack_s = _CUT_SLACK_S if self.was_cut else _OUTPUT_SLACK_S
        return self.is_made and self.sent_s > 0 and self.made_s - self.sent_s <= slack_s


@dataclass
class _Question:
    """What the agent said between `Monitor.ask` and the caller's next input."""

    messages: list[_Message] = field(default_factory=list)
    is_closed: bool = False
    reply_ended_at_s: float = math.inf
    # The monitor failed while this was open, so its facts may be wrong.
    is_in_doubt: bool = False

    @property
    def said(self) -> list[_Message]:
        return [one for one in self.messages if not one.is_blank and one.speech.handle.scheduled]

    @property
    def message(self) -> _Message | None:
        """The last that is not a filler."""
        said = self.said
        replied_at_s = max((one.began_at_s for one in said if not one.speech.is_line), default=0)
        for message in reversed(said):
            speech = message.speech
            was_tool_cut = speech.inside is not None and speech.inside.interrupted
            if not speech.is_line or (speech.created_at_s > replied_at_s and not was_tool_cut):
                return message
        return None

    def add(self, message: _Message) -> None:
        """What comes after a pause, such as "are you there?", is no part of the question."""
        last = self.message
        is_prompt = last and message.speech.created_at_s > last.speech.done_at_s + _FOLLOW_ON_S
        if not self.is_closed and not is_prompt:
            self.messages.append(message)

    def take_reply(self, ended_at_s: float) -> None:
        if not self.is_closed:
            # LiveKit may already be making its response to this very input.
            earlier = _Question([one for one in self.messages if _has_had_its_turn(one)])
            if earlier.message is None:
                return
            self.messages, self.is_closed = earlier.messages, True
        self.reply_ended_at_s = ended_at_s


@dataclass
class _Yes:
    at_s: float = field(default_factory=time.time)
    model_call: tuple[str, int] | None = None
    refusal: str | None = None


def _has_had_its_turn(message: _Message) -> bool:
    handle = message.speech.handle
    return handle.done() or handle.interrupted or message.first_sent_at_s is not None


# LiveKit announces a speech just before it starts that speech's task, which inherits this.
_speech: ContextVar[_Speech | None] = ContextVar("deadair_speech", default=None)


def _model_call() -> tuple[str, int] | None:
    speech = _speech.get()
    return (speech.handle.id, speech.handle.num_steps) if speech else None


class Monitor:
    """Make one for each session, before the session starts."""

    def __init__(
        self,
        session: agents.AgentSession[Any],
        tracer_provider: trace.TracerProvider | None = None,
        *,
        guard: Guard | None = None,
    ) -> None:
        """`tracer_provider` is the one that LiveKit was given, if that is not the global one."""
        self._session = session
        self._guard = guard or Guard(tools=())
        self._tracer = trace.get_tracer("deadair.hook", tracer_provider=tracer_provider)
        self._call_span: trace.Span = trace.INVALID_SPAN
        self._output: io.AudioOutput | None = None
        self._has_seen_output = False
        self._speeches: dict[str, _Speech] = {}
        self._questions: dict[str, _Question] = {}
        self._yeses: dict[str, _Yes] = {}
        # For each tool, how many yeses were refused since it last ran.
        self._refusals: dict[str, int] = {}
        self._caller_spoke_at_s = 0.0
        version = str(getattr(agents, "__version__", "of an unknown version"))
        self._has_warned = not version.startswith(_KNOWN_LIVEKIT)
        if self._has_warned:
            _warn_once(
                f"deadair_livekit.py was written for livekit-agents {_KNOWN_LIVEKIT}x, and this is "
                f"{version}. Calls go on, but its reports may be incomplete, and the guard lets a "
                "tool run wherever it cannot tell. Get a newer file from `deadair init`."
            )
        with self._observing():
            session.on("speech_created", self._on_speech_created)
            session.on("conversation_item_added", self._on_item_added)
            session.on("user_state_changed", self._on_caller_state_changed)

    def ask(self, tool: str) -> None:
        """Says that the agent's next answer is the question for this tool."""
        self._questions[tool] = _Question()
        with self._observing():
            is_guarded = self._guard.covers(tool) and not self._guard.watch_only
            self._emit("request confirmation", {_TOOL: tool, "deadair.guarded": is_guarded})

    async def confirm(self, tool: str) -> str | None:
        """Reports a yes. Gives None to go ahead, or else the text to return to the model."""
        yes = self._yeses.get(tool)
        if not yes or not self._is_repeat_of(yes):
            yes = self._yeses[tool] = _Yes()
            await self._take(yes, tool)
        if yes.refusal:
            with self._observing():
                # LiveKit's span would otherwise say that the tool ran, and succeeded.
                trace.get_current_span().set_attribute("deadair.guard", "refused")
        return yes.refusal

    async def measure(self, audio: AsyncIterable[rtc.AudioFrame]) -> AsyncIterator[rtc.AudioFrame]:
        """Wraps the audio of every agent's `tts_node`, and passes it on unchanged."""
        span, message = trace.get_current_span(), None
        with self._observing():
            self._note_call_span(span)
            self._listen_to_output()
            if message := self._message_of(_speech.get()):
                message.span, message.is_made = span, False
        made_bytes = 0
        try:
            async for frame in audio:
                with self._observing():
                    made_bytes += frame.data.nbytes
                    if message:
                        message.made_bytes += frame.data.nbytes
                        message.made_s += frame.duration
                yield frame
            if message:
                message.is_made = True
        except Exception:
            if message:
                message.has_failed = True
            raise
        finally:
            with self._observing():
                span.set_attribute("deadair.audio_bytes", made_bytes)

    # The guard

    def _is_repeat_of(self, yes: _Yes) -> bool:
        """One model call can run a tool twice on one yes. Both runs get the same decision."""
        with self._observing():
            is_recent = time.time() - yes.at_s <= _FOLLOW_ON_S
            return is_recent and yes.model_call is not None and yes.model_call == _model_call()
        return False

    async def _take(self, yes: _Yes, tool: str) -> None:
        decision: str | None = None
        with self._observing():
            if self._guard.covers(tool):
                decision = "failed_open"  # which stands if the next line fails
                decision = self._decide(tool)
        with self._observing():
            self._report_yes(tool, decision)
            yes.model_call = _model_call()
        if decision != "refused":
            self._questions.pop(tool, None)
            self._refusals.pop(tool, None)
            return
        refusals = self._refusals[tool] = self._refusals.get(tool, 0) + 1
        if refusals < _MAX_REFUSALS:
            yes.refusal = ASK_AGAIN
            self.ask(tool)
            return
        yes.refusal = GIVE_UP
        # The apology that follows must not pass for the question.
        self._questions[tool] = _Question(is_closed=True)
        if refusals == _MAX_REFUSALS and self._guard.on_give_up:
            try:
                if inspect.isawaitable(result := self._guard.on_give_up(tool)):
                    await result
            except Exception:
                _logger.exception("The guard's on_give_up handler failed")

    def _decide(self, tool: str) -> str:
        question = self._questions.get(tool)
        is_delivered = self._is_delivered(question) if question else None
        if is_delivered is None:
            return "failed_open"
        if is_delivered:
            return "allowed"
        return "would_refuse" if self._guard.watch_only else "refused"

    def _is_delivered(self, question: _Question) -> bool | None:
        """None where there is no evidence either way."""
        message = question.message
        if question.is_in_doubt:
            return None
        # An earlier one may have been the question, and the last only an apology or a hint.
        if any(one.has_failed for one in question.said):
            return False
        # Until the output has reported once, its silence shows nothing.
        if not self._has_seen_output or (message and message.span is None):
            return None
        if not message or message.made_bytes < _WORD_BYTES:
            return False
        if message.sent_s == 0:
            handle = message.speech.handle
            is_report_lost = handle.done() and not handle.interrupted and not message.is_reported
            return None if is_report_lost else False
        if question.reply_ended_at_s < (message.first_sent_at_s or 0):
            return False
        return message.is_whole or (message.was_talked_over and self._guard.yes_halfway_stands)

    # The session's events

    def _on_speech_created(self, event: agents.SpeechCreatedEvent) -> None:
        with self._observing():
            handle, outer = event.speech_handle, _speech.get()
            speech = self._speeches[handle.id] = _Speech(handle, is_line=event.source == "say")
            reply = None if outer is None else outer.inside if outer.is_line else outer.handle
            # One that is not scheduled was only begun in case the caller had finished.
            if reply and reply.scheduled and not reply.done() and not reply.interrupted:
                speech.inside = reply
            _speech.set(speech)
            handle.add_done_callback(self._on_speech_done)
            self._listen_to_output()

    def _on_speech_done(self, handle: SpeechHandle) -> None:
        with self._observing():
            self._speeches.pop(handle.id).done_at_s = time.time()

    def _on_caller_state_changed(self, event: agents.UserStateChangedEvent) -> None:
        with self._observing():
            if event.new_state == "speaking":
                self._caller_spoke_at_s = time.time()

    def _on_item_added(self, event: agents.ConversationItemAddedEvent) -> None:
        with self._observing():
            item = event.item
            if item.type != "message":
                return
            if item.role == "user":
                for question in self._questions.values():
                    question.take_reply(item.metrics.get("stopped_speaking_at", math.inf))
            elif item.role == "assistant" and (message := self._message_of(_speech.get())):
                self._note_if_muted(message)

    def _note_if_muted(self, message: _Message) -> None:
        """With its audio off the agent makes no speech, and still takes its words as said."""
        source, output = self._session.input, self._session.output
        is_voice_call = source.audio is not None and source.audio_enabled
        is_off = output.audio is not None and not output.audio_enabled
        if is_voice_call and is_off and not message.span and not message.first_sent_at_s:
            message.has_failed = True
            self._emit("send audio", {"deadair.audio_bytes": 0, "deadair.output_off": True})

    def _listen_to_output(self) -> None:
        """A room sets the output as the session starts, and an app may replace it later."""
        output = self._session.output.audio
        if output is self._output:
            return
        if self._output:
            self._output.off("playback_started", self._on_playback_started)
            self._output.off("playback_finished", self._on_playback_finished)
        self._output = output
        if output:
            output.on("playback_started", self._on_playback_started)
            output.on("playback_finished", self._on_playback_finished)

    def _on_playback_started(self, event: io.PlaybackStartedEvent) -> None:
        with self._observing():
            if message := self._message_being_sent():
                message.first_sent_at_s = message.first_sent_at_s or event.created_at

    def _on_playback_finished(self, event: io.PlaybackFinishedEvent) -> None:
        with self._observing():
            self._has_seen_output = True
            message = self._message_being_sent()
            if not message:
                return
            message.is_reported = True
            message.sent_s += event.playback_position
            message.was_cut = event.interrupted
            message.was_talked_over = (
                event.interrupted and self._caller_spoke_at_s > message.began_at_s
            )
            if message.span and message.made_s:
                sent_bytes = event.playback_position / message.made_s * message.made_bytes
                attributes = {
                    "deadair.audio_bytes": round(sent_bytes),
                    "deadair.complete": message.is_whole,
                }
                self._emit("send audio", attributes, message.span)

    def _message_being_sent(self) -> _Message | None:
        handle = self._session.current_speech
        return self._message_of(self._speeches.get(handle.id) if handle else None)

    def _message_of(self, speech: _Speech | None) -> _Message | None:
        """That of the speech's present step."""
        if speech is None or speech.handle.done():
            return None
        step = speech.handle.num_steps
        if step not in speech.messages:
            speech.messages[step] = _Message(speech)
            for question in self._questions.values():
                question.add(speech.messages[step])
        return speech.messages[step]

    # The spans

    def _note_call_span(self, span: trace.Span) -> None:
        global _alive_at_s
        self._call_span = span
        if time.monotonic() - _alive_at_s >= _ALIVE_EVERY_S:
            _alive_at_s = time.monotonic()
            self._emit("hook alive", {"deadair.hook_version": _VERSION})

    def _report_yes(self, tool: str, decision: str | None) -> None:
        attributes: dict[str, str | bool] = {_TOOL: tool, "deadair.confirmed": True}
        if decision:
            attributes["deadair.guard"] = decision
        if decision == "refused":
            attributes["deadair.tool_outcome"] = "not_run"
        self._emit("resolve confirmation", attributes)

    def _emit(
        self, name: str, attributes: Mapping[str, str | int], parent: trace.Span | None = None
    ) -> None:
        parent = parent or trace.get_current_span()
        call = self._call_span.get_span_context()
        # The app may call from a task of its own, outside the call's trace.
        if call.is_valid and parent.get_span_context().trace_id != call.trace_id:
            parent = self._call_span
        attributes = {"deadair.framework": "livekit", **attributes}
        for span in (parent, self._call_span):
            if conversation_id := getattr(span, "attributes", {}).get(_CONVERSATION_ID):
                attributes[_CONVERSATION_ID] = conversation_id
        span = self._tracer.start_span(
            name, trace.set_span_in_context(parent), attributes=attributes
        )
        if parent.is_recording() and not span.is_recording():
            _warn_once("deadair's spans go nowhere: give Monitor the provider that LiveKit has.")
        span.end()

    @contextmanager
    def _observing(self) -> Iterator[None]:
        """A monitor must never be the reason that a call goes wrong."""
        try:
            yield
        except Exception as error:
            for question in self._questions.values():
                question.is_in_doubt = True
            if not self._has_warned:
                self._has_warned = True
                # The type alone: an exception's text can quote what was said.
                _logger.warning("deadair_livekit.py failed with %s", type(error).__name__)


@cache
def _warn_once(text: str) -> None:
    _logger.warning(text)
