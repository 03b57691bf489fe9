// The package's entry. Every name here is a promise to keep, so there are few.
import { readTraces } from "./collector/otlp/traces.js";
import type { Evidence } from "./processor/model/evidence.js";
import type { Worded } from "./processor/model/reason.js";
import type { Verdicts as CodedVerdicts } from "./processor/model/verdict.js";

export { type JudgeOptions, judge } from "./processor/judge.js";
export type { Evidence } from "./processor/model/evidence.js";
export type { FindingEvent } from "./server/context.js";
export { DeadairSpanProcessor, type SpanProcessorOptions } from "./server/span-processor.js";

export type Verdicts = Worded<CodedVerdicts>;

/**
 * Reads the evidence in one OTLP trace request: protobuf as bytes, or JSON as text. It throws if the
 * request, or any span in it, cannot be read, so that a lost span is never taken for a missing one.
 */
export function evidenceFromOtlp(
  request: Uint8Array | string,
  options: { readonly questions?: readonly string[] } = {},
): Evidence[] {
  const encoding = typeof request === "string" ? "json" : "protobuf";
  const { evidence, malformed, problem } = readTraces(Buffer.from(request), encoding, options);
  if (malformed > 0) throw new Error(`A span cannot be read: ${problem}`);
  return evidence;
}
