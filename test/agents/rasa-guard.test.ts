import { execFile } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { HOOK_FILE } from "../../collector/sources/rasa/names.js";
import { PATIENT } from "../store/support.js";
import { scratchDir } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { PYTHON_DIR } from "../support/programs/agent.js";
import { programPath } from "../support/programs/index.js";
import { python } from "../support/programs/needs.js";
import { startServer } from "../support/server.js";

const HOOK = fileURLToPath(new URL(`../../agents/${HOOK_FILE}`, import.meta.url));
const RUNNER = fileURLToPath(new URL("./run_rasa_guard.py", import.meta.url));

const LENIENT = { yes_halfway_stands: true };
const ALLOWED = "sent allowed succeeded";
const refusedOnce = (fault: string, delivery: string, settings = {}): Case => [
  settings,
  [fault, "whole"],
  ["ask again", "ran"],
  [`${delivery} refused not_run`, ALLOWED],
];

/** The guard's settings, each asking's speech, what the tool did, and the verdict on each yes. */
type Case = [object, string[], string[], string[]];

const CASES: Case[] = [
  [{}, ["whole"], ["ran"], [ALLOWED]],
  refusedOnce("empty", "no_first_audio"),
  refusedOnce("too_few", "no_first_audio"),
  refusedOnce("fallback", "no_first_audio"),
  refusedOnce("not_sent", "zero_playback"),
  refusedOnce("short", "partial", LENIENT),
  refusedOnce("fails", "partial", LENIENT),
  refusedOnce("cut_at_once", "interrupted", LENIENT),
  refusedOnce("cut", "interrupted"),
  refusedOnce("talked_over", "interrupted"),
  [LENIENT, ["cut"], ["ran"], ["interrupted allowed succeeded"]],
  [LENIENT, ["talked_over"], ["ran"], ["interrupted allowed succeeded"]],
  [{}, ["no_spans"], ["ran"], ["unverified failed_open succeeded"]],
  [{ watch_only: true }, ["empty"], ["ran"], ["no_first_audio would_refuse succeeded page"]],
  [{ tools: ["close_card"] }, ["empty"], ["ran"], ["no_first_audio - succeeded page"]],
  [
    {},
    ["empty", "empty"],
    ["ask again", "gave up on file_dispute", "stop asking"],
    ["no_first_audio refused not_run", "no_first_audio refused not_run"],
  ],
];

describeNeeding([python], "the Rasa guard, under the stand-in for Mantle", () => {
  it("refuses a yes just where the judge finds the question undelivered", async () => {
    const server = await startServer(["--confirm-tool", "file_dispute"]);
    onTestFinished(async () => void (await server.stop()));
    const project = scratchDir();
    cpSync(HOOK, join(project, "hooks", HOOK_FILE));
    const running = promisify(execFile)(
      programPath("python"),
      ["-B", RUNNER, project, new URL(server.otlpGrpcUrl).host],
      { env: { ...process.env, PYTHONPATH: PYTHON_DIR } },
    );
    running.child.stdin?.end(
      JSON.stringify(CASES.map(([settings, questions]) => ({ settings, questions }))),
    );
    const played: any[] = JSON.parse((await running).stdout);
    expect(played.map(({ happened }) => happened)).toEqual(CASES.map((one) => one[2]));

    const verdictsOn = async ({ conversation }: any) =>
      (await server.json(`/api/calls/${conversation}`)).confirmations?.map(
        (one: any) =>
          `${one.delivery} ${one.guard ?? "-"} ${one.tool_outcome}${one.accepted_undelivered ? " page" : ""}`,
      );
    await expect
      .poll(() => Promise.all(played.map(verdictsOn)), PATIENT)
      .toEqual(CASES.map((one) => one[3]));
    expect(await server.metric("deadair_accepted_undelivered_total")).toBe(2);
  });
});
