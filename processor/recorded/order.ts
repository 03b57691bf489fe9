import type { AskedQuestion } from "./questions.js";
import type { RecordedCall, RecordedMessage, RecordedTurn } from "./run.js";

// What a run shows of the order of a question, its reply and what came between them.

/**
 * A turn ends its input before it waits for the agent. So where one holds both a question and its
 * reply, the reply came first, unless the markers show the question's own audio before then.
 */
export function orderOfReply(
  { turn: number, message, reply }: AskedQuestion,
  { turns }: RecordedCall,
): "first" | "maybe_first" | "after" {
  const turn = turns[Number(number) - 1];
  if (!turn || reply?.turn !== number) return "after";
  // A tracker's reply is placed by time, and so cannot be placed in a turn that has none.
  if (reply.atMs !== undefined && turns[Number(number)]?.inputStartedAtMs === null) return "after";

  const spoken = turn.messages.filter(({ filler }) => !filler);
  // Where the run does not show which it was, it is one of those before the response to the reply.
  const candidates = message ? [message] : spoken.slice(0, Math.max(spoken.length - 1, 1));
  const early = candidates.filter((candidate) => arrivedDuringInput(candidate, turn));
  if (early.length === 0) return "first";
  return early.length === candidates.length ? "after" : "maybe_first";
}

/** Markers come in the order of their messages. Some are missing, and any to spare are left over. */
function arrivedDuringInput(
  message: RecordedMessage,
  { messages, arrivals }: RecordedTurn,
): boolean {
  const own = arrivals.slice(-messages.length);
  return own.findLastIndex(({ afterMs }) => Number(afterMs) < 0) >= messages.indexOf(message);
}

/** Whether the caller spoke again before the reply, and got a response that made a sound. */
export function mayHaveBeenRepeated(
  { turn, reply }: AskedQuestion,
  { turns }: RecordedCall,
): boolean {
  const between = turns.slice(Number(turn), (reply?.turn ?? Infinity) - 1);
  return between.some(
    (one) =>
      one.trigger !== "silence" &&
      one.firstSound !== "never" &&
      one.messages.some(({ filler }) => !filler),
  );
}
