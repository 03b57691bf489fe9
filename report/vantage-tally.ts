import type { Objectives } from "../config/objectives.js";
import { compareText } from "../processor/model/order.js";
import type { TurnVerdict } from "../processor/model/verdict.js";
import { validWait } from "../processor/rules/waits.js";
import type { WholeCall } from "./calls.js";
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

  add(turn: TurnVerdict, whole: WholeCall): void {
    const { first_audio_ms, answer_ms, outcome, abandoned_after_ms } = turn;
    this.table.add(turn, whole.call);
    // An invalid wait means that there was audio, at a time that cannot be trusted.
    const firstOutcome = turn.invalid_waits > 0 ? "unverified" : outcome;
    this.objectives.first_audio.add(first_audio_ms, firstOutcome, abandoned_after_ms);
    this.objectives.answer.add(answer_ms, outcome, abandoned_after_ms);
    this.invalidWaits += turn.invalid_waits;
    this.#addStages(turn);
    this.#rank(turn, whole);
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

  #addStages({ first_audio_ms, processing_ms, first_byte_ms }: TurnVerdict): void {
    if (first_audio_ms === null || processing_ms === null || first_byte_ms === null) return;
    this.#stages.n += 1;
    this.#stages.processingMs += processing_ms;
    this.#stages.firstByteMs += first_byte_ms;
    this.#stages.firstAudioMs += first_audio_ms;
  }

  #rank(turn: TurnVerdict, whole: WholeCall): void {
    const waitedMs =
      turn.answer_ms ?? turn.abandoned_after_ms ?? waitInVain(turn, whole) ?? turn.first_audio_ms;
    if (waitedMs === null || waitedMs < (this.slowest[SLOWEST_COUNT - 1]?.waited_ms ?? 0)) return;
    this.slowest.push({
      conversation_id: turn.conversation_id,
      trace_id: turn.trace_id,
      agent: whole.call.agent,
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

/** How long the caller is known to have waited for an answer that never came. */
function waitInVain(turn: TurnVerdict, whole: WholeCall): number | null {
  const fromMs = turn.input_ended_at_ms;
  if (turn.outcome !== "unanswered" || fromMs === null) return null;
  const until = (atMs: number | null): number | null =>
    atMs === null ? null : validWait(atMs - fromMs);
  return until(endOfSilence(turn, whole)) ?? until(turn.ended_at_ms);
}

/** When the caller spoke again, the agent prompted them or the call ended. Null if a turn was lost. */
function endOfSilence(turn: TurnVerdict, { call, turns }: WholeCall): number | null {
  let latest = turn;
  for (let at = turns.indexOf(turn) + 1; at < turns.length; at++) {
    const next = turns[at] as TurnVerdict;
    if (next.vantage !== turn.vantage) continue;
    if (next.turn !== latest.turn + 1) return null;
    const spoken = next.messages.find((message) => message.first_audio_at_ms !== null);
    const atMs = next.input_started_at_ms ?? next.input_ended_at_ms ?? spoken?.first_audio_at_ms;
    if (typeof atMs === "number") return atMs;
    latest = next;
  }
  // The call's end is on the server's clock.
  return (turn.vantage === "server" ? call.ended_at_ms : null) ?? latest.ended_at_ms;
}
