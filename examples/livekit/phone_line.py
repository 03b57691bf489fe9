"""The caller's microphone and speaker, in place of a room."""

import time
from collections import deque

from kit.audio import AGENT_BYTES_PER_S, AGENT_RATE, CALLER_RATE, FRAME_S, Pacer
from kit.caller import is_first_question
from kit.calls import Call
from livekit import rtc
from livekit.agents.voice import io

_FRAME_BYTES = round(AGENT_BYTES_PER_S * FRAME_S)


class Microphone(io.AudioInput):
    def __init__(self, call: Call) -> None:
        super().__init__(label="microphone")
        self._frames = call.caller.microphone()

    async def __anext__(self) -> rtc.AudioFrame:
        pcm = await anext(self._frames)
        return rtc.AudioFrame(pcm, CALLER_RATE, 1, len(pcm) // 2)


class Speaker(io.AudioOutput):
    """Plays in real time, and pauses while the caller speaks, as a room's output does."""

    def __init__(self, call: Call) -> None:
        capabilities = io.AudioOutputCapabilities(pause=True)
        super().__init__(label="speaker", capabilities=capabilities, sample_rate=AGENT_RATE)
        self._call = call
        self._queue: deque[bytes] = deque()
        self._played_s = 0.0
        self._has_segment = self._is_flushed = self._is_dropping = self._is_paused = False

    async def capture_frame(self, frame: rtc.AudioFrame) -> None:
        await super().capture_frame(frame)
        pcm = bytes(frame.data)
        self._has_segment = True
        self._is_dropping |= self._call.scenario.output == "drops" and is_first_question(pcm)
        if not self._is_dropping:
            self._queue.extend(
                pcm[at : at + _FRAME_BYTES] for at in range(0, len(pcm), _FRAME_BYTES)
            )

    def flush(self) -> None:
        super().flush()
        self._is_flushed = self._has_segment

    def clear_buffer(self) -> None:
        self._queue.clear()
        if self._has_segment:
            self._end_segment(interrupted=True)

    def pause(self) -> None:
        self._is_paused = True

    def resume(self) -> None:
        self._is_paused = False

    async def play(self) -> None:
        pacer = Pacer()
        while True:
            seconds = FRAME_S
            if self._queue and not self._is_paused:
                pcm = self._queue.popleft()
                if self._played_s == 0:
                    self.on_playback_started(created_at=time.time())
                self._call.caller.play(pcm)
                seconds = len(pcm) / AGENT_BYTES_PER_S
                self._played_s += seconds
            elif self._is_flushed and not self._queue:
                self._end_segment(interrupted=False)
            await pacer.wait(seconds)

    def _end_segment(self, *, interrupted: bool) -> None:
        played_s, self._played_s = self._played_s, 0.0
        self._has_segment = self._is_flushed = self._is_dropping = False
        self.on_playback_finished(playback_position=played_s, interrupted=interrupted)
