import type { ServerResponse } from "node:http";
import { InvalidArgumentError } from "commander";
import { type GivenObjective, parseReportObjective } from "../../config/objectives.js";
import { NO_POLICIES, type Policies, reportObjectives } from "../../config/policy.js";
import { VANTAGES } from "../../processor/model/verdict.js";
import {
  type Latency,
  type LatencyOptions,
  latencyOfStore,
  type Objectives,
  type Range,
  type Report,
  reportOfStore,
  weekUnlessGiven,
} from "../../report/index.js";
import { DAY_MS } from "../../report/parse-time.js";
import type { RetainedReader } from "../../store/store.js";
import type { WebContext } from "../context.js";
import { Problem, quote } from "../problem.js";
import type { Parameters } from "./parameters.js";

export const LATENCY_FILTERS = [
  "agent",
  "environment",
  "vantage",
  "synthetic",
  "service_version",
  "from",
  "to",
] as const;
export const REPORT_FILTERS = [...LATENCY_FILTERS, "baseline_version", "objective"] as const;
export type LatencyParameters = Parameters<(typeof LATENCY_FILTERS)[number]>;
export type ReportParameters = Parameters<(typeof REPORT_FILTERS)[number]>;

/**
 * Answers the questions that read every call of a period. Each holds the period's turns in memory,
 * so those of a kind take turns, and each stops when whoever asked has gone.
 */
export class Periods {
  readonly #policies: Policies;
  readonly #store: RetainedReader;
  readonly #now: () => number;
  readonly #latencies = oneAtATime();
  readonly #reports = oneAtATime();

  constructor({ store, now, policies = NO_POLICIES }: WebContext) {
    this.#policies = policies;
    this.#store = store;
    this.#now = now;
  }

  latency(parameters: LatencyParameters, asker: ServerResponse): Promise<Latency> {
    const nowMs = this.#now();
    const { toMs = nowMs, fromMs = toMs - DAY_MS } = parameters.range(nowMs);
    const range = checked({ fromMs, toMs }, nowMs);
    const options = this.#optionsOf(parameters, asker, "");
    return this.#latencies(async () =>
      latencyOfStore(this.#store, range, await this.#withRetention(options)),
    );
  }

  report(parameters: ReportParameters, asker: ServerResponse, baseUrl = ""): Promise<Report> {
    const nowMs = this.#now();
    const range = checked(parameters.range(nowMs), nowMs);
    const asked = parameters.all("objective").map(objectiveOf);
    const options = {
      ...this.#optionsOf(parameters, asker, baseUrl),
      baselineVersion: baselineVersionOf(parameters),
      ...reportObjectives(this.#policies, parameters.text("agent"), asked),
    };
    return this.#reports(async () =>
      reportOfStore(this.#store, range, await this.#withRetention(options)),
    );
  }

  async #withRetention<Options extends LatencyOptions>(options: Options): Promise<Options> {
    return { ...options, retainedFromMs: await this.#store.retainedFromMs() };
  }

  objectivesOf({ agent, vantage }: Latency): Objectives {
    const { objectives, callerObjectives } = reportObjectives(this.#policies, agent ?? undefined);
    return vantage === "caller" ? callerObjectives : objectives;
  }

  #optionsOf(
    parameters: LatencyParameters,
    asker: ServerResponse,
    baseUrl: string,
  ): LatencyOptions {
    const gone = new AbortController();
    asker.once("close", () => gone.abort());
    return {
      agent: parameters.text("agent"),
      environment: parameters.text("environment"),
      serviceVersion: parameters.text("service_version"),
      vantage: parameters.choice("vantage", VANTAGES),
      includeSynthetic: parameters.flag("synthetic"),
      baseUrl,
      signal: gone.signal,
    };
  }
}

function checked(given: Partial<Range>, nowMs: number): Range {
  if (given.fromMs !== undefined && given.fromMs >= (given.toMs ?? nowMs)) {
    throw new Problem(400, "from: it has to be earlier than to, which is now unless it is given.");
  }
  return weekUnlessGiven(given, nowMs);
}

function baselineVersionOf(parameters: ReportParameters): string | undefined {
  const baseline = parameters.text("baseline_version");
  const release = parameters.text("service_version");
  // Either mistake would compare calls with themselves, and so could pass a gate.
  if (baseline === undefined || (release !== undefined && release !== baseline)) return baseline;
  throw new Problem(
    400,
    "baseline_version: give another release as service_version, to compare with it.",
  );
}

function objectiveOf(spec: string): GivenObjective {
  try {
    return parseReportObjective(spec);
  } catch (error) {
    if (!(error instanceof InvalidArgumentError)) throw error;
    throw new Problem(400, `objective: ${quote(spec)} cannot be used. ${error.message}`);
  }
}

function oneAtATime(): <Result>(task: () => Promise<Result>) => Promise<Result> {
  let queue: Promise<unknown> = Promise.resolve();
  return (task) => {
    const result = queue.then(task);
    queue = Promise.allSettled([result]);
    return result;
  };
}
