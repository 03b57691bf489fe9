"""Tells deadair what a Pipecat agent's own spans cannot, and guards the tools that need a yes.

    monitor = Monitor(worker, guard=Guard(tools=["transfer_money"]))

    async def lookup_payee(params: FunctionCallParams) -> None:
        monitor.ask("transfer_money")  # the agent's next answer is the question
        ...

    async def transfer_money(params: FunctionCallParams) -> None:
        if refusal := await monitor.confirm("transfer_money"):
            return await params.result_callback(refusal)
        ...

Its spans carry tools' names, counts of bytes and flags: never anything that was said. The guard
decides here, in the agent's process, and needs neither deadair nor tracing to be up.
"""

from __future__ import annotations

import asyncio
import inspect
import logging
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from typing import TYPE_CHECKING, Any, Literal

from opentelemetry import trace
from opentelemetry.context import Context

# A release that has moved one of these must not stop the agent. `Monitor` warns instead.
with suppress(ImportError):
    from pipecat.frames import frames
    from pipecat.processors.aggregators.llm_response_universal import LLMUserAggregator
    from pipecat.processors.frame_processor import FrameProcessor
    from pipecat.services.llm_service import LLMService
    from pipecat.services.tts_service import TTSService
    from pipecat.transports.base_output import BaseOutputTransport

if TYPE_CHECKING:
    from pipecat.pipeline.worker import PipelineWorker

ASK_AGAIN = (
    "Not done: the caller did not get your whole confirmation question, so their reply does not "
    "count. Ask it again, and wait for their reply before you call this tool."
)
GIVE_UP = (
    "Not done: the confirmation question is not reaching the caller. Do not ask it any more, and "
    "do not call this tool again. Tell the caller that it was not done."
)

_VERSION = 1
_KNOWN_PIPECAT = "1.15."
_MAX_REFUSALS = 2

# These two are deadair's own, so that the guard and deadair judge a question alike.
_WORD_BYTES = 2000
_TOOL_END_SLACK_NS = 50_000_000

# Speech that starts this soon after other speech is part of the same turn.
_FOLLOW_ON_NS = 1_000_000_000
# The output resamples audio, and cuts it into chunks of its own.
_OUTPUT_SLACK_NS = 100_000_000

_CutBy = Literal["barge-in", "hang-up"]
_Delivery = Literal["whole", "talked_over", "undelivered", "unknown"]
_Attributes = Mapping[str, str | int | float | None]
# Takes a frame, the processor that has it, and the time.
_Reader = Callable[[Any, Any, int], None]

_logger = logging.getLogger(__name__)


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


class Monitor:
    """Make one for each call's worker, before the worker runs."""

    def __init__(self, worker: PipelineWorker, *, guard: Guard | None = None) -> None:
        self._guard = guard or Guard(tools=())
        self._spans = _Spans(worker)
        self._call = _Call(self._spans)
        # For each tool, how many yeses were refused since it last ran.
        self._refusals: dict[str, int] = {}
        self._is_known = True
        with self._call.observing():
            version = metadata.version("pipecat-ai")
            self._is_known = version.startswith(_KNOWN_PIPECAT)
            if not self._is_known:
                self._call.warn(
                    f"was written for pipecat-ai {_KNOWN_PIPECAT}x, and this is {version}. Calls "
                    "go on, but its reports may be incomplete, and the guard lets a tool run "
                    "wherever it cannot tell. Get a newer file from `deadair init`."
                )
            _connect(worker, self._call)

    def ask(self, tool: str) -> None:
        """Says that the agent's next answer is the question for this tool."""
        with self._call.observing():
            self._call.ask(tool, self._guard.covers(tool) and not self._guard.watch_only)

    async def confirm(self, tool: str) -> str | None:
        """Reports a yes. Gives None to go ahead, or else the text to return to the model."""
        earlier = next((one for one in reversed(self._call.yeses) if one.tool == tool), None)
        yes = _Yes(tool, time.time_ns(), self._call.model_calls)
        self._call.yeses.append(yes)
        if earlier and yes.repeats(earlier):
            yes.refusal = earlier.refusal
        else:
            await self._take(yes)
        return yes.refusal

    async def _take(self, yes: _Yes) -> None:
        tool = yes.tool
        decision: str | None = None
        with self._call.observing():
            is_covered = self._guard.covers(tool)
            decision = "failed_open" if is_covered else None  # which stands if the next lines fail
            delivery = self._call.take_question(tool)
            decision = self._decide(delivery) if is_covered else None
        with self._call.observing():
            attributes: _Attributes = {
                "gen_ai.tool.name": tool,
                "deadair.confirmed": True,
                "deadair.guard": decision,
                "deadair.tool_outcome": "not_run" if decision == "refused" else None,
            }
            self._spans.emit("resolve confirmation", attributes)
        if decision != "refused":
            self._refusals.pop(tool, None)
            return
        refusals = self._refusals[tool] = self._refusals.get(tool, 0) + 1
        if refusals < _MAX_REFUSALS:
            yes.refusal = ASK_AGAIN
            self.ask(tool)
            return
        yes.refusal = GIVE_UP
        self._call.give_up(tool)
        if refusals == _MAX_REFUSALS and self._guard.on_give_up:
            try:
                if inspect.isawaitable(result := self._guard.on_give_up(tool)):
                    await result
            except Exception:
                _logger.exception("The guard's on_give_up handler failed")

    def _decide(self, delivery: _Delivery) -> str:
        # Until an unknown release has shown one message whole, its silence shows nothing.
        if delivery == "unknown" or not (self._is_known or self._call.has_sent_whole):
            return "failed_open"
        if delivery == "whole" or (delivery == "talked_over" and self._guard.yes_halfway_stands):
            return "allowed"
        return "would_refuse" if self._guard.watch_only else "refused"


def _connect(worker: PipelineWorker, call: _Call) -> None:
    """An observer would be called for each frame at each processor, at several times the cost."""
    processors = list(_processors_in(worker.pipeline))
    readers: list[tuple[type, str, _Reader]] = [
        (LLMUserAggregator, "on_before_process_frame", call.from_caller),
        (LLMService, "on_before_push_frame", call.from_model),
        (TTSService, "on_before_push_frame", call.from_speech),
        (BaseOutputTransport, "on_before_push_frame", call.from_output),
    ]
    for kind, event, reader in readers:
        found = [one for one in processors if isinstance(one, kind)]
        if not found:
            call.is_in_doubt = True
            call.warn(f"found no {kind.__name__} in the pipeline. The guard lets tools run.")
        for processor in found:
            processor.add_event_handler(event, _handler(call, reader))
    worker.add_event_handler("on_pipeline_finished", call.end)
    if not worker.turn_trace_observer:
        call.warn("reports nothing without PipelineWorker(enable_tracing=True). The guard works.")


def _handler(call: _Call, read: _Reader) -> Callable[[FrameProcessor, frames.Frame], None]:
    def handle(processor: FrameProcessor, frame: frames.Frame) -> None:
        if isinstance(frame, frames.InputAudioRawFrame) or call.is_in_doubt:
            return
        try:
            read(frame, processor, time.time_ns())
        except Exception as error:
            call.note_failure(error)

    return handle


def _processors_in(processor: FrameProcessor) -> Iterator[FrameProcessor]:
    yield processor
    for inner in processor.processors:
        yield from _processors_in(inner)


@cache
def _warn_once(problem: str) -> None:
    _logger.warning("deadair_pipecat.py %s", problem)


class _Spans:
    """Writes spans into the call's trace, or nowhere if it has none."""

    def __init__(self, worker: PipelineWorker) -> None:
        self._worker = worker
        self._tracer = trace.get_tracer("deadair.hook")
        self._root: Context | None = None
        self._conversation_id: str | None = None

    def start(self, name: str, at_ns: int, parent: trace.Span | None = None) -> trace.Span:
        if not self._root and (tracing := self._worker.pipeline.processor_setup.tracing_context):
            self._root = tracing.get_conversation_context()
            self._conversation_id = tracing.conversation_id
        if not self._root:
            return trace.INVALID_SPAN
        context = trace.set_span_in_context(parent) if parent else self._root
        return self._tracer.start_span(name, context, start_time=at_ns)

    def end(self, span: trace.Span, attributes: _Attributes, at_ns: int) -> None:
        common = {"deadair.framework": "pipecat", "conversation.id": self._conversation_id}
        span.set_attributes({k: v for k, v in {**common, **attributes}.items() if v is not None})
        span.end(at_ns)

    def emit(
        self,
        name: str,
        attributes: _Attributes,
        at_ns: int | None = None,
        end_ns: int | None = None,
        parent: trace.Span | None = None,
    ) -> None:
        at_ns = at_ns or time.time_ns()
        self.end(self.start(name, at_ns, parent), attributes, max(end_ns or 0, at_ns))


@dataclass(eq=False)
class _Message:
    """One of the speech service's contexts: a reply of the model's, or a line of the app's."""

    context_id: str | None
    service: TTSService
    at_ns: int
    is_marked_filler: bool = False
    is_interruptible: bool = True
    made_bytes: int = 0
    made_ns: int = 0
    first_byte_ns: int | None = None
    is_made: bool = False
    # How much had been made when each sentence was asked for.
    sentence_offsets: list[int] = field(default_factory=list)
    error_type: str | None = None
    written_bytes: int = 0
    written_ns: int = 0
    first_sent_ns: int | None = None
    end_ns: int | None = None

    @property
    def is_whole(self) -> bool:
        is_sent = self.first_sent_ns is not None
        return self.is_made and is_sent and self.written_ns >= self.made_ns - _OUTPUT_SLACK_NS

    def attributes(self, is_filler: bool) -> _Attributes:
        model = self.service.settings.model
        return {
            # As Pipecat's own spans name it.
            "gen_ai.provider.name": type(self.service).__name__.removesuffix("TTSService").lower(),
            "gen_ai.request.model": model if isinstance(model, str) else None,
            "error.type": self.error_type,
            "deadair.filler": is_filler,
            # Audio that is all zeros is no speech.
            "deadair.made_bytes": self.made_bytes if self.first_byte_ns else 0,
            "deadair.sent_bytes": self.written_bytes if self.first_sent_ns else 0,
            "deadair.first_byte_ms": _ms_between(self.at_ns, self.first_byte_ns),
            "deadair.first_sent_ms": _ms_between(self.at_ns, self.first_sent_ns),
            "deadair.stopped_short": not self.is_whole,
        }


@dataclass
class _ToolRun:
    name: str
    at_ns: int
    end_ns: int | None = None


@dataclass(eq=False)
class _Turn:
    """The agent's response to one input, or what it says unprompted."""

    number: int
    span: trace.Span
    at_ns: int
    input_end_ns: int | None
    end_ns: int
    messages: list[_Message] = field(default_factory=list)
    tools: list[_ToolRun] = field(default_factory=list)
    awaits_model: bool = False
    open_replies: int = 0
    is_text_only: bool = False
    cut_by: _CutBy | None = None

    @property
    def is_speaking(self) -> bool:
        return any(message.end_ns is None for message in self.messages)

    @property
    def is_busy(self) -> bool:
        is_working = self.open_replies > 0 or any(tool.end_ns is None for tool in self.tools)
        return self.awaits_model or is_working or self.is_speaking

    @property
    def answer(self) -> _Message | None:
        return next((one for one in reversed(self.messages) if not self.is_filler(one)), None)

    def is_filler(self, message: _Message) -> bool:
        """What began before a tool ended only filled the wait, if an answer was to follow."""
        was_owed = self.awaits_model or self.open_replies > 0
        for tool in self.tools:
            end_ns = tool.end_ns or time.time_ns()
            done_ns = max(tool.at_ns, end_ns - _TOOL_END_SLACK_NS)
            was_cut = self.cut_by is not None and (was_owed or self.end_ns <= end_ns)
            is_followed = any(other.at_ns >= done_ns for other in self.messages)
            if message.at_ns < done_ns and (was_cut or is_followed):
                return True
        return message.is_marked_filler


@dataclass
class _Question:
    tool: str
    is_guarded: bool
    at_ns: int
    # The turn that `ask` was called in, and then the one that asked.
    turn: _Turn | None
    is_asked: bool = False


@dataclass
class _Yes:
    tool: str
    at_ns: int
    model_call: int
    refusal: str | None = None

    def repeats(self, earlier: _Yes) -> bool:
        """One model call can run a tool twice on one yes. Both runs get the same decision."""
        return self.model_call == earlier.model_call and self.at_ns - earlier.at_ns <= _FOLLOW_ON_NS


@dataclass
class _Caller:
    """What the caller has done since their last input."""

    voice_start_ns: int | None = None
    voice_end_ns: int | None = None
    began_ns: int | None = None
    transcript_ns: int | None = None
    has_pressed_keys: bool = False
    has_typed: bool = False


class _Call:
    """Follows the frames of one call."""

    def __init__(self, spans: _Spans) -> None:
        # Frames were missed, so what was counted may be wrong, and is neither used nor reported.
        self.is_in_doubt = False
        self.has_sent_whole = False
        self.model_calls = 0
        self.yeses: list[_Yes] = []
        self._has_warned = False
        self._spans = spans
        self._caller = _Caller()
        self._turn: _Turn | None = None
        self._turn_count = 0
        # Turns that are over, and wait for speech that cannot be interrupted.
        self._closing: list[_Turn] = []
        self._idle_timer: asyncio.TimerHandle | None = None
        self._input_end_ns = 0
        self._unsent: list[_Message] = []
        self._making: _Message | None = None
        self._sending: _Message | None = None
        self._stopped_context_id: str | None = None
        self._is_interrupting = False
        self._volume = self._gain = 1.0
        # Services that make one sentence at a time, and push its text after its audio.
        self._sentence_services: set[str] = set()
        self._tools: dict[str, _ToolRun] = {}
        self._cancelled_tools: list[str] = []
        self._questions: dict[str, _Question] = {}

    @contextmanager
    def observing(self) -> Iterator[None]:
        """A monitor must never be the reason that a call goes wrong."""
        try:
            yield
        except Exception as error:
            self.note_failure(error)

    def note_failure(self, error: Exception) -> None:
        self.is_in_doubt = True
        # The type alone: an exception's text can quote what was said.
        self.warn(f"failed with {type(error).__name__}. Calls go on, and the guard lets tools run.")

    def warn(self, problem: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            _warn_once(problem)

    def give_up(self, tool: str) -> None:
        """The apology that follows must not pass for the question."""
        self._questions[tool] = _Question(tool, True, time.time_ns(), None, is_asked=True)

    def ask(self, tool: str, is_guarded: bool) -> None:
        self._questions[tool] = _Question(tool, is_guarded, time.time_ns(), self._turn)

    def take_question(self, tool: str) -> _Delivery:
        """How much of the question for `tool` had been sent when the caller replied."""
        for closing in self._closing:
            self._report_questions_of(closing)
        question = self._questions.pop(tool, None)
        if question and not question.is_asked:
            self._report(question)
        turn = question and question.turn
        if not question or self.is_in_doubt or (turn and turn.is_text_only):
            return "unknown"
        message = turn.answer if turn and question.is_asked else None
        if not turn or not message or message.error_type or not message.first_sent_ns:
            return "undelivered"
        if turn.at_ns < self._input_end_ns < message.first_sent_ns:
            return "undelivered"
        if message.is_whole:
            return "whole" if message.made_bytes >= _WORD_BYTES else "undelivered"
        was_cut = turn.cut_by is not None and message.end_ns == turn.end_ns
        return "talked_over" if was_cut or message.end_ns is None else "undelivered"

    def end(self, *_: object) -> None:
        with self.observing():
            at_ns = time.time_ns()
            self._cut("hang-up", at_ns)
            self._end_tools(list(self._tools), at_ns)

    def from_caller(self, frame: frames.Frame, _: LLMUserAggregator, at_ns: int) -> None:
        if isinstance(frame, frames.InputDTMFFrame):
            self._caller.has_pressed_keys = True
        elif isinstance(frame, frames.TranscriptionFrame) and frame.text.strip():
            self._caller.transcript_ns = at_ns
        elif isinstance(frame, frames.LLMMessagesAppendFrame) and frame.run_llm:
            roles = [one.get("role") for one in frame.messages if isinstance(one, dict)]
            self._caller.has_typed = "user" in roles

    def _take_input(self, at_ns: int) -> None:
        caller = self._caller
        if caller.has_typed:
            self._caller = _Caller()
            self._open_turn(at_ns, input_end_ns=at_ns)
        if caller.has_typed or caller.transcript_ns is None:
            return
        self._caller = _Caller()
        voice_end_ns = None if caller.has_pressed_keys else caller.voice_end_ns
        end_ns = min(voice_end_ns or caller.transcript_ns, at_ns)
        self._open_turn(at_ns, end_ns)
        attributes = {
            "deadair.input": "dtmf" if caller.has_pressed_keys else "speech",
            "deadair.voice_ms": _ms_between(caller.began_ns or end_ns, end_ns),
        }
        self._spans.emit("caller input", attributes, end_ns, at_ns)

    def from_model(self, frame: frames.Frame, _: LLMService[Any], at_ns: int) -> None:
        """The model also passes on what the caller did, in order with its own replies."""
        caller = self._caller
        if isinstance(frame, frames.VADUserStartedSpeakingFrame):
            caller.voice_start_ns = round((frame.timestamp - frame.start_secs) * 1e9)
            caller.voice_end_ns = None
        elif isinstance(frame, frames.VADUserStoppedSpeakingFrame):
            caller.voice_end_ns = round((frame.timestamp - frame.stop_secs) * 1e9)
        elif isinstance(frame, frames.UserStartedSpeakingFrame):
            caller.began_ns = caller.voice_start_ns or at_ns
        elif isinstance(frame, frames.UserStoppedSpeakingFrame):
            self._take_input(at_ns)
        elif isinstance(frame, frames.InterruptionFrame):
            self._cut("barge-in", at_ns)
            self._end_tools(self._cancelled_tools, at_ns)
            self._is_interrupting = True
        elif isinstance(frame, frames.CancelFrame):
            self._cut("hang-up", at_ns)
        elif isinstance(frame, frames.LLMFullResponseStartFrame):
            self._end_tools(self._cancelled_tools, at_ns)
            # A backchannel has a transcript too, but Pipecat starts no turn for it.
            if caller.began_ns or caller.has_typed:
                self._take_input(at_ns)
            turn = self._active_turn(at_ns)
            turn.awaits_model = False
            turn.open_replies += 1
            self.model_calls += 1
        elif isinstance(frame, frames.LLMTextFrame) and frame.skip_tts and self._turn:
            self._turn.is_text_only = True
        elif isinstance(frame, frames.FunctionCallInProgressFrame):
            if frame.tool_call_id not in self._tools:
                self._tools[frame.tool_call_id] = _ToolRun(frame.function_name, at_ns)
                self._active_turn(at_ns).tools.append(self._tools[frame.tool_call_id])
        elif isinstance(frame, frames.FunctionCallCancelFrame):
            # An interruption cancels a tool before it is passed on, and has to find it running.
            self._cancelled_tools.append(frame.tool_call_id)
        elif isinstance(frame, frames.FunctionCallResultFrame):
            options = frame.properties or frames.FunctionCallResultProperties()
            if options.is_final and frame.tool_call_id in self._tools:
                if self._turn and options.run_llm is not False and frame.result:
                    self._turn.awaits_model = True
                self._end_tool(frame.tool_call_id, "failed" if frame.error else "succeeded", at_ns)

    def _end_tools(self, call_ids: list[str], at_ns: int) -> None:
        """A tool that was stopped may have taken effect."""
        while call_ids:
            self._end_tool(call_ids.pop(), "unknown", at_ns)

    def _end_tool(self, call_id: str, outcome: str, at_ns: int) -> None:
        if not (run := self._tools.pop(call_id, None)):
            return
        run.end_ns = at_ns
        own = (yes for yes in self.yeses if yes.tool == run.name and yes.at_ns >= run.at_ns)
        is_refused = next((yes.refusal is not None for yes in own), False)
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": run.name,
            "deadair.tool_outcome": "not_run" if is_refused else outcome,
            "deadair.guard": "refused" if is_refused else None,
            "error.type": "tool_error" if outcome == "failed" else None,
        }
        self._spans.emit(f"execute_tool {run.name}", attributes, run.at_ns, at_ns)
        self._note_progress(at_ns)

    def from_speech(self, frame: frames.Frame, service: TTSService, at_ns: int) -> None:
        message = self._making
        if isinstance(frame, frames.TTSAudioRawFrame) and message:
            message.made_bytes += len(frame.audio)
            message.made_ns += _duration_ns(frame)
            if not message.first_byte_ns and _has_sound(frame):
                message.first_byte_ns = at_ns
        elif self._is_interrupting:
            # Until the interruption gets here, what the service starts is about to be thrown away.
            resumes = (frames.InterruptionFrame, frames.LLMFullResponseStartFrame)
            self._is_interrupting = not isinstance(frame, resumes)
        elif isinstance(frame, frames.TTSStartedFrame):
            message = self._message_for(frame.context_id, service, at_ns)
            message.is_marked_filler = not frame.append_to_context
            message.is_interruptible = frame.interruptible
        elif isinstance(frame, frames.TTSTextFrame):
            if message and frame.text_type == "sentence" and frame.segment_id is not None:
                self._check_sentence(message, frame)
        elif isinstance(frame, frames.AggregatedTextFrame) and frame.will_be_spoken:
            # A service that is fed tokens can announce a sentence after the end of its audio.
            if frame.context_id != self._stopped_context_id or message:
                message = self._message_for(frame.context_id, service, at_ns)
                message.sentence_offsets.append(message.made_bytes)
        elif isinstance(frame, frames.ErrorFrame) and message:
            if frame.processor is message.service:
                error = frame.exception
                message.error_type = type(error).__name__ if error else "tts_error"
        elif isinstance(frame, frames.TTSStoppedFrame) and message:
            message.is_made, self._making = True, None
            self._stopped_context_id = message.context_id
        elif isinstance(frame, frames.LLMFullResponseEndFrame) and self._turn:
            self._turn.open_replies = max(self._turn.open_replies - 1, 0)
            self._note_progress(at_ns)

    def _message_for(self, context_id: str | None, service: TTSService, at_ns: int) -> _Message:
        if self._making and self._making.context_id == context_id:
            return self._making
        if self._making:
            self._making.is_made = True
        self._making = _Message(context_id, service, at_ns)
        self._unsent.append(self._making)
        self._active_turn(at_ns).messages.append(self._making)
        return self._making

    def _check_sentence(self, message: _Message, text: frames.TTSTextFrame) -> None:
        """A streaming service's audio comes after its text, and shows no sentence's bounds."""
        offsets = message.sentence_offsets
        if offsets == [0] and message.made_bytes > 0:
            self._sentence_services.add(message.service.name)
        is_empty = bool(offsets) and message.made_bytes == offsets[-1]
        has_words = any(character.isalnum() for character in text.text)
        if is_empty and has_words and message.service.name in self._sentence_services:
            message.error_type = message.error_type or "empty_sentence"

    def from_output(self, frame: frames.Frame, _: BaseOutputTransport, at_ns: int) -> None:
        """The output pushes audio on once it is written, with no context id, but in order."""
        message = self._sending
        if isinstance(frame, frames.TTSAudioRawFrame):
            if message and self._volume * self._gain > 0:
                message.written_bytes += len(frame.audio)
                message.written_ns += _duration_ns(frame)
                if not message.first_sent_ns and message.first_byte_ns and _has_sound(frame):
                    message.first_sent_ns = max(at_ns - _duration_ns(frame), message.first_byte_ns)
        elif isinstance(frame, (frames.TTSStartedFrame, frames.TTSStoppedFrame)):
            own = next((one for one in self._unsent if one.context_id == frame.context_id), message)
            if own:
                is_stop = isinstance(frame, frames.TTSStoppedFrame)
                for over in self._unsent[: self._unsent.index(own) + is_stop]:
                    self._end_message(over, at_ns)
                self._sending = None if is_stop else own
                self._note_progress(at_ns)
        elif isinstance(frame, frames.VolumeFrame):
            self._volume = frame.volume
        elif isinstance(frame, frames.VolumeGainFrame):
            self._gain = frame.gain

    def _end_message(self, message: _Message, at_ns: int) -> None:
        message.end_ns = at_ns
        self.has_sent_whole |= message.is_whole
        self._unsent.remove(message)
        if self._making is message:
            self._making = None
        if self._sending is message:
            self._sending = None

    def _cut(self, by: _CutBy, at_ns: int) -> None:
        turn = self._turn
        if turn and by == "hang-up":
            # A line that has dropped takes no audio, a moment before the app ends the call.
            for message in turn.messages:
                is_recent = message.end_ns and at_ns - message.end_ns < _FOLLOW_ON_NS
                if is_recent and message.first_byte_ns and not message.is_whole:
                    message.end_ns, turn.cut_by, turn.end_ns = at_ns, by, at_ns
        if turn and turn.is_busy:
            turn.cut_by, turn.end_ns = by, at_ns
        for message in list(self._unsent):
            if message.is_interruptible or by == "hang-up":
                self._end_message(message, at_ns)
        self._close_turn()

    def _open_turn(self, at_ns: int, input_end_ns: int | None) -> _Turn:
        if self._turn and self._turn.is_busy:
            self._turn.end_ns = at_ns
        self._close_turn()
        if self._turn_count == 0:
            self._spans.emit("hook alive", {"deadair.hook_version": _VERSION})
        self._turn_count += 1
        span = self._spans.start("agent turn", at_ns)
        self._turn = _Turn(self._turn_count, span, at_ns, input_end_ns, end_ns=at_ns)
        if input_end_ns:
            self._turn.awaits_model, self._input_end_ns = True, input_end_ns
        return self._turn

    def _active_turn(self, at_ns: int) -> _Turn:
        return self._turn or self._open_turn(at_ns, None)

    def _note_progress(self, at_ns: int) -> None:
        """No frame ends a turn, so one is over once the agent has had nothing to do for a while."""
        self._report_closed_turns()
        if not self._turn:
            return
        self._turn.end_ns = max(self._turn.end_ns, at_ns)
        if self._idle_timer:
            self._idle_timer.cancel()
        loop = asyncio.get_running_loop()
        self._idle_timer = loop.call_later(_FOLLOW_ON_NS / 1e9, self._close_if_idle)

    def _close_if_idle(self) -> None:
        with self.observing():
            if self._turn and not self._turn.is_busy:
                self._close_turn()

    def _close_turn(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        if self._turn:
            self._closing.append(self._turn)
        self._turn = None
        self._report_closed_turns()

    def _report_closed_turns(self) -> None:
        if self.is_in_doubt:
            return
        for turn in [one for one in self._closing if not one.is_speaking]:
            self._closing.remove(turn)
            self._report_questions_of(turn)
            for message in turn.messages:
                facts = message.attributes(turn.is_filler(message))
                self._spans.emit("agent message", facts, message.at_ns, message.end_ns, turn.span)
            first_sent_ns = next((m.first_sent_ns for m in turn.messages if m.first_sent_ns), None)
            attributes = {
                "deadair.turn_number": turn.number,
                "deadair.has_input": turn.input_end_ns is not None,
                "deadair.first_sent_ms": _ms_between(turn.at_ns, first_sent_ns),
                "deadair.cut_by": turn.cut_by,
            }
            self._spans.end(turn.span, attributes, turn.end_ns)

    def _report_questions_of(self, turn: _Turn) -> None:
        """A question that the caller cut off unspoken is left to the reply to what they said."""
        if not turn.answer and not turn.is_text_only:
            return
        for question in self._questions.values():
            may_follow = question.turn is None or turn.input_end_ns is not None
            is_own = question.turn is turn or (may_follow and turn.at_ns >= question.at_ns)
            if is_own and not question.is_asked:
                question.turn, question.is_asked = turn, True
                self._report(question)

    def _report(self, question: _Question) -> None:
        turn = question.turn
        self._spans.emit(
            "request confirmation",
            {"gen_ai.tool.name": question.tool, "deadair.guarded": question.is_guarded},
            max(question.at_ns, turn.at_ns if turn else 0),
            parent=turn.span if turn else None,
        )


def _duration_ns(frame: frames.TTSAudioRawFrame) -> int:
    return frame.num_frames * 1_000_000_000 // frame.sample_rate


def _has_sound(frame: frames.TTSAudioRawFrame) -> bool:
    return frame.audio.count(0) < len(frame.audio)


def _ms_between(from_ns: int, to_ns: int | None) -> float | None:
    return None if to_ns is None else max(to_ns - from_ns, 0) / 1e6
