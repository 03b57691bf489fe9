import { existsSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { readParsedTraces } from "../../../collector/otlp/traces.js";
import { type Need, samplePath } from "../needs.js";

/** What the stand-in speaker really played, for one of the caller's turns. */
export interface CallerTurn {
  line: string;
  first_audio_ms: number | null;
  answer_ms: number | null;
}

/**
 * One call to a real session of livekit-agents 1.8.10, with stand-in services. Bulky attributes and
 * stack frames were removed. `batches` are its OTLP requests, as it sent them.
 */
export interface Recording {
  scenario: string;
  /** Synthesis by request or by stream, or by request with `allow_pii=False`. */
  mode: "request" | "streaming" | "no-pii";
  caller_turns: CallerTurn[];
  batches: any[];
}

export const RECORDINGS: Recording[] = gunzipSync(
  readFileSync(new URL("recordings.jsonl.gz", import.meta.url)),
)
  .toString()
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** Words that the callers said, and that the agent said back. */
export const SPOKEN_WORDS = /Zebedee|indeedy/;

export const CONFIRM = { confirmTools: ["transfer_money"] };

export const liveKitSamples: Need = {
  name: "the LiveKit sample calls in ../shared",
  present: existsSync(samplePath("frameworks/livekit/traces.jsonl")),
};

export function recording(scenario: string): Recording {
  const found = RECORDINGS.find((one) => one.scenario === scenario);
  if (!found) throw new Error(`no recording of ${scenario}`);
  return structuredClone(found);
}

export const evidenceOf = (batches: readonly object[]) =>
  batches.flatMap((batch) => readParsedTraces(batch).evidence);

/** How far a wait is from the true one; Infinity if only one of the two has a sample. */
export function errorMs(waitMs: number | null, trueMs: number | null): number {
  if (waitMs === null || trueMs === null) return waitMs === trueMs ? 0 : Infinity;
  return Math.abs(waitMs - trueMs);
}
