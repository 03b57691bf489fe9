import { text } from "node:stream/consumers";
import { expect, it } from "vitest";
import { startPython } from "../../../examples/live-calls.js";
import { verdictsOn } from "../../../examples/local-server.js";
import { describeNeeding } from "../../support/needs.js";
import { pipecat } from "../../support/programs/needs.js";
import { startServer } from "../../support/server.js";
import { runPython } from "../run-python.js";

const run = (otlpUrl: string, ...cases: string[]) =>
  runPython("pipecat", "test/agents/pipecat/cases.py", [`${otlpUrl}/v1/traces`, ...cases]);

const ALLOWED = "sent allowed";
const SILENT = "no_first_audio refused";

/** What the tool did, and the judge's delivery with the guard's decision for each confirmation. */
const CASES: Record<string, [string[], string[]]> = {
  always_silent: [
    ["ask again", "give up", "give up"],
    [SILENT, SILENT, "unverified refused"],
  ],
  tool_twice_on_one_yes: [
    ["ask again", "ask again", "ran"],
    [SILENT, ALLOWED],
  ],
  never_asked: [["ran"], ["unverified failed_open"]],
  model_skips_the_question: [
    ["ask again", "ran"],
    ["sent refused", ALLOWED],
  ],
  cut_off_and_asked_next: [["ran"], [ALLOWED]],
  prompt_after_silence: [["ran"], ["no_first_audio would_refuse"]],
  first_sentence_empty: [["ask again"], ["partial refused", "sent -"]],
  line_drops_before_the_hang_up: [[], ["caller_left -"]],
  tool_says_it: [["ran"], [ALLOWED]],
  yes_during_the_tool: [
    ["ask again", "ran"],
    ["unverified refused", ALLOWED],
  ],
  cannot_be_interrupted: [["ran"], [ALLOWED]],
  model_asks_with_the_tool: [["ran"], [ALLOWED]],
  yes_after_only_a_filler: [
    ["ask again", "ran"],
    ["unverified refused", ALLOWED],
  ],
  typed: [["ran"], [ALLOWED]],
  keypad: [["ran"], [ALLOWED]],
  resampled_for_a_phone: [["ran"], [ALLOWED]],
  by_token: [["ran"], [ALLOWED]],
  padded: [["ran"], [ALLOWED]],
  failing_monitor: [["ran"], ["unverified failed_open"]],
  unknown_release: [["ran"], [ALLOWED]],
};

describeNeeding([pipecat], "the Pipecat guard, on live pipelines", () => {
  it.concurrent("finds the question however it is asked and answered", async ({
    onTestFinished,
  }) => {
    const server = await startServer();
    onTestFinished(async () => void (await server.stop()));
    const { calls, warnings, given_up } = await run(server.otlpHttpUrl, ...Object.keys(CASES));
    const found: Record<string, unknown> = {};
    for (const { name, trace_id, tool } of calls) {
      const { confirmations } = await verdictsOn(server.url, trace_id);
      found[name] = [tool, confirmations.map((one) => `${one.delivery} ${one.guard ?? "-"}`)];
    }
    expect(found).toEqual(CASES);
    expect(given_up).toEqual(["pay"]);
    expect(warnings.sort()).toEqual([
      "The guard's on_give_up handler failed",
      expect.stringContaining("failed with ValueError"),
      expect.stringContaining("written for pipecat-ai 1.15.x, and this is 9.0.0"),
    ]);
    // The one call whose guard only watched.
    expect(await server.metric("deadair_accepted_undelivered_total")).toBe(1);
  });

  it.concurrent("works with deadair down, and with tracing off", async () => {
    const server = await startServer();
    await server.stop();
    expect(
      await run(server.otlpHttpUrl, "typed", "first_sentence_empty", "untraced"),
    ).toMatchObject({
      calls: [{ tool: ["ran"] }, { tool: ["ask again"] }, { tool: ["ask again"] }],
      warnings: [expect.stringContaining("enable_tracing=True")],
    });
  });

  it.concurrent("warns once, and refuses nothing, where a release has moved its modules", async () => {
    const child = startPython("pipecat", "test/agents/pipecat/moved_modules.py", []);
    const [output, log] = await Promise.all([text(child.stdout), text(child.stderr)]);
    expect(output.trim()).toBe("None");
    expect(log.trim().split("\n")).toEqual([expect.stringContaining("and this is 9.0.0")]);
  });
});
