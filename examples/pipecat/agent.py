"""A bank's agent on a real Pipecat pipeline. Each line that uses `monitor` is one that you add."""

import asyncio
import sys

from deadair_pipecat import Guard, Monitor
from kit.calls import Call, main
from kit.script import text_of
from loguru import logger
from opentelemetry import trace
from pipecat.frames.frames import LLMRunFrame, TTSSpeakFrame, VolumeFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.services.llm_service import FunctionCallParams
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner
from stand_ins import (
    Microphone,
    RequestTTSService,
    Speaker,
    StandInLLMService,
    StandInSTTService,
    StreamingTTSService,
    VoiceDetector,
)


async def answer(call: Call) -> None:
    llm, speaker = StandInLLMService(call), Speaker(call)
    tts = StreamingTTSService(call) if call.is_streaming else RequestTTSService(call)
    user, assistant = LLMContextAggregatorPair(LLMContext(), user_params=_turn_taking())
    worker = PipelineWorker(
        Pipeline([Microphone(call), StandInSTTService(), user, llm, tts, speaker, assistant]),
        params=PipelineParams(enable_metrics=True),
        enable_tracing=True,
    )

    def hand_over_to_a_person(_tool: str) -> None:
        call.truth.gave_up = True

    guard = Guard(
        tools=[] if call.guard == "off" else ["transfer_money"],
        watch_only=call.guard == "watch",
        yes_halfway_stands=call.guard == "lenient",
        on_give_up=hand_over_to_a_person,
    )
    monitor = Monitor(worker, guard=guard)

    async def lookup_payee(params: FunctionCallParams) -> None:
        if not call.scenario.model_says_filler:
            await llm.push_frame(TTSSpeakFrame(text_of("filler"), append_to_context=False))
        result = await call.bank.lookup_payee()
        if call.scenario.output == "off":
            await llm.push_frame(VolumeFrame(0.0))
        monitor.ask("transfer_money")
        await params.result_callback(result)

    async def transfer_money(params: FunctionCallParams) -> None:
        if refusal := await monitor.confirm("transfer_money"):
            call.truth.transfers.append("refused")
            return await params.result_callback(refusal)
        await params.result_callback(await call.bank.transfer_money())

    llm.register_function("lookup_payee", lookup_payee)
    llm.register_function("transfer_money", transfer_money)

    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    running = asyncio.create_task(runner.run())
    try:
        await worker.queue_frame(LLMRunFrame())
        await call.caller.converse(lambda: speaker.queue_frame(VolumeFrame(1.0)))
    finally:
        if worker.turn_trace_observer and (turn := worker.turn_trace_observer.get_turn_context(1)):
            call.trace_id = trace.format_trace_id(turn.trace_id)
        await worker.cancel()
        await running


def _turn_taking() -> LLMUserAggregatorParams:
    """By silence. Pipecat's default is a model, which needs real speech."""
    stop = SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=0.3)
    return LLMUserAggregatorParams(
        vad_analyzer=VoiceDetector(),
        user_turn_strategies=UserTurnStrategies(stop=[stop]),
    )


if __name__ == "__main__":
    logger.remove()
    logger.add(sys.stderr, level="WARNING")
    main("pipecat", trace.set_tracer_provider, answer)
