import type { CoverageCount } from "../coverage.js";
import type { Piece } from "./evidence.js";

export const TEST_RESULTS = ["passed", "failed", "could_not_run"] as const;
export type TestResult = (typeof TEST_RESULTS)[number];

/** A scenario that is no longer run. */
export const RETIRED = "retired";

export interface Standing {
  readonly result: TestResult | typeof RETIRED;
  /** How often the scenario is due. Null leaves its schedule as it was, as a take by hand should. */
  readonly everyMs: number | null;
}

/**
 * The test caller's word on a scenario. It is of no call, since there may have been none, and is
 * dated by its arrival, since a caller's clock that ran ahead would outrank every later result.
 */
export interface TestCall extends Piece<"test-call", null>, Standing {
  readonly scenario: string;
}

/**
 * A scenario is stored as two coverage counts, its result and its interval. Each takes the place of
 * the example conversation, as the one field in which the latest wins.
 */
export function testCallCounts(piece: TestCall, arrivedAtMs: number): CoverageCount[] {
  const { origin, scenario, result, everyMs } = piece;
  const row = {
    agent: origin.agent as string,
    name: scenario,
    count: 1,
    lastSeenAtMs: arrivedAtMs,
  };
  const counts: CoverageCount[] = [{ ...row, kind: "test_result", conversationId: result }];
  const schedule = result === RETIRED ? RETIRED : everyMs;
  if (schedule) counts.push({ ...row, kind: "test_schedule", conversationId: String(schedule) });
  return counts;
}

export function isOfTestCall({ kind }: CoverageCount): boolean {
  return kind === "test_result" || kind === "test_schedule";
}

export interface StoredScenario {
  readonly agent: string;
  readonly scenario: string;
  readonly result: TestResult;
  readonly toldAtMs: number;
  readonly schedule: { readonly everyMs: number; readonly dueAtMs: number } | null;
}

/** Those that have not been retired. */
export function scenariosIn(coverage: readonly CoverageCount[]): StoredScenario[] {
  const live = (wanted: CoverageCount["kind"]): CoverageCount[] =>
    coverage.filter(({ kind, conversationId }) => kind === wanted && conversationId !== RETIRED);
  const schedules = new Map(
    live("test_schedule").map(({ agent, name, conversationId, lastSeenAtMs }) => {
      const everyMs = Number(conversationId);
      return [`${agent}\0${name}`, { everyMs, dueAtMs: lastSeenAtMs + everyMs }];
    }),
  );
  return live("test_result").map(({ agent, name, conversationId, lastSeenAtMs }) => ({
    agent,
    scenario: name,
    result: conversationId as TestResult,
    toldAtMs: lastSeenAtMs,
    schedule: schedules.get(`${agent}\0${name}`) ?? null,
  }));
}
