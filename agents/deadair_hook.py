"""Tells deadair when this agent asks a caller to confirm a tool, what they answer, and its work.

No span of Rasa's says which message is a confirmation, or how long a model or a tool took, so this
hook adds spans to the call's trace. They carry the conversation id, the tool's name, a yes or no,
and whether the tool failed: never its arguments or its result, and nothing that anyone said.

It needs Rasa's Mantle engine, 3.21 or later. Keep this file in the project's hooks/ folder, and run
`rasa train` to package it.

It also has a guard, which keeps a tool from running on a yes to a question that was not delivered.
That is a check inside the tool, since a hook that could stop a tool would turn streaming off:

    from hooks.deadair_hook import Guard

    guard = Guard(tools=["file_dispute"])

    @tool(description="File a dispute.")
    async def file_dispute(card: str) -> ToolResult:
        if refusal := await guard.confirm("file_dispute"):
            return ToolResult(llm_response=refusal)
        ...
"""

import inspect
import json
import logging
import math
import re
import sys
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import ModuleType

from opentelemetry import trace
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor, TracerProvider
from rasa.mantle.hooks import (
    ModelResponsePayload,
    ToolCallPayload,
    ToolResultPayload,
    TurnFinishedPayload,
    TurnStartedPayload,
    on_model_response,
    on_tool_call,
    on_tool_result,
    on_turn_finished,
    on_turn_started,
)

ASK_AGAIN = (
    "Not done: the caller did not get the whole confirmation question, so their reply does not "
    "count. Tell them so, and call this tool again to have the question asked again."
)
GIVE_UP = (
    "Not done: the confirmation question is not reaching the caller. Do not ask it any more, and "
    "do not call this tool again. Tell the caller that it was not done."
)

_VERSION = 2
_ALIVE_EVERY_SECONDS = 300
_MAX_CONVERSATIONS = 10_000
_MAX_REFUSALS = 2
# deadair's own figure for the least that can hold a word, so that the two judge a question alike.
_WORD_BYTES = 2000
# Sibling spans are opened and closed together, and their times may differ by this much.
_SIBLING_SLACK_NS = 1_000_000
_WATCHED_SPANS = ("handle turn", "synthesize speech", "play audio", "handle barge-in")

_RESOLVER = "resolve_tool_confirmation"
# These only end a turn or a call, and the engine runs them out of order or not at all.
_IDLE_TOOLS = ("listen", "hangup")
_FAILED_STATUSES = ("blocked", "error", "failed")

# A call that the engine refuses and a tool that raises both give {"error": ...}, so only the words
# tell that nothing ran. They are in constraints.py and skill_executor.py, in mantle/orchestration.
_REFUSAL = re.compile(
    "Cannot resolve tool confirmation in the same turn|No tool confirmation is pending"
    "|resolve_tool_confirmation requires a boolean|Cannot run other tools while declining"
    "|Confirmation for tool '[^']*' was already resolved"
    "|Tool '[^']*' (is awaiting confirmation|cannot run: another tool|gating condition not met"
    "|is disabled|requires_confirmation)"
)


@dataclass
class _Turn:
    is_voice: bool = True
    has_asked: bool = False
    # The model's calls that have no result yet. They run in series, so the first is running.
    calls: list[ToolCallPayload] = field(default_factory=list)
    running_since_ns: int | None = None


@dataclass
class _Conversation:
    turn: _Turn = field(default_factory=_Turn)
    paused_tool: str | None = None


@dataclass
class _Call:
    """What the guard knows of one trace."""

    spans: deque[ReadableSpan] = field(default_factory=lambda: deque(maxlen=100))
    # The tool that is waiting for a yes, and when it paused.
    question: tuple[str, int] | None = None
    refusals: dict[str, int] = field(default_factory=dict)
    # It is kept for the report of the tool's result.
    decision: str | None = None


@dataclass
class _Guarding:
    guards: list["Guard"] = field(default_factory=list)
    calls: OrderedDict[int, _Call] = field(default_factory=OrderedDict)
    provider: TracerProvider | None = None


# Rasa loads this file outside `sys.modules`, so a tool that imports it gets a second copy.
_shared = sys.modules.setdefault("_deadair_shared", ModuleType("_deadair_shared"))
_guarding: _Guarding = vars(_shared).setdefault("guarding", _Guarding())

_tracer = trace.get_tracer("deadair.hook")
_logger = logging.getLogger(__name__)
_conversations: OrderedDict[str, _Conversation] = OrderedDict()
_tools_that_ask: set[str] = set()
_alive_at_seconds = -math.inf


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

    def __post_init__(self) -> None:
        _guarding.guards.append(self)
        _watch_speech()

    def covers(self, tool: str) -> bool:
        return tool == self.tools if isinstance(self.tools, str) else tool in self.tools

    async def confirm(self, tool: str) -> str | None:
        """Call it first in the tool. Gives None to go ahead, or the text to return to the model."""
        if not self.covers(tool):
            return None
        call = _call_of(trace.get_current_span().get_span_context().trace_id)
        call.decision = self._decide(call, tool)
        if call.decision != "refused":
            call.question = None
            call.refusals.pop(tool, None)
            return None
        refusals = call.refusals[tool] = call.refusals.get(tool, 0) + 1
        if refusals == _MAX_REFUSALS and self.on_give_up:
            try:
                if inspect.isawaitable(result := self.on_give_up(tool)):
                    await result
            except Exception:
                _logger.exception("The guard's on_give_up handler failed")
        return ASK_AGAIN if refusals < _MAX_REFUSALS else GIVE_UP

    def _decide(self, call: _Call, tool: str) -> str:
        delivery = None
        try:
            if call.question and call.question[0] == tool:
                delivery = _delivery(list(call.spans), call.question[1])
        except Exception as error:
            _logger.warning("The deadair guard failed with %s", type(error).__name__)
        if delivery is None:
            return "failed_open"
        if delivery == "whole" or (delivery == "halfway" and self.yes_halfway_stands):
            return "allowed"
        return "would_refuse" if self.watch_only else "refused"


@on_turn_started()
async def deadair_turn_started(payload: TurnStartedPayload) -> None:
    with _observing(payload.sender_id) as conversation:
        conversation.turn = _Turn(payload.is_voice)
        _watch_speech()


@on_model_response()
async def deadair_model_response(payload: ModelResponsePayload) -> None:
    with _observing(payload.sender_id) as conversation:
        # What is left of the batch before was discarded, as by another hook's RetryModel.
        conversation.turn.calls.clear()
        if conversation.turn.is_voice and payload.latency_ms is not None:
            start_ns = time.time_ns() - round(payload.latency_ms * 1e6)
            _emit("chat", payload.sender_id, {"gen_ai.operation.name": "chat"}, start_ns)


@on_tool_call()
async def deadair_tool_call(payload: ToolCallPayload) -> None:
    with _observing(payload.sender_id) as conversation:
        if conversation.turn.is_voice and payload.tool_name not in _IDLE_TOOLS:
            conversation.turn.calls.append(payload)
            conversation.turn.running_since_ns = time.time_ns()


@on_tool_result()
async def deadair_tool_result(payload: ToolResultPayload) -> None:
    with _observing(payload.sender_id) as conversation:
        turn = conversation.turn
        if not turn.is_voice:
            return
        _report_alive(payload.sender_id)
        if payload.tool_name in _IDLE_TOOLS:
            return
        start_ns, turn.running_since_ns = turn.running_since_ns, time.time_ns()
        del turn.calls[:1]

        result = _fields_of(payload.value)
        if _is_refusal(result):
            return
        asks = result.get("status") == "awaiting_confirmation"
        if asks and payload.tool_name != _RESOLVER:
            turn.has_asked = True
            conversation.paused_tool = payload.tool_name
            _tools_that_ask.add(payload.tool_name)
            _report_question(payload.sender_id, payload.tool_name)
        else:
            failed = payload.is_error or result.get("status") in _FAILED_STATUSES
            _report_call(conversation, payload, "failed" if failed else "succeeded", start_ns)


@on_turn_finished()
async def deadair_turn_finished(payload: TurnFinishedPayload) -> None:
    """A hang-up leaves a tool without a result. It may have taken effect, and its yes stands."""
    with _observing(payload.sender_id) as conversation:
        turn = conversation.turn
        for position, call in enumerate(turn.calls if payload.status != "completed" else []):
            # Called by its own name, a tool that needs a yes could only have paused.
            if call.tool_name not in _tools_that_ask:
                outcome = "not_run" if position > 0 else "unknown"
                _report_call(conversation, call, outcome, turn.running_since_ns)
        conversation.turn = _Turn()


@contextmanager
def _observing(sender_id: str) -> Iterator[_Conversation]:
    """A monitor must never be the reason that a call goes wrong."""
    conversation = _conversations.pop(sender_id, None) or _Conversation()
    _conversations[sender_id] = conversation
    # No hook says that a conversation has ended, so the one that has been quiet longest goes.
    if len(_conversations) > _MAX_CONVERSATIONS:
        _conversations.popitem(last=False)
    try:
        yield conversation
    except Exception as error:
        # The type alone: an exception's text can quote the payload.
        _logger.warning("The deadair hook failed with %s", type(error).__name__)


def _report_alive(sender_id: str) -> None:
    """Lets deadair tell an agent that asks for no confirmations from one that lost its hook."""
    global _alive_at_seconds
    if time.monotonic() - _alive_at_seconds >= _ALIVE_EVERY_SECONDS:
        _alive_at_seconds = time.monotonic()
        _emit("hook alive", sender_id, {"deadair.hook_version": _VERSION})


def _report_question(sender_id: str, tool: str) -> None:
    attributes: dict[str, str | bool] = {"gen_ai.tool.name": tool}
    if guards := [guard for guard in _guarding.guards if guard.covers(tool)]:
        call = _call_of(trace.get_current_span().get_span_context().trace_id)
        call.question = (tool, time.time_ns())
        attributes["deadair.guarded"] = not guards[-1].watch_only
    _emit("request confirmation", sender_id, attributes)


def _report_call(
    conversation: _Conversation,
    call: ToolCallPayload | ToolResultPayload,
    outcome: str,
    start_ns: int | None,
) -> None:
    """After a yes, the resolver's time and outcome are those of the tool which it ran."""
    tool: str | None = call.tool_name
    decision = _take_decision()
    # To the guard, the running of a tool that never paused is a yes too.
    confirmed = True if decision else None
    if tool == _RESOLVER:
        confirmed = call.arguments.get("confirmed")
        # The engine takes no reply in the turn that asked.
        if not isinstance(confirmed, bool) or conversation.turn.has_asked:
            return
        tool, conversation.paused_tool = conversation.paused_tool, None
    if confirmed is not None:
        outcome = outcome if confirmed and decision != "refused" else "not_run"
        reply: dict[str, str | bool] = {
            "deadair.confirmed": confirmed,
            "deadair.tool_outcome": outcome,
        }
        if decision:
            reply["deadair.guard"] = decision
        _emit("resolve confirmation", call.sender_id, reply, start_ns)
    if outcome == "not_run":
        return
    work = {"gen_ai.operation.name": "execute_tool", "deadair.tool_outcome": outcome}
    if tool:
        work["gen_ai.tool.name"] = tool
    if outcome == "failed":
        work["error.type"] = "tool_error"
    _emit(f"execute_tool {tool}" if tool else "execute_tool", call.sender_id, work, start_ns)


def _take_decision() -> str | None:
    call = _guarding.calls.get(trace.get_current_span().get_span_context().trace_id)
    if call is None:
        return None
    decision, call.decision = call.decision, None
    return decision


def _call_of(trace_id: int) -> _Call:
    calls = _guarding.calls
    call = calls.setdefault(trace_id, _Call())
    calls.move_to_end(trace_id)
    if len(calls) > _MAX_CONVERSATIONS:
        calls.popitem(last=False)
    return call


class _SpeechWatcher(SpanProcessor):
    """No hook sees audio, so the guard reads Rasa's own voice spans, without their leaving."""

    def on_start(self, span: ReadableSpan, parent_context: object = None) -> None:
        if span.name in _WATCHED_SPANS and span.context:
            _call_of(span.context.trace_id).spans.append(span)

    def on_end(self, span: ReadableSpan) -> None:
        if span.name == "voice call" and span.context:
            _guarding.calls.pop(span.context.trace_id, None)


def _watch_speech() -> None:
    """Rasa may set up its tracing before or after it loads the tools."""
    provider = trace.get_tracer_provider()
    if _guarding.guards and isinstance(provider, TracerProvider) and not _guarding.provider:
        _guarding.provider = provider
        provider.add_span_processor(_SpeechWatcher())


def _delivery(spans: list[ReadableSpan], asked_at_ns: int) -> str | None:
    """Of the asking turn's last message: whole, halfway or undelivered. None if nothing shows."""

    def named(name: str, from_ns: float = 0, until_ns: float = math.inf) -> list[ReadableSpan]:
        return [one for one in spans if one.name == name and from_ns <= _start(one) < until_ns]

    turn_starts_ns = [_start(turn) for turn in named("handle turn")]
    from_ns = max((at for at in turn_starts_ns if at <= asked_at_ns), default=math.inf)
    until_ns = min((at for at in turn_starts_ns if at > asked_at_ns), default=math.inf)
    synthesis = next(reversed(named("synthesize speech", from_ns, until_ns)), None)
    attempts_from_ns = _start(synthesis) - _SIBLING_SLACK_NS if synthesis else from_ns
    attempts = named("play audio", attempts_from_ns, until_ns)
    if not attempts:
        return "undelivered" if synthesis and _bytes_of(synthesis) == 0 else None

    sending = attempts[-1]
    # What was over before the tool paused is a filler.
    if (sending.end_time or math.inf) < asked_at_ns:
        return None
    sent_bytes, made_bytes = _bytes_of(sending), None
    # A failure leaves a synthesis open for later attempts, and its facts may then be of another.
    if synthesis and len(attempts) == 1:
        made_bytes = _bytes_of(synthesis)
        first_audio = _events(synthesis, "voice.tts_first_audio_generated")
        if any(event.get("voice.tts.audio_source") == "fallback" for event in first_audio):
            return "undelivered"
        if sent_bytes is not None and not synthesis.status.is_ok:
            return "undelivered"
    if not sending.status.is_ok or (sent_bytes is not None and sent_bytes < _WORD_BYTES):
        return "undelivered"
    if sent_bytes is None:
        return None
    is_short = sent_bytes < (made_bytes or 0) or any(
        _events(sending, f"voice.playback_{how}") for how in ("interrupted", "cancelled")
    )
    for barge_in in named("handle barge-in", _start(sending), until_ns):
        was_sending = _start(barge_in) <= (sending.end_time or math.inf)
        for event in _events(barge_in, "voice.barge_in_accepted"):
            if was_sending or (event.get("voice.barge_in.audio_was_active") and not is_short):
                return "halfway"
    return "undelivered" if is_short else "whole"


def _start(span: ReadableSpan) -> int:
    return span.start_time or 0


def _bytes_of(span: ReadableSpan) -> int | None:
    count = (span.attributes or {}).get("audio.bytes.total")
    return count if isinstance(count, int) and count >= 0 else None


def _events(span: ReadableSpan, name: str) -> list[Mapping[str, object]]:
    """The attributes of each of its events of that name."""
    return [event.attributes or {} for event in span.events if event.name == name]


def _is_refusal(result: dict[str, object]) -> bool:
    error = result.get("error")
    if result.get("code") == "invalid_arguments" and result.get("retryable") is True:
        return True
    return isinstance(error, str) and _REFUSAL.match(error) is not None


def _fields_of(value: object) -> dict[str, object]:
    """A result is text, and only sometimes a JSON object."""
    try:
        parsed = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _emit(
    name: str, sender_id: str, attributes: Mapping[str, str | int], start_ns: int | None = None
) -> None:
    # The hook inherits the turn's context, so the span lands in the call's own trace.
    attributes = {"rasa.conversation.id": sender_id, **attributes}
    _tracer.start_span(name, attributes=attributes, start_time=start_ns).end()
