import { expect, it } from "vitest";
import { DEFAULT_GRACE_MS } from "../../config/defaults.js";
import { judge } from "../../processor/judge.js";
import { IDLE_MS } from "../../server/open-conversations.js";
import {
  AUDIBLE_PLOTS,
  batchesOf,
  confirmingCall,
  redated,
  SILENT_PLOTS,
  streamOf,
} from "../support/confirming-call.js";
import { GRACE_MS, startRig } from "./rig.js";

const SEEDS = Array.from({ length: Number(process.env.RUNS ?? 8) }, (_, seed) => seed);
const DELAYS_MS = [2000, 700, 1400];

it.each([...AUDIBLE_PLOTS, ...SILENT_PLOTS])(
  "pages for a call that is %s only if it should, whichever source is late",
  async (plot) => {
    const isSilent = SILENT_PLOTS.some((silent) => silent === plot);
    for (const seed of SEEDS) {
      const { evidence: timely, sources, batchMs } = confirmingCall(seed, plot);
      const delayMs = DELAYS_MS[seed % DELAYS_MS.length];
      for (const late of ["spans", ...sources] as const) {
        // A source that dates its reports late sends them late too.
        const evidence = late === "spans" ? timely : redated(timely, late, (ms) => ms + delayMs);
        const batches = batchesOf(evidence, batchMs)
          .map(({ pieces, atMs }) => {
            const isHeld = late === "spans" && streamOf(pieces[0]) === "spans";
            return { pieces, atMs: atMs + (isHeld ? delayMs : 0) };
          })
          .sort((left, right) => left.atMs - right.atMs);

        const rig = await startRig();
        for (const { pieces, atMs } of batches) {
          await rig.after(atMs - rig.clock.nowMs);
          await rig.accept(pieces);
        }
        await rig.after(GRACE_MS);
        await rig.after(IDLE_MS + GRACE_MS);

        const what = `seed ${seed}, ${late} late`;
        expect(await rig.verdicts(), what).toEqual(judge(evidence));
        const findings = await rig.store.findingsOf("c1");
        const hasYesToReview = findings.some(({ resolution }) => resolution === "confirmed");
        if (isSilent || plot === "repeated aloud") expect(hasYesToReview, what).toBe(true);
        // The counter never falls, so it also shows a page that was taken back.
        if (!isSilent) expect(await rig.metric("deadair_accepted_undelivered_total"), what).toBe(0);
        await rig.close();
      }
    }
  },
);

/** How long an SDK may hold a span, unless it is told otherwise. */
const SDK_DELAY_MS = 5000;

it.each(["asked again", "repeated aloud", "silent"] as const)(
  "pages for a call that is %s only if it should, with the default grace and a source 5 s behind",
  async (plot) => {
    for (const seed of SEEDS) {
      const { evidence, sources } = confirmingCall(seed, plot);
      // With none late, the agent still has the SDK's usual batches, which keep their order.
      for (const late of [null, "spans", ...sources.filter((source) => source !== "hook")]) {
        const batches = batchesOf(evidence, late ? 250 : SDK_DELAY_MS)
          .map(({ pieces, atMs }) => ({
            pieces,
            atMs: atMs + (streamOf(pieces[0]) === late ? SDK_DELAY_MS : 0),
          }))
          .sort((left, right) => left.atMs - right.atMs);

        const rig = await startRig({ graceMs: DEFAULT_GRACE_MS });
        for (const { pieces, atMs } of batches) {
          await rig.after(atMs - rig.clock.nowMs);
          await rig.accept(pieces);
        }
        await rig.after(IDLE_MS + 2 * SDK_DELAY_MS);

        const what = `seed ${seed}, ${late} late`;
        const verdicts = judge(evidence);
        expect(await rig.verdicts(), what).toEqual(verdicts);
        const owed = verdicts.confirmations.filter((one) => one.accepted_undelivered).length;
        expect(await rig.metric("deadair_accepted_undelivered_total"), what).toBe(
          plot === "silent" ? owed : 0,
        );
        await rig.close();
      }
    }
  },
);
