import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { deadair, scratchDir } from "../support/cli.js";
import { expectCallToMatch, expectedCalls } from "../support/expected.js";
import { describeNeeding, samplePath, samples } from "../support/needs.js";
import { auditJson } from "./run-audit.js";

const calls = (...names: string[]) => names.map((name) => samplePath(`calls/${name}.jsonl`));
const recording = (name: string) => samplePath(`recordings/northgate-dispute/${name}.json`);
const RESULTS = recording("results");
const TRACKED = [
  "correction-recognises-gym",
  "normal-date-said-numerically",
  "normal-dispute-and-block-card",
  "recovery-ambiguous-then-amount",
];
const TRACKERS = TRACKED.map((name) => recording(`trackers/${name}`));

describeNeeding([samples], "audit of the sample calls", () => {
  it.each([["hook"], ["events"], ["logs"], ["hook", "events", "logs"]].map((names) => [names]))(
    "gives the expected verdicts from the traces with %j",
    async (sources) => {
      const { code, result } = await auditJson(calls("traces", ...sources));
      const expected = expectedCalls();
      expect(expected).toHaveLength(29);
      for (const call of expected) expectCallToMatch(result, call);
      expect(result.turns).toHaveLength(expected.flatMap(({ turns }) => turns).length);
      expect(result).toMatchObject({ review_required: true, warnings: [] });
      expect(result.confirmations.flatMap(({ conflicts }) => conflicts)).toEqual([]);
      expect(code).toBe(1);
    },
  );

  it("excuses a long silence before a barge-in only with a longer --tolerance", async () => {
    const deliveryWith = async (flags: string[]) =>
      (await auditJson([...calls("traces", "hook"), ...flags])).result.confirmations.find(
        ({ conversation_id }) => conversation_id === "question-barge-in-after-long-silence",
      ).delivery;
    expect(await deliveryWith(["--tolerance", "8s"])).toBe("no_first_audio");
    expect(await deliveryWith(["--tolerance", "10s"])).toBe("interrupted");
  });

  it.each(["text", "json"])("prints nothing that a caller said, as %s", async (format) => {
    const files = calls("traces", "hook", "events", "logs");
    expect(files.map((file) => readFileSync(file, "utf8")).join()).toContain("SECRET-");
    const { stdout, stderr } = await deadair(["audit", "--format", format, ...files]);
    expect(stdout).toContain("no_first_audio");
    expect(stdout + stderr).not.toContain("SECRET-");
  });
});

describeNeeding([samples], "audit of a real recorded run", () => {
  it("finds the two silent confirmations among ten, although their tests passed", async () => {
    const { code, result } = await auditJson([RESULTS]);
    const withFinding = (name: string) =>
      result.confirmations.filter(({ finding }) => finding === name);
    expect(result.confirmations).toHaveLength(10);
    expect(withFinding("audio_recorded_in_turn")).toHaveLength(8);
    const silent = { accepted_undelivered: true, original_checks_passed: true, bot_audio_s: 0 };
    expect(withFinding("missing_audio_corroborated")).toMatchObject([
      { ...silent, case: "normal-date-said-numerically", confirmation_turn: 1 },
      { ...silent, case: "recovery-ambiguous-then-amount", confirmation_turn: 2 },
    ]);
    expect(result.unbound_events).toEqual([]);
    expect(code).toBe(1);
  });

  it("times 20 of its 25 turns, the slowest at 6,107.7 ms", async () => {
    const { turns } = (await auditJson([RESULTS])).result;
    const waits = turns.map(({ first_audio_ms }) => first_audio_ms).filter((ms) => ms !== null);
    expect([turns.length, waits.length, Math.max(...waits)]).toEqual([25, 20, 6107.7]);
  });

  it("gets the same confirmations and replies from the four trackers alone", async () => {
    const outline = ({ conversation_id, tool, resolution, tool_outcome }: any) =>
      [conversation_id, tool, resolution, tool_outcome].join();
    const inRun = (await auditJson([RESULTS])).result.confirmations;
    const { code, result } = await auditJson(TRACKERS);
    expect(result.confirmations.map(outline).sort()).toEqual(
      inRun
        .filter((row) => TRACKED.includes(row.case))
        .map(outline)
        .sort(),
    );
    expect(result.confirmations.map(({ delivery }) => delivery)).toEqual(
      Array(4).fill("unverified"),
    );
    expect(code).toBe(1);
  });

  it("agrees with its trackers, and counts each confirmation once", async () => {
    const { result } = await auditJson([...TRACKERS, RESULTS]);
    expect(result.confirmations).toHaveLength(10);
    expect(result.confirmations.filter(({ sources }) => sources.includes("events"))).toHaveLength(
      4,
    );
    expect(result.confirmations.flatMap(({ conflicts }) => conflicts)).toEqual([]);
    expect(result.unbound_events).toEqual([]);
  });

  it("shows a tracker that turns a no into a yes", async () => {
    const altered = join(scratchDir(), "tracker.json");
    writeFileSync(altered, readFileSync(TRACKERS[0], "utf8").replaceAll("declined", "succeeded"));
    const { stdout } = await deadair(["audit", RESULTS, altered]);
    expect(stdout).toContain("3 of 10 confirmations cannot be cleared");
    expect(stdout).toMatch(/Conflict +The run has a no, and the tracker has a yes\./);
  });
});
