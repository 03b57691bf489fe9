import type { Joined, JoinedTurn } from "../join/joined.js";
import type { Block } from "../model/block.js";
import { CLOCK_SLACK_MS } from "../model/call.js";
import { type Dated, isDated, type Question, type Reply, SOURCES } from "../model/evidence.js";
import { positionAt } from "../model/order.js";
import type { Unbind } from "./unbound.js";

/** One request for confirmation, with all that any source said about it. */
export interface Confirmation {
  /** The turn that asked. Undefined when it is still running, or was lost. */
  readonly turn: JoinedTurn | undefined;
  /** By the most exact source that saw it. */
  atMs: number;
  readonly questions: Question[];
  /** In time order, with any that has no time last. */
  readonly replies: Reply[];
}

/** Merges a block's questions and replies from every source. */
export function reportedConfirmations(
  block: Block,
  joined: Joined,
  unbind: Unbind,
): Confirmation[] {
  const confirmations: Confirmation[] = [];
  if (block.signals.length === 0) return confirmations;
  const signals = block.signals.filter((signal) => signal.kind !== "missing-audio");
  const dated = signals.filter(isDated);
  for (const signal of dated) {
    if (signal.kind === "question")
      addQuestion(confirmations, signal, turnThatAsked(joined, signal));
  }
  for (const signal of dated) {
    if (signal.kind === "reply" && !addReply(confirmations, signal))
      unbind(signal, ["no_question_waiting"]);
  }

  const undated = signals.filter(({ atMs }) => atMs === null);
  const turn = confirmations.length === 0 ? onlyPossibleTurn(block, joined, undated) : undefined;
  if (turn) confirmations.push({ turn, atMs: turn.atMs, questions: [], replies: [] });
  for (const signal of undated) {
    if (!addUndated(confirmations, signal, undated)) unbind(signal, ["no_time"]);
  }
  return confirmations;
}

function turnThatAsked(
  { turns, turnOwning }: Joined,
  { source, atMs, parentId }: Dated<Question>,
): JoinedTurn | undefined {
  if (source === "wording") return turnOwning(atMs, parentId);
  const position = positionAt(turns, atMs);
  // A hook runs detached, and may report after the next turn has begun.
  const parent = turns
    .slice(Math.max(position - 1, 0), position + 1)
    .find(({ id }) => id === parentId);
  if (parent) return parent;

  const latest = turns[position];
  if (latest && atMs <= latest.endMs) return latest;
  const next = turns[position + 1];
  if (next && next.atMs - atMs <= CLOCK_SLACK_MS) return next;
  return latest && atMs - latest.endMs <= CLOCK_SLACK_MS ? turnOwning(atMs, parentId) : undefined;
}

function addQuestion(
  confirmations: Confirmation[],
  question: Dated<Question>,
  turn: JoinedTurn | undefined,
): void {
  const isNear = (confirmation: Confirmation) =>
    question.atMs - confirmation.atMs <= CLOCK_SLACK_MS;
  const isNewTo = (confirmation: Confirmation) =>
    confirmation.questions.every(({ source }) => source !== question.source);
  const agrees = (confirmation: Confirmation) =>
    [null, question.tool].includes(toolOf(confirmation)) || question.tool === null;

  const peers = confirmations.filter(
    (confirmation) => confirmation.turn === turn && (turn || isNear(confirmation)),
  );
  const same =
    peers.findLast(
      (confirmation) =>
        agrees(confirmation) &&
        (isNewTo(confirmation) || isNear(confirmation) || question.source === "wording"),
    ) ??
    // Two sources that name different tools at one moment contradict each other about one question.
    peers.findLast((confirmation) => isNewTo(confirmation) && isNear(confirmation));

  if (!same) {
    confirmations.push({ turn, atMs: question.atMs, questions: [question], replies: [] });
    return;
  }
  if (same.questions.every((known) => exactness(question) < exactness(known)))
    same.atMs = question.atMs;
  same.questions.push(question);
}

/** Lower is better. */
function exactness({ source }: Question): number {
  return SOURCES.indexOf(source);
}

/** The tool that was paused, by the most exact source that names one. */
export function toolOf({ questions }: Confirmation): string | null {
  const named = questions.filter(({ tool }) => tool !== null);
  return named.sort((left, right) => exactness(left) - exactness(right))[0]?.tool ?? null;
}

function addReply(confirmations: readonly Confirmation[], reply: Dated<Reply>): boolean {
  const isSameReply = ({ atMs }: Reply) => reply.atMs - (atMs ?? 0) <= CLOCK_SLACK_MS;
  // A yes can run a tool that asks again at once, before a slower source has reported that yes.
  // Failing that, a source's own clock orders its reply and its questions better than another's.
  const confirmation =
    confirmations.findLast(({ replies }) => replies.some(isSameReply)) ??
    confirmations.findLast(
      ({ questions, atMs }) =>
        (questions.find(({ source }) => source === reply.source)?.atMs ?? atMs) < reply.atMs,
    );
  const earlier = confirmation?.replies.find(({ source }) => source === reply.source);
  if (!confirmation || (earlier && !isSameReply(earlier))) return false;
  confirmation.replies.push(reply);
  return true;
}

/** A line with no time belongs to a question only if neither has a rival for the same tool. */
function addUndated(
  confirmations: readonly Confirmation[],
  signal: Question | Reply,
  undated: readonly (Question | Reply)[],
): boolean {
  const twins = undated.filter(({ kind, tool }) => kind === signal.kind && tool === signal.tool);
  const [confirmation, rival] = confirmations.filter((one) =>
    [null, signal.tool].includes(toolOf(one)),
  );
  if (!confirmation || rival || twins.length > 1) return false;
  if (signal.kind === "question") confirmation.questions.push(signal);
  else confirmation.replies.push(signal);
  return true;
}

/** Where a call's one undated question must have been asked, if the whole call leaves no choice. */
function onlyPossibleTurn(
  block: Block,
  { turns, turnNumber }: Joined,
  undated: readonly (Question | Reply)[],
): JoinedTurn | undefined {
  const questions = undated.filter(({ kind }) => kind === "question");
  const isWhole = block.call.root !== null && turnNumber === block.turns.length;
  if (questions.length !== 1 || !isWhole) return undefined;
  const wasAnswered = undated.length > questions.length;
  const [only, rival] = (wasAnswered ? turns.slice(0, -1) : turns).filter(
    ({ trigger }) => trigger !== "greeting",
  );
  return rival ? undefined : only;
}
