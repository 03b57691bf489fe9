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

const NONE: readonly never[] = [];
const NOTHING_TO_SPLIT: Split = { tools: NONE, models: NONE, answer_stages_ms: null };

/** Time is counted in whole tenths of a millisecond, so that the parts add up exactly. */
const inTenths = (durationMs: number): number => Math.round(durationMs * 10);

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
  if (!wait && work.length === 0) return NOTHING_TO_SPLIT;
  const unclaimed = wait && new Unclaimed(wait);
  const tools = callsOf(work, "tool", unclaimed);
  const models = callsOf(work, "model", unclaimed);
  if (!unclaimed) return { tools, models, answer_stages_ms: null };
  const known = {
    tools: reportsWork ? waitedFor(tools) : null,
    model: reportsWork ? waitedFor(models) : null,
    speech: unclaimed.claim(wait.speechFromMs, Infinity),
  };
  return { tools, models, answer_stages_ms: withOther(wait.ms, known) };
}

/** What the known stages leave is `other`. If they are longer than the wait, none of them holds. */
export function withOther(waitMs: number, known: Omit<Stages, "other"> | null): Stages {
  if (known) {
    const { tools, model, speech } = known;
    const other = inTenths(waitMs) - inTenths((tools ?? 0) + (model ?? 0) + (speech ?? 0));
    if (other >= 0) return { tools, model, speech, other: other / 10 };
  }
  return { tools: null, model: null, speech: null, other: waitMs };
}

function callsOf(
  work: readonly Work[],
  wanted: Work["operation"],
  unclaimed: Unclaimed | null,
): readonly WorkCall[] {
  if (work.length === 0) return NONE;
  const calls: WorkCall[] = [];
  for (const { operation, name, atMs, endMs, outcome } of work) {
    if (operation !== wanted) continue;
    const waited_ms = unclaimed?.claim(atMs, endMs) ?? null;
    calls.push({ name, ms: inTenths(endMs - atMs) / 10, outcome, started_at_ms: atMs, waited_ms });
  }
  return calls;
}

function waitedFor(calls: readonly WorkCall[]): number {
  let sumMs = 0;
  for (const { waited_ms } of calls) sumMs += waited_ms ?? 0;
  return inTenths(sumMs) / 10;
}

/** The parts of a wait that no stage has yet. */
class Unclaimed {
  readonly #fromMs: number;
  /** Each part's start and end, in order, in tenths from the wait's start. */
  readonly #edges: number[];

  constructor({ fromMs, ms }: AnswerWait) {
    this.#fromMs = fromMs;
    this.#edges = [0, inTenths(ms)];
  }

  /** Takes what is left between two times, and returns its length in milliseconds. */
  claim(fromMs: number, toMs: number): number {
    const edges = this.#edges;
    const from = inTenths(fromMs - this.#fromMs);
    const to = from + inTenths(toMs - fromMs);
    let claimed = 0;
    for (let at = edges.length - 1; at > 0 && (edges[at] as number) > from; at -= 2) {
      const start = Math.max(edges[at - 1] as number, from);
      const end = Math.min(edges[at] as number, to);
      if (start >= end) continue;
      claimed += end - start;
      if (end === edges[at]) edges[at] = start;
      else edges.splice(at, 0, start, end);
    }
    return claimed / 10;
  }
}
