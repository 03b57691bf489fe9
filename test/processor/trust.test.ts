import { describe, expect, it } from "vitest";
import { judge } from "../../processor/judge.js";
import type { Evidence } from "../../processor/model/evidence.js";
import { needsReview } from "../../processor/model/finding.js";
import {
  AUDIBLE_PLOTS,
  batchesOf,
  confirmingCall,
  type Plot,
  redated,
  SILENT_PLOTS,
  toWholeSecond,
} from "../support/confirming-call.js";

const SEEDS = Array.from({ length: Number(process.env.RUNS ?? 60) }, (_, seed) => seed);
const DELAYS_MS = [300, 900, 1400, 2000];

/** What became of the call's yes. */
function resultOf(evidence: readonly Evidence[]) {
  const { confirmations, unbound_events } = judge(evidence);
  const yeses = confirmations.filter(({ resolution }) => resolution === "confirmed");
  if (yeses.some(({ accepted_undelivered }) => accepted_undelivered)) return "page";
  const isUnbound = unbound_events.some(({ resolution }) => resolution === "confirmed");
  if (isUnbound || yeses.some(needsReview)) return "review";
  return evidence.some(({ kind }) => kind === "reply") ? "clear" : "no yes arrived";
}

/** Names each mishap after which a call of the plot gets this result. */
function mishapsGiving(result: string, plot: Plot): string[] {
  return SEEDS.flatMap((seed) => {
    const { evidence, sources, batchMs } = confirmingCall(seed, plot);
    const mishaps = new Map([["whole seconds", redated(evidence, "logs", toWholeSecond)]]);
    for (const source of sources) {
      for (const delayMs of DELAYS_MS) {
        const late = redated(evidence, source, (atMs) => atMs + delayMs);
        mishaps.set(`${source} ${delayMs} ms late`, late);
      }
    }
    for (const [number, { pieces }] of batchesOf(evidence, batchMs).entries()) {
      const rest = evidence.filter((piece) => !pieces.includes(piece));
      mishaps.set(`batch ${number} lost`, rest);
    }
    return [...mishaps]
      .filter(([, changed]) => resultOf(changed) === result)
      .map(([name]) => `seed ${seed}, ${name}`);
  });
}

describe("a lost batch, a late source or log times in whole seconds", () => {
  it.each(AUDIBLE_PLOTS)("make no false page of a call that is %s", (plot) => {
    expect(mishapsGiving("page", plot)).toEqual([]);
  });

  it.each([...SILENT_PLOTS, "repeated aloud"] as const)(
    "never clear a yes in a call that is %s",
    (plot) => {
      expect(mishapsGiving("clear", plot)).toEqual([]);
    },
  );
});

it.each([
  ["healthy", "clear"],
  ["asked again", "clear"],
  ["repeated aloud", "review"],
  ["silent", "page"],
  ["silent, then a prompt", "page"],
] as const)("with nothing amiss, a call that is %s gives %s", (plot, result) => {
  const others = SEEDS.filter((seed) => resultOf(confirmingCall(seed, plot).evidence) !== result);
  expect(others).toEqual([]);
});
