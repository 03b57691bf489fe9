import type { Joined, JoinedTurn } from "../join/joined.js";
import { CLOCK_SLACK_MS } from "../model/call.js";
import type { Dated, Question } from "../model/evidence.js";
import { latestAt, positionAt } from "../model/order.js";
import { LATE_REPORT_MS, latestTimeOf } from "./report-times.js";

/** Undefined stands for a turn that is still running, or was lost. */
export type PossibleTurn = JoinedTurn | undefined;

/** The turns that can have asked a reported question, the likeliest first. There is always one. */
export function turnsThatMayHaveAsked(joined: Joined, question: Dated<Question>): PossibleTurn[] {
  const { turns } = joined;
  const { source, atMs, parentId } = question;
  if (source === "wording" || question.isExact) return [joined.turnOwning(atMs, parentId)];
  const parent = turns.findLast((turn) => turn.id === parentId && turn.atMs <= atMs);
  if (parent) return [parent];

  const position = positionAt(turns, atMs);
  const latest = turns[position];
  const possible = [
    ...turnsAt(joined, latest, question),
    ...turnsJustBefore(joined, position, atMs),
  ];
  const next = turns[position + 1];
  if (!next) return possible;
  // A request comes before its question's speech.
  if (next.atMs <= latestTimeOf(question)) {
    const speaksLater = latest?.messages.some((message) => message.atMs >= atMs);
    return speaksLater ? [...possible, next] : [next, ...possible];
  }
  const isClockEarly = next.atMs - atMs <= CLOCK_SLACK_MS && !endedJustBefore(latest, atMs);
  return isClockEarly ? [next, ...possible] : possible;
}

function endedJustBefore(turn: PossibleTurn, atMs: number): boolean {
  return turn !== undefined && atMs - turn.endMs <= LATE_REPORT_MS;
}

/** The turn running at a report's time, or else the last before it, unless another may have begun. */
function turnsAt(
  { inputs }: Joined,
  latest: PossibleTurn,
  { atMs, parentId }: Dated<Question>,
): PossibleTurn[] {
  if (!latest || atMs <= latest.endMs || latest.turnsLostAfter === 0) return [latest];
  if (!endedJustBefore(latest, atMs)) return [undefined];
  const hasNewInput = (latestAt(inputs, atMs)?.atMs ?? 0) > latest.endMs;
  return hasNewInput || parentId !== null ? [undefined, latest] : [latest];
}

/** The earlier turns that a late report can be about. */
function turnsJustBefore(
  { turns, afterMissingTurns }: Joined,
  position: number,
  atMs: number,
): PossibleTurn[] {
  const earlier: PossibleTurn[] = [];
  for (let at = position; atMs - (turns[at]?.atMs ?? -Infinity) <= LATE_REPORT_MS; at--) {
    // Stryker disable next-line OptionalChaining: the loop ends where there is no turn
    if (afterMissingTurns.some(({ id }) => id === turns[at]?.id)) earlier.push(undefined);
    if (endedJustBefore(turns[at - 1], atMs)) earlier.push(turns[at - 1]);
  }
  return earlier;
}
