import fc from "fast-check";
import { expect, it } from "vitest";
import { judge } from "../../processor/judge.js";
import { findingsOf } from "../../processor/model/finding.js";
import { IDLE_MS } from "../../server/open-conversations.js";
import { arrivingCalls } from "../support/random-call.js";
import { GRACE_MS, startRig } from "./rig.js";

it("ends with audit's verdicts, in any order and batching, with restarts, on calls of many blocks", async () => {
  const ordered = arrivingCalls.chain((evidence) =>
    fc.oneof(fc.constant(evidence), fc.shuffledSubarray(evidence, { minLength: evidence.length })),
  );
  const steps = fc.array(
    fc.record({
      size: fc.integer({ min: 1, max: 60 }),
      waitMs: fc.constantFrom(0, 1000, GRACE_MS - 1, GRACE_MS, GRACE_MS, IDLE_MS + GRACE_MS),
      isResent: fc.boolean(),
      restarts: fc.nat(5).map((value) => value === 0),
    }),
    { minLength: 5, maxLength: 11 },
  );
  const property = fc.asyncProperty(ordered, steps, async (evidence, plan) => {
    let rig = await startRig();
    for (let sent = 0, step = 0; sent < evidence.length; step++) {
      const { size, waitMs, isResent, restarts } = plan[step % plan.length];
      await rig.accept(evidence.slice(isResent ? Math.max(sent - 3, 0) : sent, sent + size));
      sent += size;
      await rig.after(waitMs);
      if (restarts) rig = await rig.restart(500);
    }
    await rig.after(GRACE_MS);
    await rig.after(IDLE_MS + GRACE_MS);

    const audited = judge(evidence);
    expect(await rig.verdicts()).toEqual(audited);
    const ids = (findings: readonly { id: string }[]) => findings.map(({ id }) => id).sort();
    expect(ids(await rig.store.findingsOf("c1"))).toEqual(
      ids(findingsOf(audited, () => undefined)),
    );
    expect([
      await rig.net("deadair_confirmations_total"),
      await rig.store.openConversations(0),
      rig.errors,
    ]).toEqual([audited.confirmations.length, [], []]);
    await rig.close();
  });
  await fc.assert(property, {
    seed: 14,
    numRuns: Number(process.env.RUNS ?? 40),
    endOnFailure: true,
  });
});
