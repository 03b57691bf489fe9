"""Makes calls that the example's scenarios do not. Takes an endpoint and case names."""

import asyncio
import json
import logging
import sys
from unittest.mock import patch

import deadair_pipecat
from loguru import logger
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pipecat.frames import frames
from pipecat.services.tts_service import TextAggregationMode
from rig import Rig

ASK, PAY = ["look_up"], ["pay"]
TEXTS = {None: "ran", deadair_pipecat.ASK_AGAIN: "ask again", deadair_pipecat.GIVE_UP: "give up"}

given_up = []
warnings = []


async def ask_and_pay(rig, question="Pay?"):
    async with rig:
        await rig.say(ASK, question)
        await rig.say(PAY, "Done.")
    return rig


async def always_silent():
    async def hand_over(tool):
        given_up.append(tool)
        raise RuntimeError("nobody is there")

    async with Rig(on_give_up=hand_over) as rig:
        await rig.say(ASK, "Zeros?")
        await rig.say(PAY, "Click?")
        await rig.say(PAY, "Sorry.")
        await rig.say(PAY, "Sorry.")
    return rig


async def tool_twice_on_one_yes():
    async with Rig() as rig:
        await rig.say(ASK, "Zeros?")
        await rig.say(PAY + PAY, "Pay?")
        await rig.say(PAY, "Done.")
    return rig


async def never_asked():
    async with Rig() as rig:
        await rig.say(PAY, "Done.")
    return rig


async def model_skips_the_question():
    async with Rig() as rig:
        await rig.say(ASK, PAY, "Pay?")
        await rig.say(PAY, "Done.")
    return rig


async def cut_off_and_asked_next():
    async with Rig() as rig:
        await rig.say(ASK, asyncio.Event(), until=lambda: rig.llm.is_waiting)
        await rig.say("Pay?")
        await rig.say(PAY, "Done.")
    return rig


async def prompt_after_silence():
    async with Rig(watch_only=True) as rig:
        await rig.say(ASK, "Zeros?")
        await asyncio.sleep(2)
        await rig.send([frames.TTSSpeakFrame("Are you there?")])
        await rig.say(PAY, "Done.")
    return rig


async def tool_says_it():
    async def look_up(params):
        rig.monitor.ask("pay")
        await rig.llm.push_frame(frames.TTSSpeakFrame("Pay?"))
        silently = frames.FunctionCallResultProperties(run_llm=False)
        await params.result_callback("asked", properties=silently)

    async with Rig() as rig:
        rig.llm.register_function("look_up", look_up)
        await rig.say(ASK)
        await rig.say(PAY, "Done.")
    return rig


async def yes_during_the_tool():
    async def look_up(params):
        rig.monitor.ask("pay")
        await rig.llm.push_frame(frames.TTSSpeakFrame("One moment."))
        await asyncio.Event().wait()

    async with Rig() as rig:
        rig.llm.register_function("look_up", look_up)
        await rig.say(ASK)
        await asyncio.sleep(0.2)
        await rig.say(PAY, "Pay?")
        await rig.say(PAY, "Done.")
    return rig


async def cannot_be_interrupted():
    async def look_up(params):
        rig.monitor.ask("pay")
        question = frames.TTSSpeakFrame("Long?")
        question.interruptible = False
        await rig.llm.push_frame(question)
        silently = frames.FunctionCallResultProperties(run_llm=False)
        await params.result_callback("asked", properties=silently)

    async with Rig(yes_halfway_stands=True) as rig:
        rig.llm.register_function("look_up", look_up)
        rig.line.is_paced, chunks = True, rig.line.chunks
        await rig.say(ASK, until=lambda: rig.line.chunks > chunks + 10)
        await rig.say(PAY, "Done.", until=lambda: rig.line.stops == 3)
    return rig


async def model_asks_with_the_tool():
    async def look_up(params):
        await asyncio.sleep(0.3)
        rig.monitor.ask("pay")
        silently = frames.FunctionCallResultProperties(run_llm=False)
        await params.result_callback("asked", properties=silently)
        asked.set()

    asked = asyncio.Event()
    async with Rig() as rig:
        rig.llm.register_function("look_up", look_up)
        await rig.say(("Pay?", ASK))
        await asked.wait()
        await rig.say(PAY, "Done.")
    return rig


async def yes_after_only_a_filler():
    async def look_up(params):
        while rig.line.stops < 2:
            await asyncio.sleep(0.1)
        await asyncio.sleep(0.1)
        rig.monitor.ask("pay")
        await params.result_callback("found")

    async with Rig() as rig:
        rig.llm.register_function("look_up", look_up)
        await rig.say(("One moment.", ASK), asyncio.Event(), until=lambda: rig.llm.is_waiting)
        await rig.say(PAY, "Pay?")
        await rig.say(PAY, "Done.")
    return rig


async def typed():
    async with Rig() as rig:
        await rig.type(ASK, "Pay?")
        await rig.type(PAY, "Done.")
    return rig


async def keypad():
    async with Rig() as rig:
        await rig.say(ASK, "Pay?")
        await rig.press(PAY, "Done.")
    return rig


async def line_drops_before_the_hang_up():
    async with Rig() as rig:
        rig.line.is_paced, chunks = True, rig.line.chunks
        await rig.say(ASK, "Long?", until=lambda: rig.line.chunks > chunks + 3)
        rig.line.is_up = False
        await rig.send([])
    return rig


async def failing_monitor():
    async with Rig() as rig:
        broken = frames.VADUserStartedSpeakingFrame(start_secs=float("nan"))
        await rig.llm.push_frame(broken)
        await rig.say(ASK, "Zeros?")
        await rig.say(PAY, "Done.")
    return rig


async def unknown_release():
    with patch("importlib.metadata.version", return_value="9.0.0"):
        first, _second = Rig(), Rig()
    return await ask_and_pay(first)


BY_TOKEN = {"text_aggregation_mode": TextAggregationMode.TOKEN}
CASES = {
    **{
        case.__name__: case
        for case in [
            always_silent,
            tool_twice_on_one_yes,
            never_asked,
            model_skips_the_question,
            cut_off_and_asked_next,
            prompt_after_silence,
            tool_says_it,
            yes_during_the_tool,
            cannot_be_interrupted,
            model_asks_with_the_tool,
            yes_after_only_a_filler,
            typed,
            keypad,
            line_drops_before_the_hang_up,
            failing_monitor,
            unknown_release,
        ]
    },
    "first_sentence_empty": lambda: ask_and_pay(Rig(), "Empty words here. Shall I pay?"),
    "resampled_for_a_phone": lambda: ask_and_pay(Rig(line_rate=8000), "Long one. Shall I pay?"),
    "by_token": lambda: ask_and_pay(Rig(tts=BY_TOKEN), "Shall I pay?"),
    "padded": lambda: ask_and_pay(Rig(tts={"push_silence_after_stop": True})),
    "untraced": lambda: ask_and_pay(Rig(tracing=False), "Zeros?"),
}


async def main(names):
    rigs = await asyncio.gather(*(CASES[name]() for name in names))
    return [
        {"name": name, "trace_id": rig.trace_id, "tool": [TEXTS[text] for text in rig.refusals]}
        for name, rig in zip(names, rigs, strict=True)
    ]


class Keeper(logging.Handler):
    def emit(self, record):
        warnings.append(record.getMessage())


logger.remove()
logging.getLogger("deadair_pipecat").addHandler(Keeper())
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(sys.argv[1], timeout=5)))
trace.set_tracer_provider(provider)
calls = asyncio.run(main(sys.argv[2:]))
provider.shutdown()
print(json.dumps({"calls": calls, "given_up": given_up, "warnings": warnings}))
