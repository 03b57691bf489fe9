import type { Work } from "../model/evidence.js";
import type { Stages, TurnVerdict, WorkCall } from "../model/verdict.js";

/** The wait for an answer, on the agent's clock. */
export interface AnswerWait {
  readonly fromMs: number;
  readonly ms: number;
  /** When the answer's speech began to be made. */
  readonly speechFromMs: number;
}

type Split = Pick<TurnVerdict, "tools" | "models" | "answer_stages_ms">;

const tenths = (durationMs: number): number => Math.round(durationMs * 10) / 10;

/**
 * Splits a wait into stages. Each moment goes to the first that was running of a tool, a model and the
 * answer's speech, and of two tools or two models, to the one that began first. `work` is in time
 * order. Unless the agent `reportsWork`, its tools and model took an unknown part of `other`.
 */
export function splitWait(
  work: readonly Work[],
  wait: AnswerWait | null,
  reportsWork: boolean,
): Split {
  const taken: [fromMs: number, toMs: number][] = [];
  const take = (fromMs: number, toMs: number): number => {
    if (!wait) return 0;
    const endMs = Math.min(toMs, wait.fromMs + wait.ms);
    let atMs = Math.max(fromMs, wait.fromMs);
    let freeMs = 0;
    for (const other of taken) {
      freeMs += Math.max(0, Math.min(other[0], endMs) - atMs);
      atMs = Math.max(atMs, other[1]);
    }
    taken.push([fromMs, toMs]);
    taken.sort((left, right) => left[0] - right[0]);
    return freeMs + Math.max(0, endMs - atMs);
  };
  const callsOf = (wanted: Work["operation"]): WorkCall[] => {
    const calls: WorkCall[] = [];
    for (const { operation, name, atMs, endMs, outcome } of work) {
      if (operation !== wanted) continue;
      const waited_ms = wait && tenths(take(atMs, endMs));
      calls.push({ name, ms: tenths(endMs - atMs), outcome, started_at_ms: atMs, waited_ms });
    }
    return calls;
  };
  const [tools, models] = [callsOf("tool"), callsOf("model")];
  if (!wait) return { tools, models, answer_stages_ms: null };
  const waitedFor = (calls: readonly WorkCall[]): number | null =>
    reportsWork ? tenths(calls.reduce((sum, { waited_ms }) => sum + (waited_ms ?? 0), 0)) : null;
  const speech = tenths(take(wait.speechFromMs, Infinity));
  const known = { tools: waitedFor(tools), model: waitedFor(models), speech };
  return { tools, models, answer_stages_ms: withOther(wait.ms, known) };
}

/** Rounding each part can make their sum this much too long. */
const ROUNDING_MS = 1;

/** What the known stages leave is `other`. If they are longer than the wait, none of them holds. */
export function withOther(waitMs: number, known: Omit<Stages, "other"> | null): Stages {
  const { tools = null, model = null, speech = null } = known ?? {};
  const other = tenths(waitMs - (tools ?? 0) - (model ?? 0) - (speech ?? 0));
  if (other < -ROUNDING_MS) return withOther(waitMs, null);
  return { tools, model, speech, other: Math.max(0, other) };
}
