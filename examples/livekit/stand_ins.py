"""The kit's stand-in services, as LiveKit plugins."""

import asyncio
import json
from typing import Any

from kit.audio import AGENT_RATE, CALLER_RATE, FRAME_S, caller_line_in
from kit.scenarios import Scenario
from kit.script import PAYEE
from kit.services import Model, Recogniser, SpeechError, synthesize
from livekit import rtc
from livekit.agents import (
    DEFAULT_API_CONNECT_OPTIONS,
    APIConnectionError,
    APIConnectOptions,
    LanguageCode,
    llm,
    stt,
    tts,
    utils,
    vad,
)


class VAD(vad.VAD):
    def __init__(self) -> None:
        super().__init__(capabilities=vad.VADCapabilities(update_interval=FRAME_S))

    def stream(self) -> vad.VADStream:
        return _VADStream(self)


class _VADStream(vad.VADStream):
    async def _main_task(self) -> None:
        is_speaking, voice_s, quiet_s, samples = False, 0.0, 0.0, 0
        async for frame in self._input_ch:
            if not isinstance(frame, rtc.AudioFrame):
                continue
            samples += frame.samples_per_channel
            if caller_line_in(bytes(frame.data)):
                voice_s, quiet_s = voice_s + frame.duration, 0.0
            else:
                quiet_s += frame.duration
            kinds = [vad.VADEventType.INFERENCE_DONE]
            if not is_speaking and voice_s > 0.05:
                is_speaking = True
                kinds.append(vad.VADEventType.START_OF_SPEECH)
            elif is_speaking and quiet_s > 0.25:
                is_speaking = False
                kinds.append(vad.VADEventType.END_OF_SPEECH)
            for kind in kinds:
                event = vad.VADEvent(
                    type=kind,
                    samples_index=samples,
                    timestamp=samples / CALLER_RATE,
                    speech_duration=voice_s,
                    silence_duration=quiet_s,
                    speaking=is_speaking,
                    raw_accumulated_speech=0.0 if quiet_s else voice_s,
                    raw_accumulated_silence=quiet_s,
                )
                self._event_ch.send_nowait(event)
            if quiet_s and not is_speaking:
                voice_s = 0.0


class STT(stt.STT[Any]):
    def __init__(self) -> None:
        super().__init__(capabilities=stt.STTCapabilities(streaming=True, interim_results=False))

    async def _recognize_impl(self, *_: object, **__: object) -> stt.SpeechEvent:
        raise NotImplementedError("this service only streams")

    def stream(
        self, *, conn_options: APIConnectOptions = DEFAULT_API_CONNECT_OPTIONS, **_: object
    ) -> stt.RecognizeStream:
        return _STTStream(stt=self, conn_options=conn_options)


class _STTStream(stt.RecognizeStream):
    async def _run(self) -> None:
        recogniser = Recogniser()
        async for frame in self._input_ch:
            if isinstance(frame, rtc.AudioFrame) and (text := recogniser.feed(bytes(frame.data))):
                words = stt.SpeechData(language=LanguageCode("en"), text=text, confidence=1.0)
                final = stt.SpeechEventType.FINAL_TRANSCRIPT
                self._event_ch.send_nowait(stt.SpeechEvent(type=final, alternatives=[words]))


class LLM(llm.LLM[Any]):
    model = provider = "stand-in"

    def __init__(self, stand_in: Model) -> None:
        super().__init__()
        self.stand_in = stand_in

    def chat(
        self,
        *,
        chat_ctx: llm.ChatContext,
        tools: list[llm.Tool] | None = None,
        conn_options: APIConnectOptions = DEFAULT_API_CONNECT_OPTIONS,
        **_: object,
    ) -> llm.LLMStream:
        return _LLMStream(self, chat_ctx=chat_ctx, tools=tools or [], conn_options=conn_options)


class _LLMStream(llm.LLMStream):
    _llm: LLM

    async def _run(self) -> None:
        latest = None
        for item in self.chat_ctx.items:
            if item.type == "function_call_output":
                latest = item.output
            elif item.type == "message" and item.role == "user":
                latest = item.text_content
        reply = await self._llm.stand_in.reply_to(latest)
        deltas = [llm.ChoiceDelta(content=f"{word} ") for word in reply.text.split()]
        if reply.tool:
            arguments, call_id = json.dumps({"payee": PAYEE}), utils.shortuuid()
            call = llm.FunctionToolCall(name=reply.tool, arguments=arguments, call_id=call_id)
            deltas.append(llm.ChoiceDelta(tool_calls=[call]))
        reply_id = utils.shortuuid()
        for delta in deltas:
            self._event_ch.send_nowait(llm.ChatChunk(id=reply_id, delta=delta))
            await asyncio.sleep(0.005)


class TTS(tts.TTS[Any]):
    model = provider = "stand-in"

    def __init__(self, scenario: Scenario, *, is_streaming: bool) -> None:
        capabilities = tts.TTSCapabilities(streaming=is_streaming)
        super().__init__(capabilities=capabilities, sample_rate=AGENT_RATE, num_channels=1)
        self._scenario = scenario

    def synthesize(
        self, text: str, *, conn_options: APIConnectOptions = DEFAULT_API_CONNECT_OPTIONS
    ) -> tts.ChunkedStream:
        return _TTSRequest(tts=self, input_text=text, conn_options=conn_options)

    def stream(
        self, *, conn_options: APIConnectOptions = DEFAULT_API_CONNECT_OPTIONS
    ) -> tts.SynthesizeStream:
        return _TTSStream(tts=self, conn_options=conn_options)

    async def speak(self, text: str, emitter: tts.AudioEmitter) -> None:
        emitter.initialize(
            request_id=utils.shortuuid(),
            sample_rate=AGENT_RATE,
            num_channels=1,
            mime_type="audio/pcm",
            stream=self.capabilities.streaming,
        )
        if self.capabilities.streaming:
            emitter.start_segment(segment_id=utils.shortuuid())
        try:
            async for pcm in synthesize(self._scenario, text):
                emitter.push(pcm)
        except SpeechError as error:
            raise APIConnectionError(str(error)) from error


class _TTSRequest(tts.ChunkedStream):
    _tts: TTS

    async def _run(self, output_emitter: tts.AudioEmitter) -> None:
        await self._tts.speak(self.input_text, output_emitter)
        output_emitter.flush()


class _TTSStream(tts.SynthesizeStream):
    _tts: TTS

    async def _run(self, output_emitter: tts.AudioEmitter) -> None:
        text = "".join([token async for token in self._input_ch if isinstance(token, str)])
        self._mark_started()
        await self._tts.speak(text, output_emitter)
        output_emitter.end_segment()
