"""Speech is a square wave whose height names its sentence, so samples alone show what played."""

import asyncio
import time
from array import array
from collections import Counter
from collections.abc import Iterator
from functools import cache

from .script import CALLER_LINES, SENTENCES

AGENT_RATE = 24_000
CALLER_RATE = 16_000
AGENT_BYTES_PER_S = AGENT_RATE * 2
FRAME_S = 0.02

_FRAMES_PER_CHARACTER = 3
_AGENT_HEIGHT = 4000
_CALLER_HEIGHT = 12_000


@cache
def _frame(height: int, rate: int) -> bytes:
    samples = range(round(rate * FRAME_S))
    return array("h", (height if at // 20 % 2 else -height for at in samples)).tobytes()


def sentence_s(sentence: str) -> float:
    return len(sentence) * _FRAMES_PER_CHARACTER * FRAME_S


def agent_audio(position: int) -> bytes:
    """The speech for one of `SENTENCES`. Its last frame is one higher than the rest."""
    frames = len(SENTENCES[position][1]) * _FRAMES_PER_CHARACTER
    height = _AGENT_HEIGHT + 2 * position
    return _frame(height, AGENT_RATE) * (frames - 1) + _frame(height + 1, AGENT_RATE)


def sentences_in(pcm: bytes) -> Iterator[tuple[int, bool, float]]:
    """Gives each stretch's place in `SENTENCES`, whether it ends its sentence, and its seconds."""
    for height, samples in Counter(map(abs, array("h", pcm))).items():
        position, is_end = divmod(height - _AGENT_HEIGHT, 2)
        if 0 <= position < len(SENTENCES):
            yield position, bool(is_end), samples / AGENT_RATE


def caller_frame(line: str | None) -> bytes:
    height = _CALLER_HEIGHT + list(CALLER_LINES).index(line) if line else 0
    return _frame(height, CALLER_RATE)


def caller_line_in(pcm: bytes) -> str | None:
    position = max(array("h", pcm), default=0) - _CALLER_HEIGHT
    return list(CALLER_LINES)[position] if 0 <= position < len(CALLER_LINES) else None


class Pacer:
    """Keeps a run of short sleeps to real time, which each would overshoot by itself."""

    def __init__(self) -> None:
        self._due_s = 0.0

    async def wait(self, seconds: float) -> None:
        now_s = time.monotonic()
        if now_s - self._due_s > 0.1:
            self._due_s = now_s
        self._due_s += seconds
        await asyncio.sleep(self._due_s - now_s)
