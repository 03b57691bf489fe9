import { CoverageTally } from "../processor/coverage.js";
import { FRAMEWORKS, type Framework } from "../processor/model/evidence.js";
import { needsReview } from "../processor/model/finding.js";
import type { Delivery, Outcome, Vantage, Verdicts } from "../processor/model/verdict.js";
import { counted } from "../report/words.js";
import { StageTally } from "./stage-tally.js";

/** The turns of one vantage that were timed or owed an answer. */
export interface VantageWaits {
  readonly firstAudioMs: number[];
  readonly answerMs: number[];
  readonly outcomes: Map<Outcome, number>;
  turns: number;
  invalid: number;
}

const SCOPE = {
  server: "Spans show what the agent sent, not what played.",
  rasa: "Rasa's server waits leave out end-of-speech detection.",
  livekit: "LiveKit's server waits include end-of-speech detection.",
  pipecat: "Pipecat's server waits include end-of-speech detection, and need deadair_pipecat.py.",
  recorded:
    "A recorded run shows the audio in each turn as a whole, which may have been another message's.",
  always: "No evidence here shows what a person heard, and missing evidence is never a pass.",
};

/** What an audit found in all, and whether that needs a person. */
export class Summary {
  readonly coverage = new CoverageTally();
  readonly deliveries = new Map<Delivery, number>();
  readonly waits = new Map<Vantage, VantageWaits>();
  readonly stages = new StageTally();
  readonly frameworks = new Set<Framework>();
  calls = 0;
  confirmations = 0;
  toReview = 0;
  acceptedUndelivered = 0;
  unbound = 0;
  warnings = 0;
  ignored = 0;
  #hasRecordedTurns = false;

  add({ calls, turns, confirmations, unbound_events }: Verdicts): void {
    this.calls += calls.length;
    for (const { framework } of calls) this.frameworks.add(framework);
    this.unbound += unbound_events.length;
    for (const confirmation of confirmations) {
      this.confirmations += 1;
      this.toReview += Number(needsReview(confirmation));
      this.acceptedUndelivered += Number(confirmation.accepted_undelivered);
      increment(this.deliveries, confirmation.delivery);
    }
    for (const turn of turns) {
      this.#hasRecordedTurns ||= turn.trace_id === null;
      const waits = this.#waitsOf(turn.vantage);
      if (turn.outcome === "untimed") continue;
      waits.turns += 1;
      waits.invalid += turn.invalid_waits;
      increment(waits.outcomes, turn.outcome);
      if (turn.first_audio_ms !== null) waits.firstAudioMs.push(turn.first_audio_ms);
      if (turn.answer_ms !== null) waits.answerMs.push(turn.answer_ms);
      this.stages.add(turn);
    }
  }

  /** Each reason why the files cannot be called clear. */
  get reviewReasons(): string[] {
    const { confirmations, toReview, unbound, warnings } = this;
    return [
      confirmations === 0 &&
        "No confirmation was found. Add hook spans, tracker events or logs, or pass --confirm-tool or --question.",
      toReview > 0 && `${toReview} of ${counted(confirmations, "confirmation")} cannot be cleared.`,
      unbound > 0 && `${counted(unbound, "event")} could not be bound to a confirmation.`,
      warnings > 0 && `${counted(warnings, "part")} of the input could not be read.`,
    ].filter((reason) => reason !== false);
  }

  get reviewRequired(): boolean {
    return this.reviewReasons.length > 0;
  }

  /** What this evidence can and cannot show. */
  get scope(): string {
    return [
      this.waits.has("server") && SCOPE.server,
      ...FRAMEWORKS.map(
        (name) => this.waits.has("server") && this.frameworks.has(name) && SCOPE[name],
      ),
      this.#hasRecordedTurns && SCOPE.recorded,
      SCOPE.always,
    ]
      .filter(Boolean)
      .join(" ");
  }

  #waitsOf(vantage: Vantage): VantageWaits {
    let waits = this.waits.get(vantage);
    if (!waits) {
      waits = { firstAudioMs: [], answerMs: [], outcomes: new Map(), turns: 0, invalid: 0 };
      this.waits.set(vantage, waits);
    }
    return waits;
  }
}

function increment<Key>(counts: Map<Key, number>, key: Key): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}
