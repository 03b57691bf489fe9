import { existsSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import type { Truth } from "../../../examples/live-calls.js";
import { type Need, samplePath } from "../needs.js";

/** One call to examples/pipecat on pipecat-ai 1.15.0. `batches` are its OTLP requests, in order. */
export interface Recording {
  truth: Truth;
  isStreaming: boolean;
  batches: any[];
}

export const RECORDINGS: Recording[] = gunzipSync(
  readFileSync(new URL("recordings.jsonl.gz", import.meta.url)),
)
  .toString()
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

export const pipecatSamples: Need = {
  name: "the Pipecat sample calls in ../shared",
  present: existsSync(samplePath("frameworks/pipecat/traces.jsonl")),
};

export function batchesOf(scenario: string, guard = "off"): any[] {
  const found = RECORDINGS.find(
    ({ truth }) => truth.scenario === scenario && truth.guard === guard,
  );
  if (!found) throw new Error(`no recording of ${scenario}`);
  return found.batches;
}

/** The same requests, with only the spans that `keep` takes. It may change them. */
export function only(batches: any[], keep: (span: any, scope: string) => boolean): any[] {
  const copies = structuredClone(batches);
  for (const scoped of copies.flatMap(({ resourceSpans }) => resourceSpans[0].scopeSpans)) {
    scoped.spans = scoped.spans.filter((span: any) => keep(span, scoped.scope.name));
  }
  return copies;
}

/** What an agent without our file would have sent. */
export const withoutFile = (batches: any[]) =>
  only(batches, (_, scope) => scope !== "deadair.hook");
