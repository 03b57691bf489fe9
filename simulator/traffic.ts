import { meterCall, type TimedReport } from "./client.js";
import { Random } from "./random.js";
import { type PlainSpan, type SimulationOptions, simulateCall } from "./simulate.js";

export const DEMO_AGENT = "simulated-bank";
export const HISTORY_DAYS = 14;

/** What is due to be sent. */
export interface Traffic {
  readonly spans: PlainSpan[];
  readonly reports: TimedReport[];
}

const DAY_MS = 86_400_000;
const CALLS_A_DAY = 48;
const LIVE_SPACING_MS = 2000;
/** Live calls begin this long ago, so that some are under way, and some over, from the start. */
export const HEAD_START_MS = 120_000;
const CALLS_BETWEEN_SILENT_QUESTIONS = 45;
const BROWSER_SHARE = 0.3;
/** For this long one tool has been slow, which gives the report a story. */
const SLOW_FOR_MS = 4 * DAY_MS;

/** The demo's simulated callers: two weeks of history, and then a call every two seconds. */
export class DemoTraffic {
  readonly #startedAtMs: number;
  readonly #random: Random;
  #calls = 0;
  #liveCalls = 0;
  #pending: Traffic = { spans: [], reports: [] };

  constructor(startedAtMs: number) {
    this.#startedAtMs = startedAtMs;
    // Seeded by the time, so that a second run on the same data folder repeats no id.
    this.#random = new Random(startedAtMs, -1);
  }

  /** What the live calls have finished since the last time. */
  due(nowMs: number): Traffic {
    // After a laptop's sleep, the calls that were missed stay missed.
    const earliest = Math.floor((nowMs - this.#startedAtMs) / LIVE_SPACING_MS);
    if (earliest > this.#liveCalls) this.#liveCalls = earliest;
    for (; ; this.#liveCalls += 1) {
      const startMs = this.#startedAtMs - HEAD_START_MS + this.#liveCalls * LIVE_SPACING_MS;
      if (startMs > nowMs) break;
      const scripted = this.#liveCalls % CALLS_BETWEEN_SILENT_QUESTIONS === 0;
      const plot = scripted ? ({ question: "silent", turns: 3 } as const) : {};
      this.#addCall(this.#pending, { startMs, faultShare: scripted ? 0 : 0.03, ...plot });
    }
    const { spans, reports } = this.#pending;
    this.#pending = {
      spans: spans.filter(({ endMs }) => endMs > nowMs),
      reports: reports.filter(({ atMs }) => atMs > nowMs),
    };
    return {
      spans: spans.filter(({ endMs }) => endMs <= nowMs),
      reports: reports.filter(({ atMs }) => atMs <= nowMs),
    };
  }

  /** The whole calls of one past day, where day 1 ends shortly before the live calls begin. */
  history(daysAgo: number): Traffic {
    const traffic: Traffic = { spans: [], reports: [] };
    const dayStartMs = this.#startedAtMs - 3 * HEAD_START_MS - daysAgo * DAY_MS;
    for (let call = 0; call < CALLS_A_DAY; call += 1) {
      const startMs = Math.round(dayStartMs + this.#random.between(0, DAY_MS));
      this.#addCall(traffic, { startMs, faultShare: 0.012 });
    }
    return traffic;
  }

  #addCall(traffic: Traffic, options: SimulationOptions & { startMs: number }): void {
    const inBrowser = this.#random.chance(BROWSER_SHARE);
    const onSecondProvider = this.#random.chance(0.35);
    const slow = options.startMs > this.#startedAtMs - SLOW_FOR_MS;
    this.#calls += 1;
    const call = simulateCall(
      {
        ...options,
        seed: this.#startedAtMs,
        agent: DEMO_AGENT,
        channel: inBrowser ? "browser_audio" : "twilio_media_streams",
        ttsProvider: onSecondProvider ? "simulated-tts-b" : "simulated-tts-a",
        work: true,
        guardWatches: true,
        slowTool: slow ? "search_transactions" : undefined,
      },
      this.#calls,
    );
    traffic.spans.push(...call.spans);
    if (inBrowser) traffic.reports.push(...meterCall(call, this.#random));
  }
}
