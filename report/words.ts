import type { GuardDecision } from "../processor/model/evidence.js";
import { FRAMEWORKS, type Framework } from "../processor/model/evidence.js";
import type { Vantage } from "../processor/model/verdict.js";
import { isShare } from "./changes.js";
import type { Changes, Measure, Split, Wait } from "./shape.js";

const SERVER_SCOPES: Readonly<Record<Framework, string>> = {
  rasa:
    "Rasa's server figures run from the final transcript or keypad entry to the start of sending. They " +
    "leave out end-of-speech detection, the network and playback, so callers wait longer than this.",
  livekit:
    "LiveKit's server figures run from the end of the caller's voice to the start of sending. They " +
    "include end-of-speech detection, and leave out the network and playback.",
  pipecat:
    "Pipecat's server figures run from the end of the caller's voice to the start of sending. They " +
    "include end-of-speech detection, and leave out the network and playback.",
};

/** What a vantage's waits measure, for calls of these frameworks. If none is named, for all. */
export function scopeOfWaits(vantage: Vantage, frameworks: ReadonlySet<Framework>): string {
  if (vantage === "caller") {
    return "Caller figures run from the end of the caller's voice to audio at the caller's side.";
  }
  const named = FRAMEWORKS.filter((framework) => frameworks.has(framework));
  return (named.length > 0 ? named : FRAMEWORKS).map((name) => SERVER_SCOPES[name]).join(" ");
}

export const WAIT_NAMES: Readonly<Record<Wait, string>> = {
  first_audio: "First audio",
  answer: "Answer",
};

export const MEASURE_NAMES: Readonly<Record<Measure, string>> = {
  first_audio_p50: "First audio p50",
  first_audio_p95: "First audio p95",
  answer_p50: "Answer p50",
  answer_p95: "Answer p95",
  unanswered: "Unanswered turns",
  abandoned: "Abandoned turns",
  unverified: "Unverified turns",
};

export const DIMENSION_NAMES: Readonly<Record<Split["dimension"], string>> = {
  agent: "agent",
  tts_provider: "TTS provider",
  asr_provider: "ASR provider",
  service_version: "service version",
  tts_model: "TTS model",
  channel: "channel",
  language: "language",
  cache: "cache",
  rasa_version: "Rasa version",
  voice: "voice",
  vantage: "vantage",
};

export const UNKNOWN_VALUE = "(not reported)";
export const NO_FIGURE = "–";

const LONGEST_NAME = 80;

/** A user's name for something, on one line and short enough for a sentence. */
export function shownName(name: string): string {
  const characters = [...name.replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ")];
  return characters.slice(0, LONGEST_NAME).join("") + (characters.length > LONGEST_NAME ? "…" : "");
}

/** Such as "a, b, c and 4 more". */
export function listNames(names: Iterable<string>, most = 5): string {
  const all = [...names].sort();
  const shown = all.slice(0, most).map(shownName).join(", ");
  return all.length > most ? `${shown} and ${formatNumber(all.length - most)} more` : shown;
}

/** Making a format costs far more than using one. */
const numberFormats = new Map<string, Intl.NumberFormat>();

export function formatNumber(value: number, mostDecimals = 0, fewestDecimals = 0): string {
  const key = `${fewestDecimals}-${mostDecimals}`;
  const digits = { maximumFractionDigits: mostDecimals, minimumFractionDigits: fewestDecimals };
  const format = numberFormats.get(key) ?? new Intl.NumberFormat("en-US", digits);
  numberFormats.set(key, format);
  return format.format(value).replace("-", "−");
}

export function counted(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatMs(ms: number | null): string {
  return ms === null ? NO_FIGURE : `${formatNumber(ms)} ms`;
}

/** Never rounds some to none, or nearly all to all. */
export function formatShare(share: number | null): string {
  if (share === null) return NO_FIGURE;
  if (share > 0 && share < 0.0001) return "<0.01%";
  if (share < 1 && share > 0.9999) return ">99.99%";
  return `${formatNumber(share * 100, share < 0.01 || share > 0.9 ? 2 : 1)}%`;
}

export function formatMeasure(measure: Measure, value: number | null): string {
  return isShare(measure) ? formatShare(value) : formatMs(value);
}

/** A signed difference, in milliseconds or percentage points. */
export function formatChange(measure: Measure, change: number | null, withUnit = true): string {
  if (change === null) return NO_FIGURE;
  const [size, unit] = isShare(measure)
    ? [formatNumber(Math.abs(change) * 100, 2), " pt"]
    : [formatNumber(Math.abs(change)), " ms"];
  const sign = size === "0" ? "" : change > 0 ? "+" : "−";
  return `${sign}${size}${withUnit ? unit : ""}`;
}

export function nameObjective(wait: Wait, thresholdMs: number): string {
  return `${WAIT_NAMES[wait]} within ${formatNumber(thresholdMs / 1000, 3)} s`;
}

/** Such as "Answer p50 rose from 900 ms to 1,400 ms". */
export function describeChange(measure: Measure, changes: Changes): string {
  const { baseline, current, change } = changes[measure];
  const [from, to] = [formatMeasure(measure, baseline), formatMeasure(measure, current)];
  return `${MEASURE_NAMES[measure]} ${(change ?? 0) < 0 ? "fell" : "rose"} from ${from} to ${to}`;
}

/** Such as "2026-03-02 14:05", in UTC. Midnight is left as the date alone. */
export function formatTime(at: string | number): string {
  const date = new Date(at);
  if (!(date.getTime() > 0)) return NO_FIGURE;
  return date.toISOString().slice(0, 16).replace("T", " ").replace(" 00:00", "");
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export const GUARD_WORDS: Readonly<Record<GuardDecision, string>> = {
  allowed: "Let the tool run",
  refused: "Prevented the action",
  would_refuse: "Would have prevented it, and was only watching",
  failed_open: "Could not tell, and let the tool run",
};
