import { expect, it } from "vitest";
import { verdictsOn } from "../../../examples/local-server.js";
import { describeNeeding } from "../../support/needs.js";
import { livekit } from "../../support/programs/needs.js";
import { startServer } from "../../support/server.js";
import { runPython } from "../run-python.js";

const run = (endpoint: string, ...cases: string[]) =>
  runPython("livekit", "test/agents/livekit/run_guard.py", [endpoint, ...cases]);

const ALLOWED = "sent allowed";
const SILENT = "no_first_audio refused";
const GAVE_UP = ["ask again", "gave up on transfer_money", "stop asking"];

/** What the tool did, and the judge's delivery with the guard's decision for each confirmation. */
const CASES: Record<string, [string[], string[]]> = {
  never_asked: [["ran"], ["unverified failed_open"]],
  not_measured: [["ran"], ["sent failed_open"]],
  asks_before_filler: [["ran"], [ALLOWED]],
  silent_after_filler: [
    ["ask again", "ran"],
    [SILENT, ALLOWED],
  ],
  tool_says_it: [["ran"], [ALLOWED]],
  tool_says_nothing: [
    ["ask again", "ran"],
    [SILENT, ALLOWED],
  ],
  hint_after_silence: [
    ["ask again", "ran"],
    ["sent refused", ALLOWED],
  ],
  app_says_it: [["ran"], [ALLOWED]],
  next_agent_says_it: [["ran"], [ALLOWED]],
  prompt_after_silence: [["ask again"], [SILENT, "sent -"]],
  speaks_with_tool: [["ran"], [ALLOWED]],
  yes_during_tool: [
    ["ask again", "ran"],
    ["unverified refused", ALLOWED],
  ],
  remark_during_tool: [["ran"], ["unverified allowed"]],
  two_runs_on_one_yes: [
    ["ask again", "ask again", "ran"],
    [SILENT, ALLOWED],
  ],
  // The second yes came before anything was said, so the apology is taken for its question.
  model_insists: [GAVE_UP, [SILENT, "sent refused"]],
  never_sounds: [
    [...GAVE_UP, "stop asking"],
    [SILENT, SILENT, "unverified refused"],
  ],
};

describeNeeding([livekit], "the LiveKit guard, on live sessions", () => {
  it.concurrent("finds the question however the app asks it, and pages for none", async ({
    onTestFinished,
  }) => {
    const server = await startServer();
    onTestFinished(async () => void (await server.stop()));
    const { calls, warnings } = await run(`${server.otlpHttpUrl}/v1/traces`, ...Object.keys(CASES));
    const found: Record<string, unknown> = {};
    const reasons: string[] = [];
    for (const { name, trace_id, happened } of calls) {
      const { confirmations } = await verdictsOn(server.url, trace_id);
      reasons.push(...confirmations.map(({ reason }) => `${name}: ${reason}`));
      found[name] = [happened, confirmations.map((one) => `${one.delivery} ${one.guard ?? "-"}`)];
    }
    expect(found, reasons.join("\n")).toEqual(CASES);
    expect(warnings).toEqual(["The guard's on_give_up handler failed"]);
    expect(await server.metric("deadair_accepted_undelivered_total")).toBe(0);
  });

  it.concurrent.each(["deadair down", "tracing off"])("works with %s", async (trouble) => {
    let endpoint = "none";
    if (trouble === "deadair down") {
      const server = await startServer();
      await server.stop();
      endpoint = `${server.otlpHttpUrl}/v1/traces`;
    }
    expect(await run(endpoint, "healthy", "silent")).toMatchObject({
      calls: [{ happened: ["ran"] }, { happened: ["ask again", "ran"] }],
      warnings: [],
    });
  });

  it.concurrent("warns once of a version that it does not know, and lets the call go on", async () => {
    expect(await run("none", "another_livekit")).toMatchObject({
      calls: [{ happened: ["ran"] }],
      warnings: [expect.stringContaining("written for livekit-agents 1.8.x, and this is 2.0.0")],
    });
  });
});
