import { type Call, CLOCK_SLACK_MS, type Clue, type Dated, isDated } from "../calls.js";
import { type Question, type Reply, SOURCES, type Turn } from "../model/evidence.js";
import { positionAt } from "../model/order.js";
import { turnOwning } from "./rasa/speech.js";
import type { JoinedTurn } from "./rasa/turns.js";

/** One request for confirmation, with all that any source said about it. */
export interface Asking {
  /** Undefined when the asking turn is still running, or was lost. */
  readonly turn: Turn | undefined;
  /** By the most exact source that saw it. */
  atMs: number;
  readonly questions: Question[];
  /** In time order, with any that has no time last. */
  readonly replies: Reply[];
}

export interface Unbound {
  readonly clue: Clue;
  readonly reason: string;
}

export const AMBIGUOUS_WITHOUT_TIME = "It has no time, and nothing else shows where it belongs.";

/** Merges a call's questions and replies from every source. What fits nowhere goes to `unbound`. */
export function joinAskings(
  call: Call,
  turns: readonly JoinedTurn[],
  unbound: Unbound[],
): Asking[] {
  const askings: Asking[] = [];
  const signals = call.clues.filter((clue) => clue.kind !== "missing-audio");
  const dated = signals.filter(isDated);
  for (const signal of dated) {
    if (signal.kind === "question") addQuestion(askings, signal, askingTurn(call, signal));
  }
  for (const signal of dated) {
    if (signal.kind === "reply" && !addReply(askings, signal)) {
      unbound.push({ clue: signal, reason: "No question was waiting for this reply." });
    }
  }

  const undated = signals.filter(({ atMs }) => atMs === null);
  const turn = askings.length === 0 ? onlyPossibleTurn(call, turns, undated) : undefined;
  if (turn) askings.push({ turn, atMs: turn.atMs, questions: [], replies: [] });
  for (const signal of undated) {
    if (!addUndated(askings, signal, undated))
      unbound.push({ clue: signal, reason: AMBIGUOUS_WITHOUT_TIME });
  }
  return askings;
}

function askingTurn(call: Call, { source, atMs, parentId }: Dated<Question>): Turn | undefined {
  if (source === "wording") return turnOwning(call, atMs, parentId);
  const position = positionAt(call.turns, atMs);
  // A hook runs detached, and may report after the next turn has begun.
  const parent = call.turns
    .slice(Math.max(position - 1, 0), position + 1)
    .find(({ id }) => id === parentId);
  if (parent) return parent;

  const latest = call.turns[position];
  if (latest && atMs <= latest.endMs) return latest;
  const next = call.turns[position + 1];
  if (next && next.atMs - atMs <= CLOCK_SLACK_MS) return next;
  return latest && atMs - latest.endMs <= CLOCK_SLACK_MS
    ? turnOwning(call, atMs, parentId)
    : undefined;
}

function addQuestion(askings: Asking[], question: Dated<Question>, turn: Turn | undefined): void {
  const isNear = (asking: Asking) => question.atMs - asking.atMs <= CLOCK_SLACK_MS;
  const isNewTo = (asking: Asking) =>
    asking.questions.every(({ source }) => source !== question.source);
  const agrees = (asking: Asking) =>
    [null, question.tool].includes(toolOf(asking)) || question.tool === null;

  const peers = askings.filter((asking) => asking.turn === turn && (turn || isNear(asking)));
  const same =
    peers.findLast(
      (asking) =>
        agrees(asking) && (isNewTo(asking) || isNear(asking) || question.source === "wording"),
    ) ??
    // Two sources that name different tools at one moment contradict each other about one question.
    peers.findLast((asking) => isNewTo(asking) && isNear(asking));

  if (!same) {
    askings.push({ turn, atMs: question.atMs, questions: [question], replies: [] });
    return;
  }
  if (same.questions.every((known) => exactness(question) < exactness(known)))
    same.atMs = question.atMs;
  same.questions.push(question);
}

/** Lower is better: `SOURCES` runs from the most exact to the least. */
function exactness({ source }: Question): number {
  return SOURCES.indexOf(source);
}

/** The tool that was paused, by the most exact source that names one. */
export function toolOf({ questions }: Asking): string | null {
  const named = questions.filter(({ tool }) => tool !== null);
  return named.sort((left, right) => exactness(left) - exactness(right))[0]?.tool ?? null;
}

function addReply(askings: readonly Asking[], reply: Dated<Reply>): boolean {
  const isSameReply = ({ atMs }: Reply) => reply.atMs - (atMs ?? 0) <= CLOCK_SLACK_MS;
  // A yes can run a tool that asks again at once, before a slower source has reported that yes.
  // Failing that, a source's own clock orders its reply and its questions better than another's.
  const asking =
    askings.findLast(({ replies }) => replies.some(isSameReply)) ??
    askings.findLast(
      ({ questions, atMs }) =>
        (questions.find(({ source }) => source === reply.source)?.atMs ?? atMs) < reply.atMs,
    );
  const earlier = asking?.replies.find(({ source }) => source === reply.source);
  if (!asking || (earlier && !isSameReply(earlier))) return false;
  asking.replies.push(reply);
  return true;
}

/** A line with no time belongs to a question only if neither has a rival for the same tool. */
function addUndated(
  askings: readonly Asking[],
  signal: Question | Reply,
  undated: readonly (Question | Reply)[],
): boolean {
  const twins = undated.filter(({ kind, tool }) => kind === signal.kind && tool === signal.tool);
  const [asking, rival] = askings.filter((one) => [null, signal.tool].includes(toolOf(one)));
  if (!asking || rival || twins.length > 1) return false;
  if (signal.kind === "question") asking.questions.push(signal);
  else asking.replies.push(signal);
  return true;
}

/** Where a call's one undated question must have been asked, if the whole call leaves no choice. */
function onlyPossibleTurn(
  call: Call,
  turns: readonly JoinedTurn[],
  undated: readonly (Question | Reply)[],
): Turn | undefined {
  const questions = undated.filter(({ kind }) => kind === "question");
  const isWhole = call.root !== null && call.turns.at(-1)?.index === call.turns.length;
  if (questions.length !== 1 || !isWhole) return undefined;
  const wasAnswered = undated.length > questions.length;
  const [only, rival] = (wasAnswered ? turns.slice(0, -1) : turns).filter(
    ({ trigger }) => trigger !== "greeting",
  );
  return rival ? undefined : only?.span;
}
