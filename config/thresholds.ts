import { InvalidArgumentError } from "commander";
import {
  formatDuration,
  formatShare,
  named,
  parseCount,
  parseDurationMs,
  parseShare,
  splitPair,
} from "./values.js";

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
  "unbound-reports": {
    unit: "count",
    value: 2,
    meaning: "Unbound questions and replies in an hour, from a source that binds none",
  },
  lag: { unit: "seconds", value: 120, meaning: "How late judging may run" },
  rebalances: { unit: "count", value: 10, meaning: "Rebalances that a node may see in 15 minutes" },
} as const satisfies Record<string, Threshold>;

export type ThresholdName = keyof typeof THRESHOLDS;
export type Thresholds = Readonly<Record<ThresholdName, number>>;

export const DEFAULT_THRESHOLDS = Object.fromEntries(
  Object.entries(THRESHOLDS).map(([name, { value }]) => [name, value]),
) as Thresholds;

function parseSeconds(text: string): number {
  const seconds = parseDurationMs(text) / 1000;
  if (Number.isInteger(seconds) && seconds >= 30 && seconds <= 30 * 86_400) return seconds;
  throw new InvalidArgumentError("Expected whole seconds, from 30s to 30d.");
}

const UNIT_PARSERS = { count: parseCount, share: parseShare, seconds: parseSeconds };

const UNIT_FORMATS = {
  count: String,
  share: formatShare,
  seconds: (seconds: number) => formatDuration(seconds * 1000),
};

export function formatThreshold(name: ThresholdName, value: number): string {
  return UNIT_FORMATS[THRESHOLDS[name].unit](value);
}

export function parseThreshold(text: string): [ThresholdName, number] {
  const [key, value] = splitPair(text);
  const name = named("the name", Object.keys(THRESHOLDS) as ThresholdName[], key);
  const parsed = UNIT_PARSERS[THRESHOLDS[name].unit](value);
  // The outage fires at its share, and the other alerts only above theirs.
  if (THRESHOLDS[name].unit === "share" && parsed === 1 && name !== "outage-share") {
    throw new InvalidArgumentError("No share is above 100%, so the alert could never fire.");
  }
  return [name, parsed];
}
