import { describe, expect, it } from "vitest";
import { MAX_TOOLS, NAME_IDLE_MS, OVERFLOW, UNKNOWN } from "../../metrics/labels.js";
import { judge } from "../../processor/judge.js";
import { STAGES, type TurnVerdict, type Verdicts } from "../../processor/model/verdict.js";
import { CallScript, EPOCH_MS } from "../support/call.js";
import { evidenceOf, RECORDINGS } from "../support/livekit/recordings.js";
import { posted, Shelf, startMetrics } from "./harness.js";

/** One answer after 5.2 s, of which speech takes 0.2 s. */
const slowAnswer = (call = new CallScript()) =>
  call.greeting().input(5000).turn(5020, 11_010).say(10_000, 11_000);

const withTurns = (verdicts: Verdicts, change: (turn: TurnVerdict) => TurnVerdict[]) => ({
  ...verdicts,
  turns: verdicts.turns.flatMap(change),
});

function counted(...revisions: Verdicts[]) {
  const { judge: commit, value } = startMetrics();
  commit(revisions);
  const stages = (part: string) =>
    Promise.all(STAGES.map((stage) => value(`answer_stage_seconds_${part}`, { stage })));
  return { value, stages };
}

describe("the answer's stages", () => {
  it("are observed for tools, model, speech and other", async () => {
    const call = slowAnswer().work(5100, 6100, { operation: "model" }).work(6100, 9600);
    const { stages, value } = counted(call.judge());
    expect(await stages("sum")).toEqual([3.5, 1, 0.2, 0.5]);
    expect(await value("tool_seconds_count")).toBe(1);
  });

  it("have no sample for work that is not reported, nor in a turn of an earlier release", async () => {
    const verdicts = slowAnswer().judge();
    expect(await counted(verdicts).stages("sum")).toEqual([undefined, undefined, 0.2, 5]);
    const old = withTurns(verdicts, (turn) => [{ ...turn, answer_stages_ms: null }]);
    expect(await counted(old).value("answer_stage_seconds_count")).toBeUndefined();
  });

  it("add up to the waits of every LiveKit recording", async () => {
    const { commit, value } = startMetrics();
    commit(RECORDINGS.map(({ batches }) => posted(judge(evidenceOf(batches)))));
    expect(await value("answer_stage_seconds_sum", { stage: "tools" })).toBeGreaterThan(4);
    expect(await value("answer_stage_seconds_sum")).toBeCloseTo(
      (await value("answer_seconds_sum")) as number,
      1,
    );
    expect(await value("answer_stage_seconds_count", { stage: "other" })).toBe(
      await value("answer_seconds_count"),
    );
  });

  it("are the server's alone, as are the tools", async () => {
    const both = withTurns(slowAnswer().work(6000, 9000).judge(), (turn) => [
      turn,
      { ...turn, id: `${turn.id}.caller`, vantage: "caller" },
    ]);
    const { stages, value } = counted(both);
    expect(await stages("count")).toEqual([1, 1, 1, 1]);
    expect(await value("tool_seconds_count")).toBe(1);
  });
});

describe("a tool's run", () => {
  it("is observed once when its span is late, and the stages still add up", async () => {
    const call = slowAnswer();
    const { stages, value } = counted(
      call.judge(),
      call.work(6000, 9000).judge(),
      call.work(5100, 5600, { name: "look_up" }).judge(),
      call.work(9000, 9500, { operation: "model" }).judge(),
    );
    expect(await value("tool_seconds_sum", { tool: "file_dispute" })).toBe(3);
    expect(await value("tool_seconds_sum", { tool: "look_up" })).toBe(0.5);
    expect(await stages("sum")).toEqual([undefined, undefined, 0.2, 5]);
  });

  it("is told from its twin, which ran at the same time", async () => {
    const call = slowAnswer();
    const { value } = counted(call.work(6000, 9000).judge(), call.work(6000, 9000).judge());
    expect(await value("tool_seconds_count")).toBe(2);
  });

  it("is not observed again when a revision moves it to another turn", async () => {
    const verdicts = slowAnswer().work(6000, 9000).judge();
    const moved = withTurns(verdicts, (turn) => [
      { ...turn, tools: [] },
      { ...turn, id: `${turn.id}.next` },
    ]);
    expect(await counted(verdicts, moved).value("tool_seconds_count")).toBe(1);
  });

  it("has a label of its own up to a limit, which outlasts a restart until a name falls idle", async () => {
    const clock = { nowMs: EPOCH_MS };
    const shelf = new Shelf();
    const start = () => startMetrics({ now: () => clock.nowMs }, shelf);
    const run = (name: string | null, agent = "bank") =>
      posted(slowAnswer(new CallScript({ agent })).work(6000, 9000, { name }).judge());
    start().commit(Array.from({ length: MAX_TOOLS + 5 }, (_, n) => run(`tool-${n}`)));

    const { commit, value } = start();
    const runs = (tool: string, agent = "bank") => value("tool_seconds_count", { agent, tool });
    commit([run("new"), run("new", "shop"), run(null)]);
    expect([await runs(OVERFLOW), await runs(UNKNOWN)]).toEqual([6, 1]);
    expect([await runs("new"), await runs("new", "shop")]).toEqual([undefined, 1]);
    clock.nowMs += NAME_IDLE_MS + 1;
    commit([run("new")]);
    expect(await runs("new")).toBe(1);
  });
});
