import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { DEFAULT_GRACE_MS } from "../../config/defaults.js";
import { judge } from "../../processor/judge.js";
import { IDLE_MS } from "../../server/open-conversations.js";
import { auditJson } from "../audit/run-audit.js";
import { PATIENT } from "../store/support.js";
import { CallScript, EPOCH_MS } from "../support/call.js";
import { scratchDir } from "../support/cli.js";
import { batchesOf } from "../support/confirming-call.js";
import {
  CONFIRM,
  evidenceOf,
  liveKitSamples,
  RECORDINGS,
  SPOKEN_WORDS,
} from "../support/livekit/recordings.js";
import { describeNeeding, sampleLines, samplePath } from "../support/needs.js";
import { startServer } from "../support/server.js";
import { GRACE_MS, startRig } from "./rig.js";

it("counts each wait and each yes of the recorded calls once, batch by batch, across restarts", async () => {
  let rig = await startRig(CONFIRM);
  const steps = Math.max(...RECORDINGS.map(({ batches }) => batches.length));
  for (let step = 0; step < steps; step++) {
    await rig.accept(
      evidenceOf(RECORDINGS.flatMap(({ batches }) => batches.slice(step, step + 1))),
    );
    await rig.after(GRACE_MS);
    if (step % 3 === 2) rig = await rig.restart(500);
  }
  await rig.after(GRACE_MS);

  const audited = RECORDINGS.map(({ batches }) => judge(evidenceOf(batches), CONFIRM));
  for (const verdicts of audited)
    expect(await rig.verdicts(verdicts.calls[0].conversation_id)).toEqual(verdicts);
  const answersMs = audited.flatMap(({ turns }) =>
    turns.flatMap(({ answer_ms }) => answer_ms ?? []),
  );
  const accepted = audited.flatMap(({ confirmations }) =>
    confirmations.filter((one) => one.accepted_undelivered),
  );
  expect([
    await rig.metric("deadair_answer_seconds_count"),
    await rig.metric("deadair_answer_seconds_sum"),
    await rig.metric("deadair_accepted_undelivered_total"),
    await rig.metric("deadair_open_conversations"),
  ]).toEqual([
    answersMs.length,
    expect.closeTo(answersMs.reduce((sum, ms) => sum + ms) / 1000, 3),
    accepted.length,
    0,
  ]);
});

it.each([250, 5000])(
  "pages for no other yes of the recorded calls with the default grace, in batches of %i ms",
  async (batchMs) => {
    for (const { batches } of RECORDINGS) {
      const evidence = evidenceOf(batches);
      const timed = batchesOf(evidence, batchMs).sort((left, right) => left.atMs - right.atMs);
      const clock = { nowMs: timed[0].atMs };
      const rig = await startRig({ ...CONFIRM, clock, graceMs: DEFAULT_GRACE_MS });
      for (const { pieces, atMs } of timed) {
        await rig.after(atMs - clock.nowMs);
        await rig.accept(pieces);
      }
      await rig.after(IDLE_MS + GRACE_MS);
      const { calls, confirmations } = judge(evidence, CONFIRM);
      expect(await rig.metric("deadair_accepted_undelivered_total"), calls[0].conversation_id).toBe(
        confirmations.filter((one) => one.accepted_undelivered).length,
      );
      await rig.close();
    }
  },
);

it.each([
  [
    "its first two batches swapped",
    (batches) => [...batches.slice(0, 2).reverse(), ...batches.slice(2)],
  ],
  ["its batches in reverse", (batches) => batches.toReversed()],
])("counts each wait and each yes of a call once, with %s", async (_, reorder) => {
  const counted = [];
  const audited = [];
  for (const { scenario, batches } of RECORDINGS) {
    // Without their earlier spans these have another wait or a page, which no counter can take back.
    if (/^(two_breaths|tool_dialogue_(fails|barge))$/.test(scenario)) continue;
    const rig = await startRig(CONFIRM);
    for (const batch of reorder(batches)) {
      await rig.accept(evidenceOf([batch]));
      await rig.after(GRACE_MS);
    }
    await rig.after(IDLE_MS + GRACE_MS);
    const { turns, confirmations } = judge(evidenceOf(batches), CONFIRM);
    audited.push(
      [
        scenario,
        turns.filter((turn) => turn.first_audio_ms !== null).length,
        confirmations.filter((one) => one.accepted_undelivered).length,
      ].join(" "),
    );
    counted.push(
      [
        scenario,
        (await rig.metric("deadair_first_audio_seconds_count")) ?? 0,
        (await rig.metric("deadair_accepted_undelivered_total")) ?? 0,
      ].join(" "),
    );
    await rig.close();
  }
  expect(counted).toEqual(audited);
});

it("makes no call of a trace that has only work, until its voice spans come", async () => {
  const rig = await startRig();
  const call = new CallScript();
  call.add({
    ...call.piece("work", 300),
    endMs: EPOCH_MS + 400,
    parentId: null,
    operation: "tool",
    name: "look_up",
    outcome: "succeeded",
  });
  await rig.accept(call.evidence);
  await rig.after(GRACE_MS);
  await rig.after(IDLE_MS + GRACE_MS);
  expect([
    await rig.verdicts(),
    await rig.store.coverage(),
    await rig.store.openConversations(0),
  ]).toEqual([judge([]), [], []]);
  await rig.accept(call.greeting().root(3000).evidence.slice(1));
  await rig.after(GRACE_MS);
  expect((await rig.verdicts()).turns).toMatchObject([{ tools: [{ name: "look_up" }] }]);
});

describeNeeding([liveKitSamples], "serve, on LiveKit's sample calls", () => {
  it("gives audit's verdicts, pages for seven, and keeps none of the words", async () => {
    const flags = ["--confirm-tool", "transfer_money"];
    const dataDir = scratchDir();
    const server = await startServer([...flags, "--data", dataDir]);
    onTestFinished(() => void server.stop());
    const batches = sampleLines("frameworks/livekit/traces.jsonl");
    expect(batches.join()).toMatch(SPOKEN_WORDS);
    for (const batch of batches) expect((await server.send(batch)).status).toBe(200);

    const { result } = await auditJson([samplePath("frameworks/livekit/traces.jsonl"), ...flags]);
    for (const { trace_id } of result.calls) {
      const own = (rows: any[]) => rows.filter((row) => row.trace_id === trace_id);
      await expect
        .poll(() => server.json(`/api/calls/${trace_id}`), PATIENT)
        .toMatchObject({
          calls: own(result.calls),
          turns: own(result.turns),
          confirmations: own(result.confirmations),
        });
    }
    expect(await server.metric("deadair_accepted_undelivered_total")).toBe(7);
    expect(await server.metric("deadair_accepted_undelivered_open")).toBe(7);
    await server.stop();
    const stored = readdirSync(dataDir).map((name) => readFileSync(join(dataDir, name), "latin1"));
    expect(stored.join() + server.output()).not.toMatch(SPOKEN_WORDS);
  });
});
