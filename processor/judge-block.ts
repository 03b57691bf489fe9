import { join } from "./join/index.js";
import type { Joined, JoinedTurn, Message } from "./join/joined.js";
import { type Block, blockOf, type Carry, FIRST_CARRY } from "./model/block.js";
import type { Call } from "./model/call.js";
import { inEnvironmentOf } from "./model/environment.js";
import type { Evidence } from "./model/evidence.js";
import { UNKNOWN_AGENT } from "./model/finding.js";
import { mapped, sortIfNeeded } from "./model/order.js";
import type { CallerReport } from "./model/playback-report.js";
import {
  byTime,
  type CallVerdict,
  type TurnVerdict,
  type UnboundEvent,
  type Verdicts,
} from "./model/verdict.js";
import type { CallerView } from "./playback/caller-view.js";
import type { Connection } from "./playback/connections.js";
import { joinReports } from "./playback/join.js";
import { timeOfReport } from "./playback/pairing.js";
import { confirmationVerdict, findQuestion } from "./rules/confirmations.js";
import {
  addConfirmedTools,
  type ConfirmTools,
  confirmToolsOf,
  withoutOthersRuns,
} from "./rules/confirmed-tools.js";
import { judgeDelivery } from "./rules/delivery.js";
import { isFiller } from "./rules/fillers.js";
import { gapsOf } from "./rules/gaps.js";
import { addOutcomesOfRuns, awaitsGuard } from "./rules/guard.js";
import { loggedAsSilent, weighLog } from "./rules/missing-audio.js";
import { isPending, isSpeechFailure, momentsOf } from "./rules/moments.js";
import { type Confirmation, reportedConfirmations } from "./rules/questions.js";
import { takenReply } from "./rules/replies.js";
import { messageVerdict, turnVerdict } from "./rules/turns.js";
import { type Unbind, unboundEvent } from "./rules/unbound.js";

export interface Rules extends ConfirmTools {
  /** How long into a silent message the caller can cut in and still excuse it. */
  readonly toleranceMs: number;
}

export interface JudgedBlock {
  /** All but the call's own. Each has a time within the block. */
  readonly verdicts: Verdicts;
  /** For the next block. */
  readonly carry: Carry;
  /** The ids of the turns that have more to come, for as long as this is the call's last block. */
  readonly running: readonly string[];
  /** The ids of the confirmations whose yes the guard may yet prove to have refused. */
  readonly awaitingGuard: readonly string[];
}

/** One step of the fold. `reports` are those of the call's connection that fall in the block. */
export function judgeBlock(
  block: Block,
  connection: Connection | undefined,
  reports: readonly CallerReport[],
  rules: Rules,
): JudgedBlock {
  const { origin } = block.call;
  const confirmTools = confirmToolsOf(rules, origin);
  const unbound: UnboundEvent[] = [];
  const unbind: Unbind = (piece, reason) => {
    const atMs =
      connection && piece.kind === "caller-report"
        ? timeOfReport(piece, connection.offsetMs)
        : piece.atMs;
    const event = unboundEvent(piece, reason, origin.traceId, atMs);
    if (unbound.every(({ id }) => id !== event.id)) unbound.push(event);
  };

  const joined = join(block);
  const asked = reportedConfirmations(withoutOthersRuns(block, rules), joined, unbind);
  addOutcomesOfRuns(asked, block.work);
  if (confirmTools.length > 0) addConfirmedTools(asked, block.work, joined, confirmTools);
  const questions = mapped(asked, (_, at) => findQuestion(joined, asked, at));
  const bySpans = judgeTurns(block, joined, questions, rules.toleranceMs, unbind);

  const views = connection && joinReports(reports, bySpans, connection, unbind);
  const turns = views ? mapped(bySpans, (turn) => withPlayback(turn, views.get(turn))) : bySpans;

  const ids: string[] = [];
  const confirmations = mapped(asked, (confirmation, at) => {
    const position = joined.turns.indexOf(confirmation.turn as JoinedTurn);
    const turn = turns[position];
    const message = turn?.messages.find(({ id }) => id === questions[at]?.id);
    const asker = turn?.id ?? String(Math.floor(confirmation.atMs));
    ids.push(asker);
    return confirmationVerdict(block, joined, turns, {
      id: `${asker}.q${ids.filter((id) => id === asker).length}`,
      confirmation,
      question: questions[at],
      reply: takenReply(joined, confirmation.replies),
      turn,
      message,
      caller: views?.get(bySpans[position] as TurnVerdict),
    });
  });

  const awaitingGuard = confirmations.filter((_, at) => awaitsGuard(asked[at] as Confirmation));

  const moments = momentsOf(block, turns, confirmations);
  const gaps = gapsOf(block, joined);
  for (const { verdict } of views?.values() ?? []) turns.push(verdict);
  return {
    verdicts: {
      calls: [],
      turns: sortIfNeeded(turns, byTime),
      confirmations: sortIfNeeded(confirmations, byTime),
      moments: sortIfNeeded(moments, byTime),
      gaps: sortIfNeeded(gaps, byTime),
      unbound_events: sortIfNeeded(unbound, byTime),
    },
    carry: {
      turnNumber: joined.turnNumber,
      provider: joined.provider,
      speechFailed: block.carry.speechFailed || moments.some(isSpeechFailure),
      hasWork: block.carry.hasWork || block.work.length > 0,
      awaitsReply: isPending(block.carry, confirmations, Infinity),
    },
    running: joined.turns.filter(({ isRunning }) => isRunning).map(({ id }) => id),
    awaitingGuard: mapped(awaitingGuard, ({ id }) => id),
  };
}

/** The caller's side is matched to a call by this many of its first turns. */
export const OPENING_TURNS = 8;

/** Those turns with no regard to questions or reports, which is enough to match reports to. */
export function openingTurns(
  call: Call,
  evidence: readonly Evidence[],
  rules: Rules,
): TurnVerdict[] {
  let turns = 0;
  const end = evidence.findIndex(({ kind }) => kind === "turn" && ++turns > OPENING_TURNS);
  const block = blockOf(call, FIRST_CARRY, end < 0 ? evidence : evidence.slice(0, end));
  return judgeTurns(block, join(block), [], rules.toleranceMs, () => {});
}

/** A block's turns as the agent's own evidence shows them. */
function judgeTurns(
  block: Block,
  joined: Joined,
  questions: readonly (Message | undefined)[],
  toleranceMs: number,
  unbind: Unbind,
): TurnVerdict[] {
  const logged = loggedAsSilent(block, joined, unbind);
  let { hasWork } = block.carry;
  return mapped(joined.turns, (turn) => {
    hasWork ||= turn.work.length > 0;
    const messages = mapped(turn.messages, (message) => {
      const judged = judgeDelivery(message, toleranceMs);
      const answerRole = questions.includes(message) ? "confirmation" : "answer";
      const role = isFiller(message, turn) ? "filler" : answerRole;
      return messageVerdict(
        message,
        role,
        logged.includes(message) ? weighLog(judged, message) : judged,
      );
    });
    return turnVerdict(block.call.origin, turn, messages, hasWork);
  });
}

function withPlayback(turn: TurnVerdict, view: CallerView | undefined): TurnVerdict {
  if (!view) return turn;
  const messages = turn.messages.map((message) => {
    const { delivery, reason } = view.messages.get(message.id) ?? message;
    return { ...message, delivery, reason };
  });
  return { ...turn, messages };
}

/** `carry` is that of the call's last block. */
export function callVerdict(
  { origin, root, atMs }: Call,
  carry: Carry,
  connection: Connection | undefined,
): CallVerdict {
  const framework = origin.framework ?? "rasa";
  const call: CallVerdict = {
    conversation_id: origin.conversationId,
    trace_id: origin.traceId,
    id: "call",
    at_ms: atMs,
    call_id: origin.callId,
    agent: origin.agent ?? UNKNOWN_AGENT,
    synthetic: origin.synthetic || (connection?.isSynthetic ?? false),
    service_version: origin.serviceVersion,
    rasa_version: framework === "rasa" ? origin.frameworkVersion : null,
    voice: origin.voice,
    ended_at_ms: root?.endMs ?? null,
    channel: root?.channel ?? null,
    asr_provider: root?.asrProvider ?? null,
    language: root?.language ?? null,
    speech_failed: carry.speechFailed,
    framework,
  };
  return inEnvironmentOf(origin, call);
}
