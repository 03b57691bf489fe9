import type { Objectives } from "../config/objectives.js";
import { compareText } from "../processor/model/order.js";
import type { CallSummary, TimedTurn } from "../processor/summary.js";
import { ObjectiveTally } from "./objectives.js";
import type { SlowTurn, Stages, Wait } from "./shape.js";
import { tidy } from "./statistics.js";
import { TurnTable } from "./turn-table.js";

const SLOWEST_COUNT = 10;

/** All that is kept of one vantage's timed turns. */
export class VantageTally {
  readonly table = new TurnTable();
  readonly objectives: Readonly<Record<Wait, ObjectiveTally>>;
  /** Slowest first. */
  readonly slowest: Omit<SlowTurn, "url">[] = [];
  invalidWaits = 0;
  readonly #stages = { n: 0, processingMs: 0, firstByteMs: 0, firstAudioMs: 0 };

  constructor(objectives: Objectives) {
    this.objectives = {
      first_audio: new ObjectiveTally(objectives.first_audio),
      answer: new ObjectiveTally(objectives.answer),
    };
  }

  add(turn: TimedTurn, call: CallSummary["call"]): void {
    const { first_audio_ms, answer_ms, outcome, abandoned_after_ms } = turn;
    this.table.add(turn, call);
    // An invalid wait means that there was audio, at a time that cannot be trusted.
    const firstOutcome = turn.invalid_waits > 0 ? "unverified" : outcome;
    this.objectives.first_audio.add(first_audio_ms, firstOutcome, abandoned_after_ms);
    this.objectives.answer.add(answer_ms, outcome, abandoned_after_ms);
    this.invalidWaits += turn.invalid_waits;
    this.#addStages(turn);
    this.#rank(turn, call);
  }

  get stages(): Stages | null {
    const { n, processingMs, firstByteMs, firstAudioMs } = this.#stages;
    if (n === 0) return null;
    return {
      n,
      processing: tidy(processingMs / n),
      first_byte: tidy(firstByteMs / n),
      other: tidy((firstAudioMs - processingMs - firstByteMs) / n),
    };
  }

  #addStages({ first_audio_ms, processing_ms, first_byte_ms }: TimedTurn): void {
    if (first_audio_ms === null || processing_ms === null || first_byte_ms === null) return;
    this.#stages.n += 1;
    this.#stages.processingMs += processing_ms;
    this.#stages.firstByteMs += first_byte_ms;
    this.#stages.firstAudioMs += first_audio_ms;
  }

  #rank(turn: TimedTurn, call: CallSummary["call"]): void {
    const waitedMs =
      turn.answer_ms ?? turn.abandoned_after_ms ?? turn.unanswered_ms ?? turn.first_audio_ms;
    if (waitedMs === null || waitedMs < (this.slowest[SLOWEST_COUNT - 1]?.waited_ms ?? 0)) return;
    this.slowest.push({
      conversation_id: call.conversation_id,
      trace_id: call.trace_id,
      agent: call.agent,
      turn: turn.turn,
      at_ms: turn.at_ms,
      outcome: turn.outcome,
      waited_ms: waitedMs,
      first_audio_ms: turn.first_audio_ms,
      answer_ms: turn.answer_ms,
      tts_provider: turn.tts_provider,
    });
    this.slowest.sort(
      (left, right) =>
        right.waited_ms - left.waited_ms ||
        left.at_ms - right.at_ms ||
        compareText(left.conversation_id, right.conversation_id),
    );
    this.slowest.splice(SLOWEST_COUNT);
  }
}
