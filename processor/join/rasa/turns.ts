import type { Call } from "../../calls.js";
import type { Input, Turn } from "../../model/evidence.js";
import { latestAt, positionAt } from "../../model/order.js";
import type { Trigger } from "../../model/verdict.js";
import type { Speech } from "./speech.js";

/** A turn starts within this long of its input, or of the turn that it was queued behind. */
const INPUT_REACH_MS = 2000;

/** How closely the agent's own figure for a wait must point back at an older input. */
const REPORTED_WAIT_SLACK_MS = 250;

/** A whole filler is announced just after its speech ends. */
const FILLER_SLACK_MS = 50;

/** A turn with what started it and what it said. */
export interface JoinedTurn {
  readonly span: Turn;
  readonly number: number;
  readonly trigger: Trigger;
  /** Undefined for a greeting and for typed input. */
  readonly input: Input | undefined;
  readonly speech: readonly Speech[];
  readonly fillers: readonly Speech[];
  /** When the agent next began a turn or spoke outside this one. */
  readonly succeededAtMs: number;
}

export function joinTurns(call: Call, speech: readonly Speech[]): JoinedTurn[] {
  const speechOf = new Map<Turn | undefined, Speech[]>();
  for (const one of speech) {
    const said = speechOf.get(one.turn);
    if (said) said.push(one);
    else speechOf.set(one.turn, [one]);
  }
  const orphans = speechOf.get(undefined) ?? [];

  const turns: JoinedTurn[] = [];
  let number = 0;
  call.turns.forEach((span, position) => {
    number = span.index ?? number + 1;
    const said = speechOf.get(span) ?? [];
    const previous = position > 0 ? call.turns[position - 1] : undefined;
    const unused = unusedInput(call, span, previous);
    if (isAddedByHangUp(span, said, unused)) return;
    const input = unused && startedBy(span, unused, previous, said) ? unused : undefined;
    turns.push({
      span,
      number,
      trigger: input?.via ?? (number === 1 ? "greeting" : "speech"),
      input,
      speech: said,
      fillers: claimFillers(span, said),
      succeededAtMs: Math.min(
        call.turns[position + 1]?.atMs ?? Infinity,
        orphans[positionAt(orphans, span.atMs) + 1]?.atMs ?? Infinity,
      ),
    });
  });
  return turns;
}

/** The last input before a turn, unless it came early enough to have started the one before. */
function unusedInput(call: Call, span: Turn, previous: Turn | undefined): Input | undefined {
  const input = latestAt(call.inputs, span.atMs);
  return input && previous && input.atMs <= previous.atMs ? undefined : input;
}

function isAddedByHangUp(span: Turn, said: readonly Speech[], input: Input | undefined): boolean {
  const prompted = input !== undefined && span.atMs - input.atMs <= INPUT_REACH_MS;
  return said.length === 0 && span.reportedWaitMs === null && !prompted;
}

/** A backchannel writes a final transcript too, and must not be taken for a typed turn's input. */
function startedBy(
  span: Turn,
  input: Input,
  previous: Turn | undefined,
  said: readonly Speech[],
): boolean {
  const readyAtMs = Math.max(input.atMs, previous?.endMs ?? 0);
  if (span.atMs - readyAtMs <= INPUT_REACH_MS) return true;
  // A stalled agent starts its turn late, and only its own figure then tells it from a typed one.
  const firstSentAtMs = said[0]?.transmission?.firstSentAtMs ?? Number.NaN;
  const reportedStartMs = firstSentAtMs - (span.reportedWaitMs ?? Number.NaN);
  return Math.abs(reportedStartMs - input.atMs) <= REPORTED_WAIT_SLACK_MS;
}

function claimFillers(span: Turn, said: readonly Speech[]): Speech[] {
  const fillers: Speech[] = [];
  for (const atMs of span.fillersAtMs.toSorted((left, right) => left - right)) {
    const filler = said.find(
      (one) => one.endMs >= atMs - FILLER_SLACK_MS && !fillers.includes(one),
    );
    if (filler) fillers.push(filler);
  }
  return fillers;
}
