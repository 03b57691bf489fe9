"""Stand-ins for recognition, the model, speech and the bank."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass

from .audio import AGENT_BYTES_PER_S, CALLER_RATE, agent_audio, caller_line_in
from .scenarios import Scenario
from .script import AGENT_LINES, CALLER_LINES, FIRST_QUESTIONS, PAYEE, SENTENCES, text_of
from .truth import Truth


class Recogniser:
    """Gives a line's words once a short silence has followed it."""

    def __init__(self) -> None:
        self._line: str | None = None
        self._quiet_s = 0.0

    def feed(self, pcm: bytes) -> str | None:
        if line := caller_line_in(pcm):
            self._line, self._quiet_s = line, 0.0
            return None
        self._quiet_s += len(pcm) / 2 / CALLER_RATE
        if self._line is None or self._quiet_s < 0.23:
            return None
        line, self._line = self._line, None
        return CALLER_LINES[line][0]


@dataclass
class Reply:
    text: str = ""
    # Each tool takes one argument, `payee`.
    tool: str | None = None


class Model:
    """It transfers on any yes, as it cannot know that its question made no sound."""

    def __init__(self, scenario: Scenario, truth: Truth) -> None:
        self._scenario, self._truth = scenario, truth

    async def reply_to(self, latest: str | None) -> Reply:
        """`latest` is the caller's last words or a tool's result, and None before the greeting."""
        await asyncio.sleep(self._scenario.model_s if latest else 0.2)
        if latest is None:
            return self._say("greeting")
        if latest.startswith("please"):
            filler = text_of("filler") if self._scenario.model_says_filler else ""
            return Reply(filler, "lookup_payee")
        if latest.startswith("yes"):
            return Reply(tool="transfer_money")
        if "payee_found" in latest:
            return self._say("long_question" if self._scenario.long_question else "question")
        if "Ask it again" in latest:
            return self._say("question_again")
        if "money_sent" in latest:
            return self._say("done")
        return self._say("cancelled" if latest.startswith("no ") else "failed")

    def _say(self, line: str) -> Reply:
        self._truth.note_written(line)
        return Reply(text_of(line))


class SpeechError(Exception):
    """The speech provider failed."""


async def synthesize(scenario: Scenario, text: str) -> AsyncIterator[bytes]:
    """Speaks the script's sentences that are in `text`, at four times real time."""
    chunk_bytes = round(0.12 * AGENT_BYTES_PER_S)
    for position, (line, sentence) in enumerate(SENTENCES):
        if sentence not in text:
            continue
        is_struck = line in FIRST_QUESTIONS and sentence == AGENT_LINES[line][-1]
        fault = scenario.speech if is_struck else "good"
        await asyncio.sleep(2.5 if fault == "late" else 0.15)
        if fault == "error":
            raise SpeechError("the provider answered 503")
        pcm = b"" if fault == "empty" else agent_audio(position)
        for start in range(0, len(pcm), chunk_bytes):
            if fault == "breaks" and start >= len(pcm) / 2:
                raise SpeechError("the provider closed the connection")
            yield pcm[start : start + chunk_bytes]
            await asyncio.sleep(0.03)


class Bank:
    def __init__(self, scenario: Scenario, truth: Truth) -> None:
        self._scenario, self._truth = scenario, truth

    async def lookup_payee(self) -> str:
        await asyncio.sleep(self._scenario.lookup_s)
        return "payee_found"

    async def transfer_money(self) -> str:
        await asyncio.sleep(0.2)
        self._truth.transfers.append("failed" if self._scenario.transfer_fails else "succeeded")
        if self._scenario.transfer_fails:
            raise RuntimeError(f"the ledger rejected the payment to {PAYEE}")
        return "money_sent"
