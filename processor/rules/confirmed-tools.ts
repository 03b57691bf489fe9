import type { Joined, JoinedTurn } from "../join/joined.js";
import type { Block } from "../model/block.js";
import {
  type Dated,
  type Evidence,
  isDated,
  type Origin,
  type Reply,
  type Work,
} from "../model/evidence.js";
import { positionAt } from "../model/order.js";
import type { MessageVerdict, TurnVerdict } from "../model/verdict.js";
import type { PossibleTurn } from "./asking-turn.js";
import { sentSpeech } from "./delivery.js";
import { isReportedIn } from "./guard.js";
import { addUnreported, type Confirmation } from "./questions.js";
import { LATE_REPORT_MS, latestTimeOf } from "./report-times.js";

/** The tools whose running is taken as the caller's yes. */
export interface ConfirmTools {
  readonly confirmTools: readonly string[];
  /** The whole list of each agent that has its own. */
  readonly agentConfirmTools?: ReadonlyMap<string, readonly string[]>;
}

export function confirmToolsOf(tools: ConfirmTools, { agent }: Origin): readonly string[] {
  return (agent !== null && tools.agentConfirmTools?.get(agent)) || tools.confirmTools;
}

/** For evidence whose call, and so whose agent, is not yet known. */
export function everyConfirmTool(tools: Partial<ConfirmTools>): readonly string[] {
  const { confirmTools = [], agentConfirmTools } = tools;
  return agentConfirmTools?.size
    ? confirmTools.concat(...agentConfirmTools.values())
    : confirmTools;
}

/** A tracker's event names no agent, so the run of any agent's confirmed tool arrives as a yes. */
export function withoutOthersRuns(block: Block, tools: ConfirmTools): Block {
  if (!tools.agentConfirmTools?.size) return block;
  const own = confirmToolsOf(tools, block.call.origin);
  const others = everyConfirmTool(tools).filter((name) => !own.includes(name));
  const signals = block.signals.filter(
    (signal) =>
      !(signal.kind === "reply" && signal.source === "tool" && others.includes(signal.tool ?? "")),
  );
  return { ...block, signals };
}

export function isConfirmedTool(piece: Evidence, confirmTools: readonly string[]): boolean {
  // Stryker disable next-line ConditionalExpression: only work has an operation
  if (piece.kind !== "work") return false;
  return piece.operation === "tool" && confirmTools.some((name) => name === piece.name);
}

/** Adds a confirmation for each run of a tool that the user named. Its running is the yes. */
export function addConfirmedTools(
  confirmations: Confirmation[],
  work: readonly Work[],
  joined: Joined,
  confirmTools: readonly string[],
): void {
  const { turns } = joined;
  for (const run of work) {
    if (!isConfirmedTool(run, confirmTools)) continue;
    const position = turns.findIndex((turn) => turn.work.includes(run));
    const { atMs = run.atMs, endMs = run.endMs } = turns[position] ?? {};
    const untilMs = Math.min(endMs + LATE_REPORT_MS, turns[position + 1]?.atMs ?? Infinity);
    // A source that saw the question says more, and a tool that is tried twice has one yes.
    const isKnown = (reply: Reply): boolean =>
      [null, run.name].includes(reply.tool) &&
      mayStandFor(reply, run) &&
      (!isDated(reply) || (latestTimeOf(reply) >= atMs && reply.atMs <= Math.max(endMs, untilMs)));
    const turn = exchangeBefore(joined, position);
    const known = confirmations.find(({ replies }) => replies.some(isKnown));
    if (known?.questions.length === 0) known.turn ??= turn;
    if (known) continue;

    const reply = yesOf(run);
    // A question may also be reported in one of the silence prompts that followed that turn.
    const askers: readonly PossibleTurn[] = turn ? turns.slice(turns.indexOf(turn), position) : [];
    const waiting = confirmations.findLast(
      (one) => askers.includes(one.turn) && one.replies.length === 0,
    );
    if (waiting) waiting.replies.push(reply);
    else addUnreported(confirmations, turn, turn?.atMs ?? run.atMs, [reply]);
  }
  // A tracker event can tell of a run that has no span.
  for (const one of confirmations) {
    const run = one.replies.find((reply): reply is Dated<Reply> => reply.source === "tool");
    if (!run || one.questions.length > 0) continue;
    const position = positionAt(turns, run.atMs);
    if (run.atMs <= (turns[position]?.endMs ?? 0)) one.turn ??= exchangeBefore(joined, position);
  }
}

/** A refusal covers its own run of the tool, and no other. */
function mayStandFor(reply: Reply, run: Work): boolean {
  return reply.guard !== "refused" || run.isRefused === true || isReportedIn(run, reply);
}

function yesOf({ id, origin, atMs, name, outcome, isRefused }: Work): Reply {
  const reply: Reply = {
    // Stryker disable next-line StringLiteral: nothing reads the kind of a reply that is placed
    kind: "reply",
    id,
    origin,
    atMs,
    source: "tool",
    confirmed: true,
    tool: name,
    toolOutcome: outcome,
  };
  return isRefused ? { ...reply, guard: "refused" } : reply;
}

/** The turn that the caller was replying to, past any silence prompts. Undefined if it was lost. */
function exchangeBefore({ turns, orphans }: Joined, position: number): JoinedTurn | undefined {
  if (turns[position]?.trigger === "silence") return undefined;
  for (let at = position; at > 0; at--) {
    const [turn, next] = [turns[at - 1] as JoinedTurn, turns[at] as JoinedTurn];
    if (turn.number + 1 !== next.number) return undefined;
    // Where turns have no numbers, only its speech shows that one was lost.
    // Stryker disable next-line EqualityOperator: speech at a turn's edge is that turn's, and no orphan
    if (orphans.some(({ atMs }) => atMs > turn.endMs && atMs < next.atMs)) return undefined;
    if (turn.trigger !== "silence") return turn;
  }
  return undefined;
}

/**
 * "Yes... go ahead" can be two inputs, of which the second cuts the reply to the first. That reply
 * then looks like a question which made no sound.
 */
export function mayBeTwoBreaths(
  { questions }: Confirmation,
  message: MessageVerdict | undefined,
  turns: readonly TurnVerdict[],
  position: number,
): boolean {
  const turn = turns[position];
  if (questions.length > 0 || !turn || turn.tools.length > 0) return false;
  if (message?.delivery !== "interrupted" || turn.messages.some((one) => sentSpeech(one) !== false))
    return false;
  const before = turns[position - 1]?.messages.at(-1)?.delivery;
  return before === "sent" || before === "played";
}
