import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import * as joining from "../../processor/join/index.js";
import { judge } from "../../processor/judge.js";
import { STORE_FILE } from "../../store/sqlite/folder.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";
import { deadair, scratchDir } from "../support/cli.js";
import { GRACE_MS, startRig } from "./rig.js";

vi.mock("../../processor/join/index.js", { spy: true });

const ACCEPTED = "deadair_accepted_undelivered_total";
const SET_ASIDE = "deadair_set_aside_calls";
const silentCall = (origin = {}, startMs = EPOCH_MS) =>
  confirmedCall({ sent: 0 }, new CallScript(origin, startMs));

async function breakJudgeOn(broken: CallScript) {
  const real = await vi.importActual<typeof joining>("../../processor/join/index.js");
  vi.mocked(joining.join).mockImplementation((block) => {
    if (block.call.origin.traceId === broken.origin.traceId) throw new Error("a bug");
    return real.join(block);
  });
}

/** A server whose judge throws on one call, which has a yes to a silent question. */
async function withBrokenJudge() {
  const rig = await startRig();
  const broken = silentCall().root(14_000);
  await breakJudgeOn(broken);
  const others = [silentCall({}, EPOCH_MS + 60_000), silentCall({ conversationId: "c2" })];
  await rig.accept(broken.evidence.slice(0, 5));
  await rig.after(GRACE_MS);
  await rig.accept([
    ...broken.evidence.slice(5),
    ...others.flatMap((other) => other.root(14_000).evidence),
  ]);
  await rig.after(GRACE_MS);
  return { rig, broken };
}

describe("a call that breaks the judge", () => {
  it("is set aside with all its evidence, and stops no other, even of its conversation", async () => {
    const { rig, broken } = await withBrokenJudge();
    expect([await rig.metric(ACCEPTED), await rig.metric(SET_ASIDE), rig.errors[0]]).toEqual([
      2,
      1,
      "set a call aside",
    ]);
    expect(await rig.metric("deadair_calls_set_aside_total", { cause: "judge_error" })).toBe(1);
    const { revisions } = await rig.store.revisions("c1", broken.origin.traceId as string);
    expect(revisions.flatMap(({ evidence }) => evidence)).toEqual(broken.evidence);
  });

  it("pages once `deadair rejudge` has judged it, and only once", async () => {
    const { rig: before, broken } = await withBrokenJudge();
    await before.close();
    const rejudge = (...args: string[]) => deadair(["rejudge", "--data", before.dataDir, ...args]);
    expect(await rejudge("--set-aside")).toMatchObject({
      code: 0,
      stdout: "Calls judged again: 1\n  revised: 1\n  set aside: 0\n",
    });
    expect((await rejudge()).stdout).toBe("Calls judged again: 3\n  revised: 0\n  set aside: 0\n");
    expect((await rejudge(broken.origin.traceId as string, "c2")).stdout).toMatch(/again: 2\n/);

    const rig = await startRig({ dataDir: before.dataDir });
    expect([await rig.metric(ACCEPTED), await rig.metric(SET_ASIDE)]).toEqual([3, 0]);
    expect((await rig.verdicts()).confirmations).toMatchObject([
      { accepted_undelivered: true },
      { accepted_undelivered: true },
    ]);
  });
});

it("rejudges a call with the yes that came from events while it was set aside", async () => {
  const before = await startRig();
  const EVENTS = { source: "events" } as const;
  const broken = new CallScript()
    .greeting()
    .input(5000)
    .turn(5020, 7010)
    .say(6000, 7000, { sent: 0 })
    .input(11_000)
    .turn(11_020, 13_000)
    .say(12_000, 12_990)
    .ask(5990, EVENTS)
    .reply(11_500, EVENTS)
    .root(14_000);
  const audited = judge(broken.evidence);
  await breakJudgeOn(broken);
  await before.accept(broken.evidence);
  await before.after(2 * GRACE_MS);
  expect(await before.metric(SET_ASIDE)).toBe(1);
  await before.close();
  await deadair(["rejudge", "--set-aside", "--data", before.dataDir]);
  const rig = await startRig({ dataDir: before.dataDir });
  expect([await rig.metric(ACCEPTED), await rig.verdicts()]).toEqual([1, audited]);
});

it("sets aside a call with a revision that cannot be decoded, keeps its bytes, and goes on", async () => {
  const first = await startRig();
  const damaged = silentCall();
  await first.accept(damaged.evidence);
  await first.after(GRACE_MS);
  await first.close();
  const file = () => new Sqlite(join(first.dataDir, STORE_FILE));
  file().exec("UPDATE revisions SET body = x'02ffff'").close();

  let rig = await startRig({ dataDir: first.dataDir, clock: first.clock });
  const again = silentCall({}, EPOCH_MS + 60_000).root(14_000);
  await rig.accept([...damaged.root(14_000).evidence.slice(-1), ...again.evidence]);
  await rig.after(GRACE_MS);
  expect(await rig.metric("deadair_calls_set_aside_total", { cause: "unreadable" })).toBe(1);
  expect(await rig.verdicts()).toEqual(judge(again.evidence));

  rig = await rig.restart(1000);
  await rig.accept(silentCall({}, EPOCH_MS + 120_000).root(14_000).evidence);
  await rig.after(GRACE_MS);
  expect([await rig.metric(ACCEPTED), await rig.metric(SET_ASIDE), rig.errors]).toEqual([3, 1, []]);
  await rig.close();
  expect(await deadair(["rejudge", "--set-aside", "--data", rig.dataDir])).toMatchObject({
    code: 1,
  });
  expect(file().prepare("SELECT hex(body) FROM revisions ORDER BY id").pluck().get()).toBe(
    "02FFFF",
  );
});

it("keeps a turn's grace when another call of its conversation breaks", async () => {
  const rig = await startRig();
  const waiting = silentCall();
  const broken = new CallScript({}, EPOCH_MS + 60_000).greeting();
  await rig.accept(waiting.evidence.slice(0, 3));
  await rig.after(2000);
  await rig.accept(broken.evidence);
  await rig.after(2000);
  await rig.accept(waiting.evidence.slice(3));
  await rig.after(GRACE_MS - 4000);
  await breakJudgeOn(broken);
  await rig.accept(broken.bargeIn(500).evidence.slice(-1));
  await rig.after(2000);
  expect([rig.errors, await rig.metric(ACCEPTED)]).toEqual([["set a call aside"], 0]);
  await rig.after(2000);
  expect(await rig.metric(ACCEPTED)).toBe(1);
});

describe("deadair rejudge", () => {
  it("leaves alone a call whose turn is still within its grace", async () => {
    const before = await startRig();
    const { evidence } = silentCall();
    await before.accept(evidence.slice(0, 3));
    await before.after(GRACE_MS - 1000);
    await before.accept(evidence.slice(3));
    await before.after(1000);
    await before.close();
    expect((await deadair(["rejudge", "--data", before.dataDir])).stdout).toMatch(
      /still open.*: 1/,
    );
    const rig = await startRig({ dataDir: before.dataDir, clock: before.clock });
    expect(await rig.store.findingsOf("c1")).toEqual([]);
    await rig.after(GRACE_MS);
    expect(await rig.metric(ACCEPTED)).toBe(1);
  });

  it("mends a damaged finding and a missing summary, and keeps the finding's review", async () => {
    const before = await startRig();
    await before.accept(
      [{}, { conversationId: "c2" }].flatMap((origin) => silentCall(origin).root(14_000).evidence),
    );
    await before.after(GRACE_MS);
    await before.close();
    const file = new Sqlite(join(before.dataDir, STORE_FILE));
    onTestFinished(() => void file.close());
    file.exec("UPDATE findings SET reviewed_at_ms = 5");
    const all = (sql: string) => file.prepare(sql).raw().all();
    const rows = () => [
      all("SELECT id, judged_at_ms, reviewed_at_ms, body FROM findings"),
      all("SELECT changed_commit FROM findings WHERE id = 2"),
      all("SELECT call, body FROM summaries ORDER BY call"),
    ];
    const whole = rows();
    file.exec("UPDATE findings SET body = x'02ff' WHERE id = 1; DELETE FROM summaries");
    expect((await deadair(["rejudge", "--data", before.dataDir])).stdout).toMatch(/revised: 0/);
    expect(rows()).toEqual(whole);
    expect(whole.map(({ length }) => length)).toEqual([2, 1, 2]);
  });

  it("applies another tolerance, and retracts what it excuses", async () => {
    const before = await startRig();
    const call = new CallScript()
      .input(100)
      .turn(120, 9000)
      .say(1000, 8990, { sent: 0 })
      .bargeIn(6000)
      .root(9500);
    await before.accept(call.evidence);
    await before.after(GRACE_MS);
    expect(await before.store.findingsOf("c1")).toHaveLength(1);
    await before.close();
    await deadair(["rejudge", "--data", before.dataDir, "--tolerance", "6s"]);
    const rig = await startRig({ dataDir: before.dataDir });
    expect([await rig.verdicts(), await rig.store.findingsOf("c1")]).toEqual([
      call.judge({ toleranceMs: 6000 }),
      [],
    ]);
  });

  it("refuses to go without the confirmed tools that the calls were judged with", async () => {
    const rig = await startRig({ confirmTools: ["pay"] });
    const call = new CallScript().greeting();
    const work = {
      ...call.piece("work", 100),
      endMs: EPOCH_MS + 200,
      parentId: null,
      operation: "tool",
      name: "pay",
      outcome: "succeeded",
    } as const;
    await rig.accept([...call.evidence, work]);
    await rig.after(GRACE_MS);
    await rig.close();
    expect(await deadair(["rejudge", "--data", rig.dataDir])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--confirm-tool"),
    });
  });

  it("names a folder that is missing or in use, and an id that is unknown", async () => {
    const rig = await startRig();
    const refusal = async (...args: string[]) => (await deadair(["rejudge", ...args])).stderr;
    expect(await refusal("--data", join(scratchDir(), "absent"))).toMatch(/no folder/);
    expect(await refusal("--data", rig.dataDir)).toMatch(/in use|another/i);
    await rig.close();
    expect(await refusal("--data", rig.dataDir, "nobody")).toMatch(
      /No stored call has the id nobody/,
    );
  });
});
