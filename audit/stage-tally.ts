import { STAGES, type Stage, type TurnVerdict } from "../processor/model/verdict.js";

const SLOWEST_KEPT = 3;
/** Names are users' text, and there may be any number of them. Later ones count only in the stage. */
const MAX_TOOL_NAMES = 1000;

/** One part of many waits. */
export class Part {
  totalMs = 0;
  longestMs = 0;

  add(durationMs: number): void {
    this.totalMs += durationMs;
    this.longestMs = Math.max(this.longestMs, durationMs);
  }
}

/** Where the server's waits for answers went. */
export class StageTally {
  /** These three cover only the turns that report work, so that their means add up. */
  readonly stages = new Map<Stage, Part>(STAGES.map((stage) => [stage, new Part()]));
  readonly tools = new Map<string | null, Part>();
  withWork = 0;
  withoutWork = 0;
  /** An agent may report its tools and not its model. */
  hasModels = false;
  /** Slowest first. */
  readonly slowest: TurnVerdict[] = [];

  add(turn: TurnVerdict): void {
    const { answer_stages_ms: stages, answer_ms: answerMs } = turn;
    if (turn.vantage !== "server" || stages === null || answerMs === null) return;
    const rank = this.slowest.findLastIndex(({ answer_ms }) => (answer_ms ?? 0) >= answerMs) + 1;
    if (rank < SLOWEST_KEPT) {
      this.slowest.splice(rank, 0, turn);
      this.slowest.splice(SLOWEST_KEPT);
    }
    if (stages.tools === null) {
      this.withoutWork += 1;
      return;
    }
    this.withWork += 1;
    this.hasModels ||= turn.models.length > 0;
    for (const [stage, part] of this.stages) part.add(stages[stage] ?? 0);
    for (const { name, waited_ms } of turn.tools) {
      if (!this.tools.has(name) && this.tools.size < MAX_TOOL_NAMES) {
        this.tools.set(name, new Part());
      }
      this.tools.get(name)?.add(waited_ms ?? 0);
    }
  }
}
