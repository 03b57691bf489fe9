import { z } from "zod";
import type { CallerReport } from "../../processor/caller/report.js";
import { CALLER_SCOPE, CALLER_SPAN, readCallerReport } from "./read-report.js";

const MAX_REPORTS = 16;

const SCALAR = z.union([
  z.object({ stringValue: z.string() }).transform((value) => value.stringValue),
  z.object({ boolValue: z.boolean() }).transform((value) => value.boolValue),
  z.object({ doubleValue: z.number() }).transform((value) => value.doubleValue),
  z
    .object({ intValue: z.union([z.int(), z.string().regex(/^-?\d+$/)]) })
    .transform((value) => Number(value.intValue)),
]);
const ARRAY = z
  .object({ arrayValue: z.object({ values: z.array(SCALAR).default([]) }) })
  .transform((value) => value.arrayValue.values);
const SPAN = z.object({
  name: z.literal(CALLER_SPAN),
  attributes: z.array(z.object({ key: z.string(), value: z.union([SCALAR, ARRAY]) })),
});
const SCOPE_SPANS = z.object({
  scope: z.object({ name: z.literal(CALLER_SCOPE) }),
  spans: z.array(SPAN),
});
const REQUEST = z.object({
  resourceSpans: z.array(z.object({ scopeSpans: z.array(SCOPE_SPANS) })),
});

/** Reads what a browser posted. It is all caller reports, or it is refused whole. */
export function readBrowserBody(text: string): { reports: CallerReport[] } | { problem: string } {
  const request = REQUEST.safeParse(parseJson(text));
  if (!request.success) {
    return { problem: `expected OTLP JSON with only "${CALLER_SPAN}" spans of ${CALLER_SCOPE}` };
  }
  const spans = request.data.resourceSpans
    .flatMap(({ scopeSpans }) => scopeSpans)
    .flatMap((scope) => scope.spans);
  if (spans.length > MAX_REPORTS) return { problem: `expected at most ${MAX_REPORTS} reports` };
  const reports: CallerReport[] = [];
  for (const { attributes } of spans) {
    const values = new Map(attributes.map(({ key, value }) => [key, value]));
    const read = readCallerReport((key) => values.get(key), { trusted: false, synthetic: false });
    if ("problem" in read) return read;
    reports.push(read.report);
  }
  return { reports };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
