"""Times whole turns of a real Pipecat pipeline, with deadair_pipecat.py and without it.

The services and the output take no time, so all of a turn is work for the processor. Each takes a
yes, asks again, and makes a 5 s answer in 20 ms frames. It prints the milliseconds of each.
With the argument `listening`, 10 s of the caller's audio also passes through in each turn.
"""

import asyncio
import gc
import json
import sys
import time
import uuid
from collections.abc import AsyncGenerator

from deadair_pipecat import Guard, Monitor
from loguru import logger
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameDirection
from pipecat.services.llm_service import FunctionCallParams, LLMService
from pipecat.services.tts_service import TTSService
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner
from stand_ins import StandInSTTService

TURNS = 150
AGENT_FRAMES = 250
CALLER_FRAMES = 500 if "listening" in sys.argv else 0
SPEECH = b"\x10\x27" * 480


class Discard(SpanExporter):
    pass


class Model(LLMService):
    has_called = False

    async def process_frame(self, frame: frames.Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if not isinstance(frame, frames.LLMContextFrame):
            await self.push_frame(frame, direction)
            return
        await self.push_frame(frames.LLMFullResponseStartFrame())
        self.has_called = not self.has_called
        if self.has_called:
            call = frames.FunctionCallFromLLM("transfer", uuid.uuid4().hex, {}, frame.context)
            await self.run_function_calls([call])
        else:
            await self.push_frame(frames.LLMTextFrame("Shall I send another?"))
        await self.push_frame(frames.LLMFullResponseEndFrame())


class Speech(TTSService):
    async def run_tts(self, text: str, context_id: str) -> AsyncGenerator[frames.Frame, None]:
        for _ in range(AGENT_FRAMES):
            yield frames.TTSAudioRawFrame(SPEECH, self.sample_rate, 1, context_id=context_id)


class Output(BaseOutputTransport):
    async def start(self, frame: frames.StartFrame) -> None:
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def write_audio_frame(self, frame: frames.OutputAudioRawFrame) -> bool:
        return True


class Bank:
    def __init__(self, is_monitored: bool) -> None:
        self.context, self.transfers, self.has_spoken = LLMContext(), 0, asyncio.Event()
        stop = SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=0)
        options = LLMUserAggregatorParams(user_turn_strategies=UserTurnStrategies(stop=[stop]))
        user, assistant = LLMContextAggregatorPair(self.context, user_params=options)
        llm, tts = Model(), Speech(push_start_frame=True, push_stop_frames=True)
        output = Output(TransportParams(audio_out_enabled=True))
        pipeline = Pipeline([StandInSTTService(), user, llm, tts, output, assistant])
        self.worker = PipelineWorker(pipeline, enable_tracing=True)
        self.monitor = Monitor(self.worker, guard=Guard(["transfer"])) if is_monitored else None
        llm.register_function("transfer", self._transfer)
        self.worker.add_reached_downstream_filter((frames.BotStoppedSpeakingFrame,))
        self.worker.add_event_handler("on_frame_reached_downstream", self._note_spoken)

    def _note_spoken(self, *_: object) -> None:
        self.has_spoken.set()

    async def _transfer(self, params: FunctionCallParams) -> None:
        if self.monitor:
            if refusal := await self.monitor.confirm("transfer"):
                return await params.result_callback(refusal)
            self.monitor.ask("transfer")
        self.transfers += 1
        await params.result_callback("sent")

    async def take_turn(self) -> None:
        # A history that grew would slow both, and hide the difference.
        self.context.set_messages([])
        self.has_spoken.clear()
        for _ in range(CALLER_FRAMES):
            await self.worker.queue_frame(frames.InputAudioRawFrame(bytes(640), 16_000, 1))
        await self.worker.queue_frame(frames.TranscriptionFrame("yes", "", "", finalized=True))
        await self.has_spoken.wait()
        # Observers run behind the pipeline.
        await asyncio.sleep(0.01)


async def main() -> None:
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(Discard()))
    trace.set_tracer_provider(provider)
    banks = {"without": Bank(is_monitored=False), "with": Bank(is_monitored=True)}
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(*(bank.worker for bank in banks.values()))
    running = asyncio.create_task(runner.run())
    for bank in banks.values():
        await bank.take_turn()

    gc.freeze()
    times_ms: dict[str, list[float]] = {name: [] for name in banks}
    for _ in range(TURNS):
        for name, bank in banks.items():
            began_s = time.thread_time()
            await bank.take_turn()
            times_ms[name].append((time.thread_time() - began_s) * 1000)
    for bank in banks.values():
        await bank.worker.cancel()
        if bank.transfers != TURNS + 1:
            raise RuntimeError(f"the tool ran {bank.transfers} times in {TURNS + 1} turns")
    await running
    print(json.dumps(times_ms))


logger.remove()
asyncio.run(main())
