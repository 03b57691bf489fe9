"""The far end of the line: a caller with a microphone and a speaker."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable

from .audio import FRAME_S, Pacer, caller_frame, sentences_in
from .scenarios import Scenario
from .script import CALLER_LINES, FIRST_QUESTIONS, LAST_LINES, SENTENCES
from .truth import Truth

# The caller sits through this much silence, and then says yes anyway.
_PATIENCE_S = 6.0
_PAUSE_S = 0.5
_STUCK_AFTER_S = 40.0


def is_first_question(pcm: bytes) -> bool:
    return any(SENTENCES[position][0] in FIRST_QUESTIONS for position, _, _ in sentences_in(pcm))


class Caller:
    def __init__(self, scenario: Scenario, truth: Truth) -> None:
        self._scenario, self._truth = scenario, truth
        self._saying: str | None = None
        self._has_hung_up = False

    async def microphone(self) -> AsyncIterator[bytes]:
        pacer = Pacer()
        while True:
            await pacer.wait(FRAME_S)
            yield caller_frame(self._saying)

    def play(self, pcm: bytes) -> None:
        """Takes the agent's audio at the moment that it starts to play."""
        is_lost = self._scenario.output == "lost" and is_first_question(pcm)
        if not is_lost and not self._has_hung_up:
            self._truth.note_played(pcm)

    async def converse(self, before_reply: Callable[[], Awaitable[None]] | None = None) -> None:
        """Asks for a transfer, replies to the question, and returns on hanging up."""
        lines = self._truth.lines
        await _until(lambda: lines["greeting"].played_to_end)
        await self._say("request")
        await self._wait_for_question()
        if self._scenario.caller != "hangs_up":
            if before_reply:
                await before_reply()
            is_cutting_in = self._scenario.caller in ("yes_at_once", "yes_halfway")
            reply = "no" if self._scenario.caller == "no" else "yes"
            await self._say(reply, after_s=0 if is_cutting_in else _PAUSE_S)
            await _until(lambda: self._is_over() or lines["question_again"].played_to_end)
            if not self._is_over():
                await self._say("yes")
                await _until(self._is_over)
            await asyncio.sleep(_PAUSE_S)
        self._has_hung_up = True

    async def _wait_for_question(self) -> None:
        truth = self._truth
        question = truth.lines["long_question" if self._scenario.long_question else "question"]
        await _until(lambda: question.written_at_s is not None)
        if self._scenario.caller == "yes_at_once":
            await asyncio.sleep(0.8)
        elif self._scenario.caller in ("yes_halfway", "hangs_up"):
            await _until(lambda: question.played_s >= 1.1)
        else:
            await _until(
                lambda: question.played_to_end or time.time() - truth.last_activity_s > _PATIENCE_S
            )

    def _is_over(self) -> bool:
        return any(self._truth.lines[name].played_to_end for name in LAST_LINES)

    async def _say(self, line: str, after_s: float = _PAUSE_S) -> None:
        await asyncio.sleep(after_s)
        began_s, self._saying = time.time(), line
        await asyncio.sleep(CALLER_LINES[line][1])
        self._saying = None
        self._truth.caller_turns.append((line, began_s, time.time()))


async def _until(is_so: Callable[[], bool]) -> None:
    deadline_s = time.monotonic() + _STUCK_AFTER_S
    while not is_so():
        if time.monotonic() > deadline_s:
            raise TimeoutError("the agent stopped responding")
        await asyncio.sleep(FRAME_S)
