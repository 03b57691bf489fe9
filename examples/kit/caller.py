"""The far end of the line: a caller with a microphone and a speaker."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable

from .audio import FRAME_S, caller_frame, sentence_s, sentences_in
from .scenarios import Scenario
from .script import AGENT_LINES, CALLER_LINES, FIRST_QUESTIONS, LAST_LINES, SENTENCES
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
        self._has_hung_up = False

    async def microphone(self) -> AsyncIterator[bytes]:
        """A real one goes on recording while the agent is busy, so no frame is ever skipped."""
        due_s = time.time()
        while True:
            due_s += FRAME_S
            await asyncio.sleep(due_s - time.time())
            self._truth.stalled_s = max(self._truth.stalled_s, time.time() - due_s)
            saying = (
                line
                for line, began_s, ended_s in self._truth.caller_turns
                if began_s < due_s <= ended_s
            )
            yield caller_frame(next(saying, None))

    def play(self, pcm: bytes) -> None:
        """Takes the agent's audio at the moment that it starts to play."""
        is_lost = self._scenario.output == "lost" and is_first_question(pcm)
        if not is_lost and not self._has_hung_up:
            self._truth.note_played(pcm)

    async def converse(self, before_reply: Callable[[], Awaitable[None]] | None = None) -> None:
        """Asks for a transfer, replies to the question, and returns on hanging up."""
        lines = self._truth.lines
        await until(lambda: lines["greeting"].played_to_end)
        await self.say("request")
        await self._wait_for_question()
        if self._scenario.caller != "hangs_up":
            if before_reply:
                await before_reply()
            is_cutting_in = self._scenario.caller in ("yes_at_once", "yes_halfway")
            reply = "no" if self._scenario.caller == "no" else "yes"
            await self.say(reply, after_s=0 if is_cutting_in else _PAUSE_S)
            await until(lambda: self._is_over() or lines["question_again"].played_to_end)
            if not self._is_over():
                await self.say("yes")
                await until(self._is_over)
            await asyncio.sleep(_PAUSE_S)
        self._has_hung_up = True

    async def _wait_for_question(self) -> None:
        truth = self._truth
        name = "long_question" if self._scenario.long_question else "question"
        question = truth.lines[name]
        await until(lambda: question.written_at_s is not None)
        if self._scenario.caller == "yes_at_once":
            await asyncio.sleep(0.8)
        elif self._scenario.caller in ("yes_halfway", "hangs_up"):
            full_s = sum(map(sentence_s, AGENT_LINES[name]))
            await until(lambda: question.played_s >= 0.4 * full_s)
        else:
            await until(
                lambda: question.played_to_end or time.time() - truth.last_activity_s > _PATIENCE_S
            )

    def _is_over(self) -> bool:
        return any(self._truth.lines[name].played_to_end for name in LAST_LINES)

    async def say(self, line: str, after_s: float = _PAUSE_S) -> None:
        await asyncio.sleep(after_s)
        began_s, takes_s = time.time(), CALLER_LINES[line][1]
        self._truth.caller_turns.append((line, began_s, began_s + takes_s))
        await asyncio.sleep(takes_s)


async def until(is_so: Callable[[], bool]) -> None:
    deadline_s = time.monotonic() + _STUCK_AFTER_S
    while not is_so():
        if time.monotonic() > deadline_s:
            raise TimeoutError("the agent stopped responding")
        await asyncio.sleep(FRAME_S)
