"""The kit's stand-ins, in the shape of Pipecat's services and transports."""

import asyncio
import uuid
from collections.abc import AsyncGenerator
from typing import Any

from kit.audio import AGENT_BYTES_PER_S, CALLER_RATE, FRAME_S, Pacer, caller_line_in
from kit.caller import is_first_question
from kit.calls import Call
from kit.script import PAYEE
from kit.services import Recogniser, SpeechError, synthesize
from pipecat.audio.vad.vad_analyzer import VADAnalyzer, VADState
from pipecat.frames import frames
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.frame_processor import FrameDirection
from pipecat.services.llm_service import LLMService
from pipecat.services.settings import LLMSettings, STTSettings, TTSSettings
from pipecat.services.stt_service import STTService
from pipecat.services.tts_service import TTSService
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.utils.time import time_now_iso8601
from pipecat.utils.tracing.service_decorators import traced_llm, traced_stt, traced_tts

_Frames = AsyncGenerator[frames.Frame | None, None]

_TRANSPORT = TransportParams(audio_in_enabled=True, audio_out_enabled=True)


class Microphone(BaseInputTransport):
    def __init__(self, call: Call) -> None:
        super().__init__(_TRANSPORT)
        self._call = call
        self._task: asyncio.Task[None] | None = None

    async def start(self, frame: frames.StartFrame) -> None:
        await super().start(frame)
        await self.set_transport_ready(frame)
        self._task = self.create_task(self._listen())

    async def cancel(self, frame: frames.CancelFrame) -> None:
        if self._task:
            await self.cancel_task(self._task)
        await super().cancel(frame)

    async def _listen(self) -> None:
        async for pcm in self._call.caller.microphone():
            # Past the transport's queue, which a busy machine drains slower than real time.
            await self.push_frame(frames.InputAudioRawFrame(pcm, CALLER_RATE, 1))


class Speaker(BaseOutputTransport):
    def __init__(self, call: Call) -> None:
        super().__init__(_TRANSPORT)
        self._call = call
        self._pacer = Pacer()

    async def start(self, frame: frames.StartFrame) -> None:
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def write_audio_frame(self, frame: frames.OutputAudioRawFrame) -> bool:
        if self._call.scenario.output == "drops" and is_first_question(frame.audio):
            return False
        self._call.caller.play(frame.audio)
        await self._pacer.wait(len(frame.audio) / AGENT_BYTES_PER_S)
        return True


class VoiceDetector(VADAnalyzer):
    """Pipecat's own hands each frame to a thread, and so falls seconds behind on a busy machine."""

    def __init__(self) -> None:
        super().__init__()
        self._state = VADState.QUIET
        self._changed_s = 0.0

    def num_frames_required(self) -> int:
        return round(CALLER_RATE * FRAME_S)

    def voice_confidence(self, buffer: bytes) -> float:
        return 1.0 if caller_line_in(buffer) else 0.0

    async def analyze_audio(self, buffer: bytes) -> VADState:
        state = VADState.SPEAKING if self.voice_confidence(buffer) else VADState.QUIET
        self._changed_s = 0 if state == self._state else self._changed_s + FRAME_S
        needed_s = self.params.stop_secs if state == VADState.QUIET else self.params.start_secs
        if self._changed_s > needed_s - FRAME_S / 2:
            self._state, self._changed_s = state, 0
        return self._state


class StandInSTTService(STTService):
    def __init__(self) -> None:
        settings = STTSettings(model="stand-in", language=None)
        super().__init__(settings=settings, ttfs_p99_latency=0.35)
        self._recogniser = Recogniser()

    def can_generate_metrics(self) -> bool:
        return True

    async def run_stt(self, audio: bytes) -> _Frames:
        if words := self._recogniser.feed(audio):
            await self._push_transcript(words)
        yield None

    @traced_stt
    async def _push_transcript(self, words: str) -> None:
        transcript = frames.TranscriptionFrame(words, "caller", time_now_iso8601(), finalized=True)
        await self.push_frame(transcript)


class StandInLLMService(LLMService):
    def __init__(self, call: Call) -> None:
        # Pipecat logs an error for each setting that a service leaves unsaid.
        unsaid: dict[str, Any] = dict.fromkeys(LLMSettings().__dict__.keys() - {"model", "extra"})
        super().__init__(settings=LLMSettings(model="stand-in", **unsaid))
        self._model = call.model

    def can_generate_metrics(self) -> bool:
        return True

    async def process_frame(self, frame: frames.Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if not isinstance(frame, frames.LLMContextFrame):
            await self.push_frame(frame, direction)
            return
        await self.push_frame(frames.LLMFullResponseStartFrame())
        try:
            await self._reply(frame.context)
        finally:
            await self.push_frame(frames.LLMFullResponseEndFrame())

    @traced_llm
    async def _reply(self, context: LLMContext) -> None:
        inputs = [
            str(message.get("content"))
            for message in context.get_messages()
            if isinstance(message, dict) and message["role"] in ("user", "tool")
        ]
        reply = await self._model.reply_to(inputs[-1] if inputs else None)
        for word in reply.text.split():
            await self.push_frame(frames.LLMTextFrame(f"{word} "))
        if reply.tool:
            arguments = {"payee": PAYEE}
            use = frames.FunctionCallFromLLM(reply.tool, uuid.uuid4().hex, arguments, context)
            await self.run_function_calls([use])


class _StandInTTSService(TTSService):
    def __init__(self, call: Call) -> None:
        super().__init__(
            push_start_frame=True,
            push_stop_frames=not call.is_streaming,
            settings=TTSSettings(model="stand-in", voice="square", language=None),
        )
        self._scenario = call.scenario

    def can_generate_metrics(self) -> bool:
        return True

    async def _audio(self, text: str, context_id: str) -> AsyncGenerator[frames.Frame, None]:
        try:
            async for pcm in synthesize(self._scenario, text):
                yield frames.TTSAudioRawFrame(pcm, self.sample_rate, 1, context_id=context_id)
        except SpeechError as error:
            yield frames.ErrorFrame(str(error), exception=error)


class RequestTTSService(_StandInTTSService):
    """Like an HTTP service: each sentence is a request, which returns its audio."""

    @traced_tts
    async def run_tts(self, text: str, context_id: str) -> _Frames:
        async for frame in self._audio(text, context_id):
            yield frame


class StreamingTTSService(_StandInTTSService):
    """Like a WebSocket service: sentences go one way, and audio comes back in its own time."""

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self._socket: asyncio.Queue[tuple[str, str | None]] = asyncio.Queue()
        self._task: asyncio.Task[None] | None = None

    async def start(self, frame: frames.StartFrame) -> None:
        await super().start(frame)
        self._task = self.create_task(self._receive())

    async def cancel(self, frame: frames.CancelFrame) -> None:
        if self._task:
            await self.cancel_task(self._task)
        await super().cancel(frame)

    @traced_tts
    async def run_tts(self, text: str, context_id: str) -> _Frames:
        self._socket.put_nowait((context_id, text))
        yield None

    async def flush_audio(self, context_id: str | None = None) -> None:
        if context_id:
            self._socket.put_nowait((context_id, None))

    async def _receive(self) -> None:
        while True:
            context_id, text = await self._socket.get()
            async for frame in self._audio(text or "", context_id):
                if not self.audio_context_available(context_id):
                    break
                if isinstance(frame, frames.ErrorFrame):
                    await self.push_error_frame(frame)
                else:
                    await self.append_to_audio_context(context_id, frame)
            if text is None and self.audio_context_available(context_id):
                stop = frames.TTSStoppedFrame(context_id=context_id)
                await self.append_to_audio_context(context_id, stop)
                await self.remove_audio_context(context_id)
