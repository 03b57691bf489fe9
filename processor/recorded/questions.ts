import type { RecordedCall, RecordedMessage, ReplyStep, RequestStep, Step } from "./run.js";

/** A question as it was asked once, and the reply that it got. */
export interface AskedQuestion {
  readonly turn: number | null;
  /** Absent for a question that only its wording shows. */
  readonly request?: RequestStep | undefined;
  /** Absent where the run does not show which message it was. */
  readonly message?: RecordedMessage | undefined;
  readonly worded: boolean;
  readonly tool: string | null;
  readonly reply?: ReplyStep | undefined;
}

export interface Dialogue {
  readonly questions: readonly AskedQuestion[];
  /** Replies that came when no question was waiting. */
  readonly unboundReplies: readonly ReplyStep[];
}

export type WordingTest = (text: string) => boolean;

type Move = ReplyStep | (AskedQuestion & { readonly kind: "question" });

/** Finds a call's questions, from its steps and by wording, and gives each reply to the latest. */
export function findDialogue(call: RecordedCall, isQuestion: WordingTest): Dialogue {
  const questions: AskedQuestion[] = [];
  const unboundReplies: ReplyStep[] = [];
  let waiting: AskedQuestion | undefined;
  for (const move of movesOf(call, isQuestion)) {
    if (move.kind === "question") {
      // A question asked again is about the tool that is still paused.
      waiting = { ...move, tool: move.request ? move.tool : (waiting?.tool ?? null) };
      questions.push(waiting);
    } else if (waiting) {
      questions.splice(-1, 1, { ...waiting, tool: waiting.tool ?? move.tool, reply: move });
      waiting = undefined;
    } else {
      unboundReplies.push(move);
    }
  }
  return { questions, unboundReplies };
}

function movesOf(call: RecordedCall, isQuestion: WordingTest): Move[] {
  // Stryker disable next-line ArrayDeclaration: an extra entry is in no turn, so nothing reads it.
  const steps = call.steps ?? [];
  const stepsIn = (turn: number | null): Step[] => steps.filter((step) => step.turn === turn);
  // A step outside the turns came with the greeting if it leads the list, or else with the hang-up.
  const firstPlaced = steps.findIndex((step) => step.turn !== null);
  const outside = movesInTurn(null, stepsIn(null), [], isQuestion);
  const opening = outside.splice(0, firstPlaced);
  const inTurns = call.turns.flatMap(({ messages }, index) =>
    movesInTurn(index + 1, stepsIn(index + 1), messages, isQuestion),
  );
  return [...opening, ...inTurns, ...outside];
}

function movesInTurn(
  turn: number | null,
  steps: readonly Step[],
  messages: readonly RecordedMessage[],
  isQuestion: WordingTest,
): Move[] {
  const worded = messages.filter(({ text }) => isQuestion(text));
  const asked = messagesOfRequests(steps, messages, worded);
  const question = (message?: RecordedMessage, request?: RequestStep): Move => ({
    kind: "question",
    turn,
    request,
    message,
    worded: message !== undefined && isQuestion(message.text),
    tool: request?.tool ?? null,
  });
  const unrequested = worded.filter((message) => !asked.includes(message));
  const moves = steps.map((step) =>
    step.kind === "request" ? question(asked.shift(), step) : step,
  );
  // Only a reply from a later input than the turn's first can be to something said in the turn.
  const last = steps.at(-1);
  const place = last?.kind === "reply" && !last.opensTurn ? -1 : moves.length;
  return moves.toSpliced(place, 0, ...unrequested.map((message) => question(message)));
}

/** The message that asked each of a turn's requests, where the run shows it. */
function messagesOfRequests(
  steps: readonly Step[],
  messages: readonly RecordedMessage[],
  worded: readonly RecordedMessage[],
): (RecordedMessage | undefined)[] {
  const requests = steps.filter(({ kind }) => kind === "request");
  if (worded.length >= requests.length) return worded.slice(0, requests.length);

  const spoken = messages.filter(({ filler }) => !filler);
  // After a reply the agent says other things, so the order of its messages no longer tells.
  const onlyRequests = requests.length === steps.length;
  if (onlyRequests && spoken.length === requests.length) return spoken;

  const closing = steps.at(-1) === requests.at(-1) ? spoken.at(-1) : undefined;
  const others = worded.filter((message) => message !== closing);
  return requests.map((_, nth) => (nth === requests.length - 1 ? closing : others[nth]));
}
