"""What really happened in a call, noted by the speaker, the caller and the bank."""

import math
import time
from dataclasses import dataclass

from .audio import sentence_s, sentences_in
from .script import AGENT_LINES, SENTENCES


@dataclass
class Line:
    """One of the agent's lines."""

    written_at_s: float | None = None
    first_played_at_s: float | None = None
    played_s: float = 0.0
    played_to_end: bool = False


class Truth:
    def __init__(self) -> None:
        self.lines = {name: Line() for name in AGENT_LINES}
        # Each line of the caller's, with when it began and ended.
        self.caller_turns: list[tuple[str, float, float]] = []
        # What came of each call of the transfer: succeeded, failed or refused.
        self.transfers: list[str] = []
        self.gave_up = False
        # The longest that the agent's process was too busy to take the caller's audio.
        self.stalled_s = 0.0
        self.last_activity_s = time.time()

    def note_written(self, name: str) -> None:
        self.last_activity_s = time.time()
        self.lines[name].written_at_s = self.lines[name].written_at_s or time.time()

    def note_played(self, pcm: bytes) -> None:
        for position, is_end, seconds in sentences_in(pcm):
            name, sentence = SENTENCES[position]
            line = self.lines[name]
            self.last_activity_s = time.time()
            line.first_played_at_s = line.first_played_at_s or time.time()
            line.played_s += seconds
            line.played_to_end |= is_end and sentence == AGENT_LINES[name][-1]

    def record(self) -> dict[str, object]:
        next_starts_s = [began_s for _, began_s, _ in self.caller_turns[1:]] + [math.inf]
        return {
            "lines": {
                name: {
                    "full_ms": round(sum(map(sentence_s, AGENT_LINES[name])) * 1000),
                    "played_ms": round(line.played_s * 1000),
                    "played_to_end": line.played_to_end,
                }
                for name, line in self.lines.items()
                if line.written_at_s or line.played_s
            },
            "caller_turns": [
                {"line": name, **self._waits(ended_s, until_s)}
                for (name, _, ended_s), until_s in zip(
                    self.caller_turns, next_starts_s, strict=False
                )
            ],
            "transfers": self.transfers,
            "gave_up": self.gave_up,
            "stalled_ms": round(self.stalled_s * 1000),
        }

    def _waits(self, from_s: float, until_s: float) -> dict[str, int | None]:
        waits_ms = {
            name: round((line.first_played_at_s - from_s) * 1000)
            for name, line in self.lines.items()
            if line.first_played_at_s and from_s < line.first_played_at_s < until_s
        }
        answers_ms = [wait_ms for name, wait_ms in waits_ms.items() if name != "filler"]
        return {
            "first_audio_ms": min(waits_ms.values(), default=None),
            "answer_ms": min(answers_ms, default=None),
        }
