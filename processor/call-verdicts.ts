import type { Call, Clue } from "./calls.js";
import { type Asking, joinAskings, type Unbound } from "./join/questions.js";
import { firstCutIn, wasTalkedOver } from "./join/rasa/cut-ins.js";
import { joinSpeech, type Speech } from "./join/rasa/speech.js";
import { type JoinedTurn, joinTurns } from "./join/rasa/turns.js";
import type { Turn } from "./model/evidence.js";
import { UNKNOWN_AGENT } from "./model/finding.js";
import { mapped } from "./model/order.js";
import type { CallerReport } from "./model/playback-report.js";
import type { CallVerdict, Role, TurnVerdict, UnboundEvent, Verdicts } from "./model/verdict.js";
import type { CallerJoin, CallerView } from "./playback/view.js";
import { confirmationVerdict, findQuestion, findReplyInput } from "./rules/confirmations.js";
import { ruleOn } from "./rules/delivery.js";
import { gapsOf } from "./rules/gaps.js";
import { loggedAsSilent, weighLog } from "./rules/missing-audio.js";
import { isSpeechFailure, momentsOf } from "./rules/moments.js";
import { messageVerdict, turnVerdict } from "./rules/turns.js";

/** A call judged by the agent's evidence, before the caller's side has had its say. */
export interface Draft {
  readonly call: Call;
  readonly speech: readonly Speech[];
  readonly joined: readonly JoinedTurn[];
  /** One for each of `joined`. */
  readonly turns: readonly TurnVerdict[];
  readonly questions: readonly PlacedQuestion[];
  readonly unbound: readonly Unbound[];
}

interface PlacedQuestion {
  readonly asking: Asking;
  /** Its turn's place in `joined`; -1 if that is unknown. */
  readonly position: number;
  readonly speech: Speech | undefined;
}

export function draftCall(call: Call, toleranceMs: number): Draft {
  const unbound: Unbound[] = [];
  const speech = joinSpeech(call);
  const joined = joinTurns(call, speech);
  const questions = placeQuestions(joinAskings(call, joined, unbound), joined);
  const asks = new Set(mapped(questions, (question) => question.speech));
  const logged = loggedAsSilent(call, speech, unbound);

  const judgeMessage = (turn: JoinedTurn, one: Speech) => {
    const ruling = ruleOn(one, {
      cutIn: firstCutIn(call, turn.span, one.atMs, one.endMs),
      talkedOver: wasTalkedOver(call, turn, one),
      toleranceMs,
    });
    const answerRole: Role = asks.has(one) ? "confirmation" : "answer";
    const role = turn.fillers.includes(one) ? "filler" : answerRole;
    return messageVerdict(one, role, logged.includes(one) ? weighLog(ruling, one) : ruling);
  };
  const turns = mapped(joined, (turn) =>
    turnVerdict(
      call,
      turn,
      mapped(turn.speech, (one) => judgeMessage(turn, one)),
    ),
  );
  return { call, speech, joined, turns, questions, unbound };
}

function placeQuestions(
  askings: readonly Asking[],
  joined: readonly JoinedTurn[],
): PlacedQuestion[] {
  const positions = new Map<Turn | undefined, number>(
    mapped(joined, ({ span }, position) => [span, position]),
  );
  return mapped(askings, (asking, index) => {
    const position = positions.get(asking.turn) ?? -1;
    const turn = joined[position];
    return { asking, position, speech: turn && findQuestion(asking, turn, askings[index + 1]) };
  });
}

export function finishCall(draft: Draft, views: CallerJoin["views"]): Verdicts {
  const { call } = draft;
  const callerViews = mapped(draft.turns, (turn) => views.get(turn));
  const turns = mapped(draft.turns, (turn, position) =>
    withCallerRulings(turn, callerViews[position]),
  );

  const askedBy = new Map<string, number>();
  const confirmations = mapped(draft.questions, ({ asking, position, speech }) => {
    const turn = turns[position];
    const asker = turn?.id ?? String(Math.floor(asking.atMs));
    const ordinal = (askedBy.get(asker) ?? 0) + 1;
    askedBy.set(asker, ordinal);
    const message = turn?.messages.find(({ id }) => id === speech?.id);
    return confirmationVerdict(call, {
      id: `${asker}.q${ordinal}`,
      asking,
      turn,
      message,
      replyInput: findReplyInput(call, asking, draft.joined),
      caller: callerViews[position],
    });
  });

  const reported = callerViews.filter((view) => view !== undefined);
  const moments = momentsOf(call, turns, confirmations);
  return {
    calls: [
      callVerdict(
        call,
        reported.some(({ synthetic }) => synthetic),
        moments.some(isSpeechFailure),
      ),
    ],
    turns: reported.length > 0 ? turns.concat(reported.map(({ verdict }) => verdict)) : turns,
    confirmations,
    moments,
    gaps: gapsOf(call, draft.joined, draft.speech, confirmations),
    unbound_events: mapped(draft.unbound, ({ clue, reason }) =>
      unboundEvent(clue, call.origin.traceId, reason),
    ),
  };
}

function withCallerRulings(turn: TurnVerdict, view: CallerView | undefined): TurnVerdict {
  if (!view) return turn;
  const messages = turn.messages.map((message) => {
    const { delivery, reason } = view.messages.get(message.id) ?? message;
    return { ...message, delivery, reason };
  });
  return { ...turn, messages };
}

function callVerdict(
  { origin, root, atMs }: Call,
  isTestCall: boolean,
  speechFailed: boolean,
): CallVerdict {
  return {
    conversation_id: origin.conversationId,
    trace_id: origin.traceId,
    id: "call",
    at_ms: atMs,
    call_id: origin.callId,
    agent: origin.agent ?? UNKNOWN_AGENT,
    synthetic: origin.synthetic || isTestCall,
    service_version: origin.serviceVersion,
    rasa_version: origin.frameworkVersion,
    voice: origin.voice,
    ended_at_ms: root?.endMs ?? null,
    channel: root?.channel ?? null,
    asr_provider: root?.asrProvider ?? null,
    language: root?.language ?? null,
    speech_failed: speechFailed,
  };
}

export function unboundEvent(
  piece: Clue | CallerReport,
  traceId: string | null,
  reason: string,
): UnboundEvent {
  const isSignal = piece.kind === "question" || piece.kind === "reply";
  const implied = piece.kind === "caller-report" ? "caller" : "logs";
  return {
    conversation_id: piece.origin.conversationId,
    trace_id: traceId,
    id: `${piece.id}.${piece.kind}`,
    at_ms: piece.atMs ?? 0,
    kind: piece.kind,
    source: isSignal ? piece.source : implied,
    tool: isSignal ? piece.tool : null,
    reason,
  };
}
