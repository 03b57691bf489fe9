import { DEFAULT_OBJECTIVES, type Objectives } from "../config/objectives.js";
import { type Framework, GUARD_DECISIONS } from "../processor/model/evidence.js";
import { findingId } from "../processor/model/finding.js";
import { DELIVERIES, type Delivery, type Vantage } from "../processor/model/verdict.js";
import { type CallSummary, RATES, type RateName } from "../processor/summary.js";
import type { Range } from "./range.js";
import { RetainedCalls } from "./retained-calls.js";
import type { Rate } from "./shape.js";
import { tidy } from "./statistics.js";
import { VantageTally } from "./vantage-tally.js";

/** Which calls count, and what they are held to. */
export interface Selection {
  readonly agent?: string;
  readonly environment?: string;
  readonly serviceVersion?: string;
  /** Compares with this release in the same period, and so leaves its calls out of the report's own. */
  readonly baselineVersion?: string;
  readonly includeSynthetic?: boolean;
  /** Of the calls before this time, retention has left only those with findings. */
  readonly retainedFromMs?: number;
  readonly objectives?: Objectives;
  /** For waits from the caller's side, if they differ. */
  readonly callerObjectives?: Objectives;
}

/** Takes in calls one by one, and keeps what a report needs of those that began in its range. */
export class PeriodTally {
  readonly vantages: Readonly<Record<Vantage, VantageTally>>;
  readonly agents = new Set<string>();
  readonly environments = new Set<string>();
  readonly serviceVersions = new Set<string>();
  readonly frameworks = new Set<Framework>();
  readonly syntheticCalls = { included: 0, left_out: 0 };
  readonly confirmations = zeroes(DELIVERIES) satisfies Record<Delivery, number>;
  /** The ids of their findings. */
  readonly acceptedUndelivered: string[] = [];
  readonly guard = zeroes(GUARD_DECISIONS);
  findings = 0;
  /** Those that count, with timed turns or without. */
  calls = 0;
  callsOutsideRange = 0;
  readonly retained: RetainedCalls;
  readonly selection: Selection;
  readonly #range: Range;
  readonly #events = zeroes(RATES);
  readonly #callsWithEvent = zeroes(RATES);
  #callsWithSpans = 0;
  #earliestMs = Infinity;
  #latestMs = -Infinity;

  constructor(range: Range, selection: Selection) {
    const { objectives = DEFAULT_OBJECTIVES, callerObjectives = objectives } = selection;
    this.vantages = {
      server: new VantageTally(objectives),
      caller: new VantageTally(callerObjectives),
    };
    this.#range = range;
    this.selection = selection;
    this.retained = new RetainedCalls(selection.retainedFromMs ?? -Infinity);
  }

  add(summary: CallSummary): void {
    const { call } = summary;
    if (call.at_ms < this.#range.fromMs || call.at_ms >= this.#range.toMs) {
      this.callsOutsideRange += 1;
      return;
    }
    const { agent, environment, serviceVersion, baselineVersion, includeSynthetic } =
      this.selection;
    this.agents.add(call.agent);
    if (agent !== undefined && agent !== call.agent) return;
    if (call.environment) this.environments.add(call.environment);
    if (environment !== undefined && environment !== call.environment) return;
    const version = call.service_version;
    if (version !== null) this.serviceVersions.add(version);
    if (serviceVersion === undefined ? version === baselineVersion : version !== serviceVersion)
      return;
    // A recorded run, which has no trace, is only here because someone named its file.
    const traced = call.trace_id !== null;
    if (call.synthetic) {
      const leftOut = traced && !includeSynthetic;
      this.syntheticCalls[leftOut ? "left_out" : "included"] += 1;
      if (leftOut) return;
    }

    for (const { id, delivery, accepted_undelivered, guard } of summary.confirmations) {
      this.confirmations[delivery] += 1;
      if (accepted_undelivered) this.acceptedUndelivered.push(findingId(call.trace_id, id));
      if (guard) this.guard[guard] += 1;
    }
    this.findings += summary.findings;
    for (const typical of this.retained.admit(summary)) this.#count(typical);
  }

  #count({ call, turns, events }: CallSummary): void {
    this.calls += 1;
    this.frameworks.add(call.framework);
    this.#noteTime(call.at_ms);
    for (const turn of turns) {
      this.vantages[turn.vantage].add(turn, call);
      this.#noteTime(turn.at_ms);
    }
    if (call.trace_id !== null) this.#addEvents(events);
  }

  get isPastRetention(): boolean {
    return this.#range.fromMs < (this.selection.retainedFromMs ?? -Infinity);
  }

  /** The server's, unless only the caller's side has turns. */
  get usualVantage(): Vantage {
    const { server, caller } = this.vantages;
    return server.table.length === 0 && caller.table.length > 0 ? "caller" : "server";
  }

  /** The range, with any open end drawn in to the calls. It stays open if they carry no time. */
  get span(): Range {
    const { fromMs, toMs } = this.#range;
    return {
      fromMs: Number.isFinite(fromMs) ? fromMs : Math.floor(this.#earliestMs),
      toMs: Number.isFinite(toMs) ? toMs : Math.floor(this.#latestMs) + 1,
    };
  }

  get rates(): Record<RateName, Rate> | null {
    if (this.#callsWithSpans === 0) return null;
    const rate = (name: RateName): Rate => ({
      count: this.#events[name],
      calls: this.#callsWithEvent[name],
      share_of_calls: tidy(this.#callsWithEvent[name] / this.#callsWithSpans),
    });
    return Object.fromEntries(RATES.map((name) => [name, rate(name)])) as Record<RateName, Rate>;
  }

  #noteTime(atMs: number): void {
    // Zero stands for a time that was not recorded.
    if (atMs <= 0) return;
    this.#earliestMs = Math.min(this.#earliestMs, atMs);
    this.#latestMs = Math.max(this.#latestMs, atMs);
  }

  #addEvents(events: readonly RateName[]): void {
    this.#callsWithSpans += 1;
    if (events.length === 0) return;
    for (const name of events) this.#events[name] += 1;
    for (const name of new Set(events)) this.#callsWithEvent[name] += 1;
  }
}

function zeroes<Key extends string>(keys: readonly Key[]): Record<Key, number> {
  return Object.fromEntries(keys.map((key) => [key, 0])) as Record<Key, number>;
}
