import type { Verdict } from "../../processor/model/verdict.js";

export const OPEN_FINDINGS_PATH = "/findings?review=open";

/** What every section takes, even one that it does not narrow, so as to hand it on to the next. */
export const SHARED_FILTERS = [
  "agent",
  "environment",
  "from",
  "to",
  "vantage",
  "synthetic",
] as const;

export function callPath(id: string, anchor?: string): string {
  return `/calls/${encodeURIComponent(id)}${anchor ? `#${encodeURIComponent(anchor)}` : ""}`;
}

/** A finding that was opened from the list, and that list's query. */
export interface ListVisit {
  readonly finding: string;
  readonly list: string;
}

export function findingPath(callId: string, { finding, list }: ListVisit): string {
  const query = new URLSearchParams(list ? { finding, list } : { finding });
  return `${callPath(callId)}?${query}#${encodeURIComponent(finding)}`;
}

/** The trace id names one call, where a conversation id may name several. */
export function narrowestId(subject: Pick<Verdict, "trace_id" | "conversation_id">): string {
  return subject.trace_id ?? subject.conversation_id;
}

export function traceLink(traceUrl: string, traceId: string): string {
  // Grafana's links hold the id inside percent-encoded JSON, braces and all.
  const placeholder = /\{trace_id\}|%7Btrace_id%7D/i;
  const parts = traceUrl.split(placeholder);
  return (parts.length > 1 ? parts : [traceUrl, ""]).join(encodeURIComponent(traceId));
}

export function turnAnchor(turn: number | null): string {
  return `turn-${turn}`;
}
