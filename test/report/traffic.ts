import { NO_VERDICTS, type Verdicts } from "../../processor/model/verdict.js";
import { type ReportOptions, reportOfBatches } from "../../report/index.js";
import { Random } from "../../simulator/random.js";

export const DAY_MS = 86_400_000;
export const WEEK_START_MS = Date.UTC(2026, 2, 9);
export const WEEK = { fromMs: WEEK_START_MS, toMs: WEEK_START_MS + 7 * DAY_MS };

let callsMade = 0;

/** One call's verdicts. A turn given as a number was answered after that many milliseconds. */
export function call(turns: (number | object)[], fields: Record<string, unknown> = {}): Verdicts {
  callsMade += 1;
  const verdict = {
    conversation_id: `c${callsMade}`,
    trace_id: callsMade.toString(16).padStart(32, "0"),
    id: "call",
    at_ms: WEEK_START_MS,
    call_id: null,
    agent: "bank",
    synthetic: false,
    service_version: null,
    rasa_version: null,
    voice: null,
    ended_at_ms: null,
    channel: null,
    asr_provider: null,
    language: null,
    speech_failed: false,
    ...fields,
  };
  return {
    ...NO_VERDICTS,
    calls: [verdict],
    turns: turns.map((turn, index): any => ({
      conversation_id: verdict.conversation_id,
      trace_id: verdict.trace_id,
      id: `t${index}`,
      at_ms: verdict.at_ms + index,
      turn: index + 1,
      trigger: "speech",
      vantage: "server",
      outcome: "answered",
      first_audio_ms: null,
      answer_ms: null,
      invalid_waits: 0,
      abandoned_after_ms: null,
      processing_ms: null,
      first_byte_ms: null,
      tts_provider: null,
      tts_model: null,
      language: null,
      cache: null,
      messages: [],
      tools: [],
      models: [],
      answer_stages_ms: null,
      input_started_at_ms: null,
      input_ended_at_ms: null,
      ended_at_ms: null,
      ...(typeof turn === "number" ? { first_audio_ms: turn, answer_ms: turn } : turn),
    })),
  };
}

export interface Shape {
  calls?: number;
  turnsPerCall?: number;
  /** How much calls differ from one another, and turns within a call, on a log scale. */
  callSpread?: number;
  turnSpread?: number;
  cacheHits?: number;
  /** The share of calls in which no turn is answered. */
  deadCalls?: number;
  versions?: [string, ...string[]];
  startMs?: number;
  /** Changes a turn, given its fields and its call's. */
  change?: (turn: any, random: Random) => object | false;
}

export const slower = (turn: any, byMs: number) => ({
  first_audio_ms: turn.first_audio_ms + byMs,
  answer_ms: turn.answer_ms + byMs,
});

/** A week of calls in which provider, channel, language and agent have nothing to do with speed. */
export function* traffic(seed: number, shape: Shape = {}): Generator<Verdicts> {
  const { calls = 400, turnsPerCall = 5, callSpread = 0.2, turnSpread = 0.3 } = shape;
  const random = new Random(seed, 0);
  for (let made = 0; made < calls; made++) {
    const tts_provider = random.pick(["cartesia", "deepgram", "azure"]);
    const fields = {
      at_ms: (shape.startMs ?? WEEK_START_MS) + random.between(0, 7 * DAY_MS - 1000),
      agent: random.pick(["bank", "cards"]),
      channel: random.pick(["twilio", "twilio", "browser_audio"]),
      language: random.pick(["en", "en", "de"]),
      service_version: random.pick(shape.versions ?? ["1.0"]),
    };
    const callMs = random.around(900, callSpread);
    const dead = random.chance(shape.deadCalls ?? 0.01);
    const turns = Array.from({ length: turnsPerCall }, () => {
      if (dead) return { outcome: "unanswered", tts_provider };
      const hit = random.chance(shape.cacheHits ?? 0.3);
      const first_audio_ms = random.around(callMs, turnSpread) * (hit ? 0.5 : 1);
      const answer_ms = first_audio_ms + (random.chance(0.3) ? random.around(2500) : 0);
      const turn = { first_audio_ms, answer_ms, tts_provider, cache: hit ? "hit" : "miss" };
      return { ...turn, ...shape.change?.({ ...fields, ...turn }, random) };
    });
    yield call(turns, fields);
  }
}

export const reportOn = (calls: Iterable<Verdicts>, options: ReportOptions = {}) =>
  reportOfBatches(calls, undefined, options);

export const against = (before: Iterable<Verdicts>, after: Iterable<Verdicts>) =>
  reportOn(after, { baseline: { file: "before.json", batches: before } });
