import type { Joined, JoinedTurn } from "../join/joined.js";
import type { Block } from "../model/block.js";
import { CLOCK_SLACK_MS } from "../model/call.js";
import { type Dated, isDated, type Question, type Reply, SOURCES } from "../model/evidence.js";
import { latestAt } from "../model/order.js";
import { type PossibleTurn, turnsThatMayHaveAsked } from "./asking-turn.js";
import { beganTurn, takenReply } from "./replies.js";
import { LATE_REPORT_MS, latestTimeOf } from "./report-times.js";
import type { Unbind } from "./unbound.js";

/** One request for confirmation, with all that any source said about it. */
export interface Confirmation {
  /** The turn that asked. Undefined when it is still running, or was lost. */
  turn: PossibleTurn;
  /** Other turns that its reports could be about, as they may be early or late. */
  rivals: readonly PossibleTurn[];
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
  // Stryker disable next-line ConditionalExpression: only a short cut
  if (block.signals.length === 0) return confirmations;
  const signals = block.signals.filter((signal) => signal.kind !== "missing-audio");
  const dated = signals.filter(isDated);
  let repliedAtMs = -Infinity;
  for (const signal of dated) {
    if (signal.kind === "question")
      addQuestion(confirmations, signal, turnsThatMayHaveAsked(joined, signal), repliedAtMs);
    else if (signal.isExact) repliedAtMs = signal.atMs;
  }
  for (const signal of dated) {
    if (signal.kind !== "reply") continue;
    const answered = answeredBy(signal, confirmations, joined);
    if (answered) answered.replies.push(signal);
    else if (signal.confirmed) addUnreported(confirmations, undefined, signal.atMs, [signal]);
    else unbind(signal, ["no_question_waiting"]);
  }
  for (const confirmation of confirmations) passOverTurnOfReply(confirmation, joined);

  const undated = signals.filter(({ atMs }) => atMs === null);
  const turn = confirmations.length === 0 ? onlyPossibleTurn(block, joined, undated) : undefined;
  if (turn) addUnreported(confirmations, turn, turn.atMs, []);
  for (const signal of undated) {
    if (!addUndated(confirmations, signal, undated)) unbind(signal, ["no_time"]);
  }
  return confirmations;
}

/** Adds, in its place, a confirmation whose question no source has dated. */
export function addUnreported(
  confirmations: Confirmation[],
  turn: PossibleTurn,
  atMs: number,
  replies: Reply[],
): void {
  const position = confirmations.findLastIndex((other) => other.atMs <= atMs) + 1;
  confirmations.splice(position, 0, { turn, rivals: [], atMs, questions: [], replies });
}

/** A report may run late, so the earliest counts. */
export function requestedAtMs({ atMs, questions }: Confirmation): number {
  return Math.min(atMs, ...questions.map((question) => question.atMs ?? Infinity));
}

function possibleTurns({ turn, rivals }: Confirmation): PossibleTurn[] {
  return [turn, ...rivals];
}

function narrowTo(confirmation: Confirmation, [turn, ...rivals]: readonly PossibleTurn[]): void {
  confirmation.turn = turn;
  confirmation.rivals = rivals;
}

function reportBy<Report extends Question | Reply>(
  reports: readonly Report[],
  { source }: Question | Reply,
): Report | undefined {
  return reports.find((report) => report.source === source);
}

/** Whether a report comes within some time of an earlier one. */
function follows(report: Dated<Question | Reply>, earlier: Question | Reply, byMs: number) {
  return isDated(earlier) && report.atMs - latestTimeOf(earlier) <= byMs;
}

/** What was asked before an exact reply, at `repliedAtMs`, is never the same question. */
function addQuestion(
  confirmations: Confirmation[],
  question: Dated<Question>,
  turns: readonly PossibleTurn[],
  repliedAtMs: number,
): void {
  const isNear = ({ questions }: Confirmation, byMs: number) =>
    questions.some((known) => follows(question, known, byMs));
  const isNewTo = ({ questions }: Confirmation) => !reportBy(questions, question);
  const agrees = (one: Confirmation) =>
    [null, question.tool].includes(toolOf(one)) || question.tool === null;
  const isRepeatOf = ({ questions }: Confirmation) =>
    question.source === "wording" ||
    questions.some(
      ({ source, atMs }) =>
        source === question.source && question.atMs - Number(atMs) <= CLOCK_SLACK_MS,
    );

  const peers = confirmations.filter(
    (one) =>
      one.atMs >= repliedAtMs &&
      possibleTurns(one).some(
        (turn) => turns.includes(turn) && (turn || isNear(one, LATE_REPORT_MS)),
      ),
  );
  const same =
    peers.findLast((one) => agrees(one) && isRepeatOf(one)) ??
    peers.find((one) => agrees(one) && isNewTo(one)) ??
    // Two sources that name different tools at one moment contradict each other about one question.
    peers.findLast((one) => one.turn === turns[0] && isNewTo(one) && isNear(one, CLOCK_SLACK_MS));

  if (!same) {
    const [turn, ...rivals] = turns;
    confirmations.push({ turn, rivals, atMs: question.atMs, questions: [question], replies: [] });
    return;
  }
  const isMostExact = same.questions.every((known) => exactness(question) < exactness(known));
  const [leading, other] = isMostExact
    ? [turns, possibleTurns(same)]
    : [possibleTurns(same), turns];
  narrowTo(
    same,
    leading.filter((turn) => other.includes(turn)),
  );
  if (isMostExact) same.atMs = question.atMs;
  same.questions.push(question);
}

/** A late report of a question can fall in the turn that its own reply began. */
function passOverTurnOfReply(confirmation: Confirmation, joined: Joined): void {
  const { turn, rivals, replies } = confirmation;
  if (beganTurn(takenReply(joined, replies), turn)) narrowTo(confirmation, [...rivals, turn]);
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

/** The confirmation that a report of a reply is about; undefined if no question was waiting. */
function answeredBy(
  reply: Dated<Reply>,
  confirmations: readonly Confirmation[],
  joined: Joined,
): Confirmation | undefined {
  // A yes can run a tool that asks again at once, before a slower source has reported that yes.
  const alreadyReported = confirmations.find(({ replies }) => {
    const own = reportBy(replies, reply);
    if (own && reply.isExact) return own.id === reply.id;
    if (own) return reply.atMs - Number(own.atMs) <= CLOCK_SLACK_MS;
    return replies.some((other) => follows(reply, other, LATE_REPORT_MS));
  });
  if (alreadyReported) return alreadyReported;

  // A source's own clock orders its reply and its questions better than another's.
  const position = confirmations.findLastIndex(
    ({ questions, atMs }) => (reportBy(questions, reply)?.atMs ?? atMs) < reply.atMs,
  );
  const latest = confirmations[position];
  if (latest && isOpenTo(reply, latest, joined)) return latest;

  // The question may be dated later than its reply, or within the same whole second.
  const next = confirmations[position + 1];
  const wasAsked = next && Math.min(next.atMs, next.turn?.endMs ?? Infinity) <= latestTimeOf(reply);
  return wasAsked && !beganTurn(takenReply(joined, [reply]), next.turn) ? next : undefined;
}

/** One source can report a yes as its tool starts and another as it ends, but in the same turn. */
function isOpenTo(reply: Dated<Reply>, { replies }: Confirmation, { turns }: Joined): boolean {
  // Stryker disable next-line MethodExpression: replies with no time are added later
  const [first] = replies.filter(isDated);
  if (!first) return true;
  const turn = latestAt(turns, reply.atMs - LATE_REPORT_MS);
  return !reportBy(replies, reply) && (turn?.atMs ?? 0) <= latestTimeOf(first);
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
