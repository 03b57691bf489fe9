import type { Evidence, Question, Reply } from "../model/evidence.js";
import type { AskedQuestion } from "./questions.js";
import type { RecordedCall, Step } from "./run.js";

/** A tracker notes one request twice: as a pending confirmation, and as the paused tool's result. */
const SAME_REQUEST_WITHIN_MS = 500;

/** A request or a reply from the agent's own event history. */
export type TrackerEntry = (Question | Reply) & { readonly atMs: number };

/** A conversation's requests and replies as its tracker has them: in order, and once each. */
export function trackerEntries(evidence: readonly Evidence[]): TrackerEntry[] {
  const entries = evidence
    .filter((piece) => piece.kind === "question" || piece.kind === "reply")
    .filter((piece): piece is TrackerEntry => piece.source === "events" && piece.atMs !== null)
    .sort((left, right) => left.atMs - right.atMs);
  return entries.filter((entry, at) => !repeats(entry, entries[at - 1]));
}

function repeats(entry: TrackerEntry, previous: TrackerEntry | undefined): boolean {
  return (
    entry.kind === previous?.kind &&
    [null, previous.tool].includes(entry.tool) &&
    entry.atMs - previous.atMs <= SAME_REQUEST_WITHIN_MS
  );
}

/** A tracker's entries as the steps of a recorded call, each placed in a turn by its time. */
export function stepsOfTracker(entries: readonly TrackerEntry[], call: RecordedCall): Step[] {
  const turnAt = (atMs: number): number | null =>
    call.turns.findLastIndex((turn) => (turn.inputStartedAtMs ?? Infinity) <= atMs) + 1 || null;
  return entries.map((entry, at): Step => {
    const placed = { turn: turnAt(entry.atMs), tool: entry.tool, atMs: entry.atMs };
    if (entry.kind === "question") return { kind: "request", ...placed };
    const { confirmed, toolOutcome } = entry;
    const previous = entries[at - 1];
    const opensTurn = !previous || turnAt(previous.atMs) !== placed.turn;
    const original = { tool: entry.tool, confirmed, at_ms: entry.atMs };
    return { kind: "reply", ...placed, confirmed, toolOutcome, opensTurn, original };
  });
}

/** What two accounts of a confirmation can differ on. Null is where one does not say. */
const ASPECTS: readonly ((question: AskedQuestion) => string | null)[] = [
  ({ tool }) => tool && `the tool ${tool}`,
  ({ reply }) => {
    if (!reply) return "no reply";
    return reply.confirmed ? "a yes" : "a no";
  },
  ({ reply }) =>
    reply?.confirmed && reply.toolOutcome !== "unknown" ? `a tool that ${reply.toolOutcome}` : null,
];

/** How the run's account of one request differs from the tracker's. */
export function disagreements(
  inRun: AskedQuestion,
  inTracker: AskedQuestion | undefined,
): string[] {
  if (!inTracker) return ["The tracker does not have this confirmation."];
  return ASPECTS.flatMap((describe) => {
    const [run, tracker] = [describe(inRun), describe(inTracker)];
    const differ = run && tracker && run !== tracker;
    return differ ? `The run has ${run}, and the tracker has ${tracker}.` : [];
  });
}
