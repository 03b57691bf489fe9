import { CLOCK_SLACK_MS } from "./model/call.js";
import type { Evidence } from "./model/evidence.js";
import { compareEvidence, countBefore, lastOfKind } from "./model/order.js";
import type { Divisible, Reach } from "./reach.js";

/** A part of a conversation that gives the whole one's verdicts from `fromMs` on, bar rare tangles. */
export interface Window {
  readonly fromMs: number;
  readonly traceId: string | null;
  readonly evidence: readonly Evidence[];
}

/**
 * What has to be judged again after a change, so that a turn costs no more late in a call than
 * early. Null if everything has.
 */
export function cutWindow(call: Divisible, reach: Reach): Window | null {
  const { fromMs, contextMs } = reach;
  if (contextMs <= call.first.atMs) return null;
  const cut = countBefore(call.evidence, contextMs);
  const facts = standingFacts(call, cut);
  const asked = askedBefore(call, reach);
  const carried =
    asked.length > 0 ? [...new Set([...facts, ...asked])].sort(compareEvidence) : facts;
  const evidence = carried.concat(call.evidence.slice(cut));
  const { traceId } = call.first.origin;
  const isOwn = ({ origin }: Evidence) => origin.traceId === traceId || origin.traceId === null;
  return evidence.every(isOwn) ? { fromMs, traceId, evidence } : null;
}

/** What later turns depend on: the call's start, and the provider last used. */
function standingFacts({ evidence, first }: Divisible, cut: number): Evidence[] {
  const synthesis = lastOfKind(evidence, cut, "synthesis");
  return synthesis && compareEvidence(first, synthesis) < 0 ? [first, synthesis] : [first];
}

/** The questions before the context that still matter, with their turns and replies. */
function askedBefore({ evidence, signals, first }: Divisible, reach: Reach): Evidence[] {
  const askedMs = Math.max(first.atMs, reach.askedMs);
  const asked = signals.slice(
    countBefore(signals, askedMs - CLOCK_SLACK_MS),
    countBefore(signals, reach.contextMs),
  );
  const last = asked.findLast(({ kind }) => kind === "question");
  if (!last) return asked;
  const end = countBefore(evidence, Math.min(reach.contextMs, last.atMs + CLOCK_SLACK_MS));
  const turns = evidence.slice(countBefore(evidence, askedMs), end);
  return [...turns.filter(({ kind }) => kind === "turn"), ...asked];
}
