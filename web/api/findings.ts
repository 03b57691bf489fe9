import { z } from "zod";
import { DELIVERIES, ROLES } from "../../processor/model/verdict.js";
import type { FindingQuery, Review, StoredFinding, StoreReader } from "../../store/store.js";
import { Problem, quote } from "../problem.js";
import type { Parameters } from "./parameters.js";
import type { WebStore } from "./web-store.js";

export const FINDING_FILTERS = [
  "agent",
  "role",
  "delivery",
  "provider",
  "review",
  "accepted",
  "from",
  "to",
] as const;
export type FindingFilter = (typeof FINDING_FILTERS)[number];

export const MAX_REVIEWER_CHARS = 100;
export const MAX_NOTE_CHARS = 2000;
const DOWNLOAD_PAGE_SIZE = 500;

export function findingQuery(parameters: Parameters<FindingFilter>, nowMs: number): FindingQuery {
  const review = parameters.choice("review", ["open", "reviewed"]);
  return {
    agent: parameters.text("agent"),
    role: parameters.choice("role", ROLES),
    delivery: parameters.choice("delivery", DELIVERIES),
    provider: parameters.text("provider"),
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

function text(maxChars: number): z.ZodString {
  return z
    .string("it has to be text")
    .overwrite((value) => value.replaceAll("\r\n", "\n").trim())
    .max(maxChars, `it is longer than ${maxChars} characters`)
    .regex(/^(?:[\n\t]|\P{Cc})*$/u, "it holds a control character");
}

const ReviewBody = z.object(
  {
    reviewer: text(MAX_REVIEWER_CHARS).min(1, "say who reviewed the finding"),
    note: text(MAX_NOTE_CHARS).default(""),
  },
  'send a JSON object with "reviewer" and "note", as application/json',
);

export async function addReview(
  store: WebStore,
  findingId: string,
  body: unknown,
  nowMs: number,
): Promise<Review> {
  const parsed = ReviewBody.safeParse(body);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw new Problem(400, `${String(issue?.path[0] ?? "body")}: ${issue?.message}.`);
  }
  const review = { finding_id: findingId, ...parsed.data, reviewed_at_ms: nowMs };
  if (!findingId.includes("\0") && (await store.addReview(review))) return review;
  throw new Problem(
    404,
    `No finding has the id ${quote(findingId)}. Later evidence may have cleared it.`,
  );
}
