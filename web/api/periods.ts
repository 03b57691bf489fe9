import type { ServerResponse } from "node:http";
import { VANTAGES } from "../../processor/model/verdict.js";
import {
  DEFAULT_OBJECTIVES,
  type Latency,
  type LatencyOptions,
  latencyOfStore,
  type Objectives,
  type Range,
  type Report,
  reportOfStore,
  weekUnlessGiven,
} from "../../report/index.js";
import type { StoreReader } from "../../store/store.js";
import { Problem } from "../problem.js";
import type { Parameters } from "./parameters.js";

export const PERIOD_FILTERS = ["agent", "vantage", "synthetic", "from", "to"] as const;
export type PeriodParameters = Parameters<(typeof PERIOD_FILTERS)[number]>;

const DAY_MS = 86_400e3;

/**
 * Answers the questions that read every call of a period. Each holds the period's turns in memory,
 * so those of a kind take turns, and each stops when whoever asked has gone.
 */
export class Periods {
  readonly objectives: Objectives;
  readonly #store: StoreReader;
  readonly #now: () => number;
  readonly #latencies = oneAtATime();
  readonly #reports = oneAtATime();

  constructor(store: StoreReader, now: () => number, objectives: Objectives = DEFAULT_OBJECTIVES) {
    this.objectives = objectives;
    this.#store = store;
    this.#now = now;
  }

  latency(parameters: PeriodParameters, asker: ServerResponse): Promise<Latency> {
    const nowMs = this.#now();
    const { toMs = nowMs, fromMs = toMs - DAY_MS } = parameters.range(nowMs);
    const range = checked({ fromMs, toMs }, nowMs);
    const options = optionsOf(parameters, asker, "");
    return this.#latencies(() => latencyOfStore(this.#store, range, options));
  }

  report(parameters: PeriodParameters, asker: ServerResponse, baseUrl = ""): Promise<Report> {
    const nowMs = this.#now();
    const range = checked(parameters.range(nowMs), nowMs);
    const options = { ...optionsOf(parameters, asker, baseUrl), objectives: this.objectives };
    return this.#reports(() => reportOfStore(this.#store, range, options));
  }
}

function checked(given: Partial<Range>, nowMs: number): Range {
  if (given.fromMs !== undefined && given.fromMs >= (given.toMs ?? nowMs)) {
    throw new Problem(400, "from: it has to be earlier than to, which is now unless it is given.");
  }
  return weekUnlessGiven(given, nowMs);
}

function optionsOf(
  parameters: PeriodParameters,
  asker: ServerResponse,
  baseUrl: string,
): LatencyOptions {
  const gone = new AbortController();
  asker.once("close", () => gone.abort());
  return {
    agent: parameters.text("agent"),
    vantage: parameters.choice("vantage", VANTAGES),
    includeSynthetic: parameters.flag("synthetic"),
    baseUrl,
    signal: gone.signal,
  };
}

function oneAtATime(): <Result>(task: () => Promise<Result>) => Promise<Result> {
  let queue: Promise<unknown> = Promise.resolve();
  return (task) => {
    const result = queue.then(task);
    queue = Promise.allSettled([result]);
    return result;
  };
}
