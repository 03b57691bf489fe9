import { RESOURCE } from "../collector/sources/rasa/names.js";
import type { MessageVerdict, TurnVerdict } from "../processor/model/verdict.js";
import { CallTrace } from "./call-trace.js";
import {
  Conversation,
  type Plot,
  type SimulatedConfirmation,
  type SimulatedTurn,
} from "./conversation.js";
import type { PlainSpan } from "./plain-span.js";
import { Random } from "./random.js";
import type { TurnWork } from "./work.js";

export { type PlainSpan, toOtlpJson } from "./plain-span.js";

export interface SimulationOptions extends Partial<Plot> {
  readonly seed?: number;
  readonly startMs?: number;
  readonly conversationId?: string;
  readonly agent?: string;
  readonly environment?: string;
  readonly serviceVersion?: string;
  readonly channel?: string;
  readonly ttsProvider?: string;
  readonly asrProvider?: string;
  /** Marks the call as a test call, which objectives leave out. */
  readonly synthetic?: boolean;
}

type ExpectedTurn = Pick<TurnVerdict, "turn" | "trigger" | "first_audio_ms" | "answer_ms"> & {
  readonly messages: Pick<MessageVerdict, "role" | "delivery">[];
  /** These two are given only for a turn with work. */
  readonly tools?: TurnWork["tools"];
  readonly answer_stages_ms?: TurnVerdict["answer_stages_ms"];
};

export interface SimulatedCall {
  readonly traceId: string;
  readonly startMs: number;
  readonly endMs: number;
  /** In the order in which they end, which is the order of export. The root is last. */
  readonly spans: readonly PlainSpan[];
  /** What the script did, and when. */
  readonly turns: readonly SimulatedTurn[];
  /** What the judge must find. */
  readonly expected: {
    readonly conversation_id: string;
    readonly turns: ExpectedTurn[];
    readonly confirmations: SimulatedConfirmation[];
  };
}

const DEFAULT_START_MS = Date.UTC(2026, 0, 5, 9);
const DEFAULT_FAULT_SHARE = 0.02;

/** Invents one call as Rasa would trace it. The same options and index give the same call. */
export function simulateCall(options: SimulationOptions = {}, index = 0): SimulatedCall {
  const { seed = 1, startMs = DEFAULT_START_MS, question } = options;
  const random = new Random(seed, index);
  const conversationId = options.conversationId ?? `simulated-${random.hex(16)}`;
  const setting = {
    resource: {
      [RESOURCE.agent]: options.agent ?? "simulated-bank",
      [RESOURCE.environment]: options.environment,
      [RESOURCE.serviceVersion]: options.serviceVersion,
      [RESOURCE.synthetic]: options.synthetic || undefined,
    },
    conversationId,
    channel: options.channel ?? "twilio_media_streams",
    ttsProvider: options.ttsProvider ?? "simulated-tts",
    asrProvider: options.asrProvider ?? "simulated-asr",
  };
  const trace = new CallTrace(setting, random, startMs);
  const conversation = new Conversation(trace, {
    turns: Math.max(options.turns ?? random.integer(3, 9), question ? 3 : 1),
    faultShare: options.faultShare ?? DEFAULT_FAULT_SHARE,
    slowness: options.slowness ?? 1,
    question,
    work: options.work,
    slowTool: options.slowTool,
    guardWatches: options.guardWatches,
  });
  conversation.play();
  const { turns, confirmations } = conversation;
  return {
    traceId: trace.traceId,
    startMs,
    endMs: trace.nowMs,
    spans: trace.spans.sort((left, right) => left.endMs - right.endMs),
    turns,
    expected: { conversation_id: conversationId, turns: turns.map(expectedOf), confirmations },
  };
}

function expectedOf({
  turn,
  trigger,
  inputEndedAtMs,
  messages,
  work,
}: SimulatedTurn): ExpectedTurn {
  const timed = trigger === "speech" || trigger === "dtmf";
  const waitFor = (atMs: number | null = null): number | null =>
    timed && atMs !== null ? atMs - inputEndedAtMs : null;
  // A simulated filler never fails, and the answer is always last.
  const answer = messages.at(-1);
  const answerMs = waitFor(answer?.firstAudioAtMs);
  const speechMs = (answer?.firstAudioAtMs ?? 0) - (answer?.startMs ?? 0);
  return {
    turn,
    trigger,
    first_audio_ms: waitFor(messages[0]?.firstAudioAtMs),
    answer_ms: answerMs,
    messages: messages.map(({ role, delivery }) => ({ role, delivery })),
    ...(work && {
      tools: work.tools,
      answer_stages_ms: answerMs === null ? null : work.stagesOf(answerMs, speechMs),
    }),
  };
}

/** Calls that begin `spacingMs` apart. */
export function* simulateCalls(
  count: number,
  options: SimulationOptions & { readonly spacingMs?: number } = {},
): Generator<SimulatedCall> {
  const { startMs = DEFAULT_START_MS, spacingMs = 1000 } = options;
  for (let index = 0; index < count; index += 1) {
    yield simulateCall({ ...options, startMs: startMs + index * spacingMs }, index);
  }
}
