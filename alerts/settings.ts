import type { Wait } from "../metrics/labels.js";

export interface Objective {
  readonly wait: Wait;
  readonly vantage: string;
  /** Null for every agent that has no objective of its own for this wait and vantage. */
  readonly agent: string | null;
  readonly withinSeconds: number;
  /** The share of turns that should meet it. Null turns the objective off. */
  readonly target: number | null;
}

interface Threshold {
  readonly unit: "count" | "share" | "seconds";
  readonly value: number;
  readonly meaning: string;
}

export const THRESHOLDS = {
  "outage-calls": { unit: "count", value: 3, meaning: "Failed calls that make an outage" },
  "outage-share": { unit: "share", value: 0.5, meaning: "Their share of the agent's calls" },
  "silent-share": { unit: "share", value: 0.02, meaning: "Share of messages that are silent" },
  "underrun-share": { unit: "share", value: 0.1, meaning: "Share of turns with an underrun" },
  "unverified-share": {
    unit: "share",
    value: 0.1,
    meaning: "Share of messages, or of turns, left unverified",
  },
  "rootless-share": { unit: "share", value: 0.1, meaning: "Share of calls that lose their root" },
  "share-events": {
    unit: "count",
    value: 5,
    meaning: "Bad events that the four shares above need before they alert",
  },
  "burn-misses": {
    unit: "count",
    value: 20,
    meaning: "Missed turns that a burn rate needs in its long window",
  },
  "usual-calls": {
    unit: "count",
    value: 10,
    meaning: "Calls in half an hour that count as usual traffic",
  },
  "sourceless-turns": {
    unit: "count",
    value: 20,
    meaning: "Turns after which a confirmation source should have been seen",
  },
  "source-silence": {
    unit: "seconds",
    value: 6 * 3600,
    meaning: "How long a confirmation source may go unseen",
  },
  lag: { unit: "seconds", value: 120, meaning: "How late judging may run" },
  rebalances: { unit: "count", value: 10, meaning: "Rebalances that a node may see in 15 minutes" },
} as const satisfies Record<string, Threshold>;

export type ThresholdName = keyof typeof THRESHOLDS;
export type Thresholds = Readonly<Record<ThresholdName, number>>;

export interface AlertSettings {
  readonly objectives: readonly Objective[];
  readonly thresholds: Thresholds;
  readonly agentsWithoutConfirmations: readonly string[];
  /** The three addresses that links are made from. None ends in a slash. */
  readonly publicUrl: string;
  readonly grafanaUrl: string;
  readonly runbookUrl: string;
}

/** A duration as Prometheus writes it, in the largest unit that holds it whole. */
export function durationText(seconds: number): string {
  if (seconds % 3600 === 0) return `${seconds / 3600}h`;
  return seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`;
}
