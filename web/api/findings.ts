import { TOOL_OUTCOMES } from "../../processor/model/evidence.js";
import { DISPOSITIONS } from "../../processor/model/finding.js";
import { DELIVERIES, RESOLUTIONS, ROLES } from "../../processor/model/verdict.js";
import type { FindingQuery, FindingSummary, StoredFinding } from "../../store/findings.js";
import type { StoreReader } from "../../store/store.js";
import type { Parameters } from "./parameters.js";

export const FINDING_FILTERS = [
  "agent",
  "environment",
  "role",
  "delivery",
  "provider",
  "tool",
  "tool_outcome",
  "resolution",
  "synthetic",
  "review",
  "disposition",
  "ticket",
  "accepted",
  "from",
  "to",
] as const;
export type FindingFilter = (typeof FINDING_FILTERS)[number];

const DOWNLOAD_PAGE_SIZE = 500;

export function findingQuery(parameters: Parameters<FindingFilter>, nowMs: number): FindingQuery {
  const review = parameters.choice("review", ["open", "reviewed"]);
  return {
    agent: parameters.text("agent"),
    environment: parameters.text("environment"),
    role: parameters.choice("role", ROLES),
    delivery: parameters.choice("delivery", DELIVERIES),
    provider: parameters.text("provider"),
    tool: parameters.text("tool"),
    toolOutcome: parameters.choice("tool_outcome", TOOL_OUTCOMES),
    resolution: parameters.choice("resolution", RESOLUTIONS),
    synthetic: parameters.flag("synthetic"),
    disposition: parameters.choice("disposition", DISPOSITIONS),
    ticket: parameters.text("ticket")?.trim(),
    reviewed: review === undefined ? undefined : review === "reviewed",
    acceptedUndelivered: parameters.flag("accepted"),
    ...parameters.range(nowMs),
  };
}

/** Every match, a page at a time. The first page is read at once, so an outage is still a 503. */
export async function allFindings(
  store: StoreReader,
  query: FindingQuery,
): Promise<AsyncIterable<readonly StoredFinding[]>> {
  let page = await store.findings(query, { limit: DOWNLOAD_PAGE_SIZE });
  return (async function* pages(): AsyncIterable<readonly StoredFinding[]> {
    yield page.items;
    while (page.next !== null) {
      page = await store.findings(query, { limit: DOWNLOAD_PAGE_SIZE, after: page.next });
      yield page.items;
    }
  })();
}

/** The store's `as_of`, and the time that the summary took for `now` in its filters. */
export function splitAsOf(asOf: string): [ofStore: string, nowMs?: number] {
  const [, ofStore, nowMs] = /^(.*)_(\d{1,15})$/.exec(asOf) ?? [];
  return ofStore === undefined ? [asOf] : [ofStore, Number(nowMs)];
}

export async function readSummary(
  store: StoreReader,
  parameters: Parameters<FindingFilter>,
  nowMs: number,
): Promise<FindingSummary> {
  const summary = await store.findingSummary(findingQuery(parameters, nowMs));
  return { ...summary, as_of: `${summary.as_of}_${Math.floor(nowMs)}` };
}
