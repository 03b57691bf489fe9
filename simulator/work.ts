import { GEN_AI } from "../collector/sources/gen-ai.js";
import { HOOK_ATTRIBUTE } from "../collector/sources/hook/names.js";
import type { ToolOutcome } from "../processor/model/evidence.js";
import type { Stages, WorkCall } from "../processor/model/verdict.js";
import type { CallTrace } from "./call-trace.js";

/** The tools that need no yes, each with its usual time, its share of turns, and what it says first. */
export const LOOK_UPS = [
  { name: "get_balance", medianMs: 220, share: 0.2, filler: null },
  { name: "search_transactions", medianMs: 1400, share: 0.26, filler: "marked" },
  // It says "one moment" as a message of its own, which nothing marks as a filler.
  { name: "fetch_statement", medianMs: 8500, share: 0.04, filler: "unmarked" },
] as const;

export type LookUp = (typeof LOOK_UPS)[number];

/** Writes one turn's model and tool calls as the hook does. They run in series, and each ends now. */
export class TurnWork {
  readonly tools: Pick<WorkCall, "name" | "outcome">[] = [];
  #toolsMs = 0;
  #modelMs = 0;

  constructor(
    readonly trace: CallTrace,
    readonly turnId: string,
  ) {}

  model(startMs: number): void {
    this.trace.hook("chat", this.turnId, { [GEN_AI.operation]: "chat" }, startMs);
    this.#modelMs += this.trace.nowMs - startMs;
  }

  tool(name: string, startMs: number, outcome: ToolOutcome = "succeeded"): void {
    const attributes = {
      [GEN_AI.operation]: "execute_tool",
      [GEN_AI.tool]: name,
      [HOOK_ATTRIBUTE.toolOutcome]: outcome,
      [GEN_AI.errorType]: outcome === "failed" ? "tool_error" : undefined,
    };
    this.trace.hook(`execute_tool ${name}`, this.turnId, attributes, startMs);
    this.#toolsMs += this.trace.nowMs - startMs;
    this.tools.push({ name, outcome });
  }

  /** The stages of a wait that held all of this work, and then the making of the answer's speech. */
  stagesOf(waitMs: number, speechMs: number): Stages {
    const rounded = (durationMs: number): number => Math.round(durationMs * 10) / 10;
    return {
      tools: rounded(this.#toolsMs),
      model: rounded(this.#modelMs),
      speech: rounded(speechMs),
      other: rounded(waitMs - this.#toolsMs - this.#modelMs - speechMs),
    };
  }
}
