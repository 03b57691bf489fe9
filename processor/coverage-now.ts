import type { AgentCoverage, CoverageProblem } from "./coverage.js";
import { SOURCES, type Source } from "./model/evidence.js";

/** What was seen within this time counts as the present. */
export const LATELY_MS = 3_600_000;

/**
 * `current` was seen lately. `stopped` was not, though the agent's turns went on long after it.
 * `unknown` was not, and there have been too few calls since to tell.
 */
export type Recency = "current" | "stopped" | "unknown";

export interface PresentProblem extends CoverageProblem {
  readonly state: Recency;
}

export interface PresentCoverage extends AgentCoverage {
  /** Null for a source that was never seen. */
  readonly source_states: Readonly<Record<Source, Recency | null>>;
  readonly problems: readonly PresentProblem[];
}

/** Coverage is counted for ever. This says which of it still holds. */
export function coverageNow(agent: AgentCoverage, nowMs: number): PresentCoverage {
  const recencyOf = (seenAtMs: number): Recency => {
    if (nowMs - seenAtMs <= LATELY_MS) return "current";
    return (agent.last_turn_at_ms ?? -Infinity) - seenAtMs > LATELY_MS ? "stopped" : "unknown";
  };
  const states = SOURCES.map((source) => {
    const seenAtMs = agent.sources[source];
    return [source, seenAtMs === null ? null : recencyOf(seenAtMs)];
  });
  return {
    ...agent,
    source_states: Object.fromEntries(states),
    problems: agent.problems.map((problem) => ({
      ...problem,
      // Only a source mends this one, however long the agent has been without calls.
      state: problem.kind === "no_source" ? "current" : recencyOf(problem.last_seen_at_ms),
    })),
  };
}
