"""A real Pipecat pipeline whose model follows a script, and whose caller never waits long."""

import asyncio
import uuid

from deadair_pipecat import Guard, Monitor
from pipecat.audio.dtmf.types import KeypadEntry
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.dtmf_aggregator import DTMFAggregator
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.services.llm_service import LLMService
from pipecat.services.settings import TTSSettings
from pipecat.services.tts_service import TTSService
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner

# 0.2 s at Pipecat's default rate.
SPEECH = b"\x10\x27" * 4800


class ScriptedLLM(LLMService):
    """Each of `script` is a reply: text, a list of tools, both, or an event to wait for."""

    def __init__(self):
        super().__init__()
        self.script = []
        self.is_waiting = False

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if not isinstance(frame, frames.LLMContextFrame):
            return await self.push_frame(frame, direction)
        reply = self.script.pop(0)
        await self.push_frame(frames.LLMFullResponseStartFrame())
        if isinstance(reply, asyncio.Event):
            self.is_waiting = True
            await reply.wait()
        for part in reply if isinstance(reply, tuple) else [reply]:
            if isinstance(part, str):
                for word in part.split():
                    await self.push_frame(frames.LLMTextFrame(f"{word} "))
            elif isinstance(part, list):
                await self.run_function_calls(
                    [
                        frames.FunctionCallFromLLM(t, uuid.uuid4().hex, {}, frame.context)
                        for t in part
                    ]
                )
        await self.push_frame(frames.LLMFullResponseEndFrame())


class ScriptedTTSService(TTSService):
    """A word in the text picks what comes back for it."""

    def __init__(self, **options):
        settings = TTSSettings(model="scripted", voice=None, language=None)
        super().__init__(push_start_frame=True, push_stop_frames=True, settings=settings, **options)

    async def run_tts(self, text, context_id):
        await asyncio.sleep(0.01)
        faults = {"Zeros": bytes(len(SPEECH)), "Click": SPEECH[:400], "Long": SPEECH * 20}
        pcm = next((pcm for word, pcm in faults.items() if word in text), SPEECH)
        if "Empty" not in text:
            yield frames.TTSAudioRawFrame(pcm, self.sample_rate, 1, context_id=context_id)


class Line(BaseOutputTransport):
    def __init__(self, sample_rate):
        super().__init__(TransportParams(audio_out_enabled=True, audio_out_sample_rate=sample_rate))
        self.is_up = True
        self.is_paced = False
        self.chunks = 0
        self.stops = 0

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def write_audio_frame(self, frame):
        self.chunks += 1
        if self.is_up and self.is_paced:
            await asyncio.sleep(0.04)
        return self.is_up

    async def push_frame(self, frame, *direction):
        await super().push_frame(frame, *direction)
        self.stops += isinstance(frame, frames.TTSStoppedFrame)


class Rig:
    """Its tools are `look_up`, which asks, and `pay`, which confirms."""

    def __init__(self, *, tracing=True, line_rate=None, tts=None, **guard):
        self.llm, self.line = ScriptedLLM(), Line(line_rate)
        self.tts = ScriptedTTSService(**(tts or {}))
        stop = SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=0.01)
        options = LLMUserAggregatorParams(user_turn_strategies=UserTurnStrategies(stop=[stop]))
        user, assistant = LLMContextAggregatorPair(LLMContext(), user_params=options)
        pipeline = Pipeline([DTMFAggregator(), user, self.llm, self.tts, self.line, assistant])
        self.worker = PipelineWorker(pipeline, enable_tracing=tracing)
        self.monitor = Monitor(self.worker, guard=Guard(["pay"], **guard))
        self.refusals = []
        self.trace_id = None
        self.llm.register_function("look_up", self._look_up)
        self.llm.register_function("pay", self._pay)

    async def _look_up(self, params):
        self.monitor.ask("pay")
        await params.result_callback("found")

    async def _pay(self, params):
        refusal = await self.monitor.confirm("pay")
        self.refusals.append(refusal)
        await params.result_callback(refusal or "paid")

    async def __aenter__(self):
        runner = WorkerRunner(handle_sigint=False)
        await runner.add_workers(self.worker)
        self._running = asyncio.create_task(runner.run())
        await self.send([frames.LLMRunFrame()], "Hello.")
        if turns := self.worker.turn_trace_observer:
            self.trace_id = f"{turns.get_turn_context(1).trace_id:032x}"
        return self

    async def __aexit__(self, *_):
        await self.worker.cancel()
        await self._running

    async def send(self, inputs, *replies, until=None):
        """Returns once the last reply's speech has left the pipeline, or else at `until`."""
        stops = self.line.stops
        self.llm.script += replies
        await self.worker.queue_frames(inputs)
        is_done = until or (lambda: not self.llm.script and self.line.stops > stops)
        async with asyncio.timeout(40):
            while not is_done():
                await asyncio.sleep(0.01)

    async def say(self, *replies, until=None):
        words = frames.TranscriptionFrame("Zebedee", "caller", "now", finalized=True)
        await self.send([words], *replies, until=until)

    async def type(self, *replies):
        typed = [{"role": "user", "content": "Zebedee"}]
        await self.send([frames.LLMMessagesAppendFrame(typed, run_llm=True)], *replies)

    async def press(self, *replies):
        keys = (KeypadEntry.ONE, KeypadEntry.POUND)
        await self.send([frames.InputDTMFFrame(key) for key in keys], *replies)
