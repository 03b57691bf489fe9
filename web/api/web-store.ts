import { UnknownAsOfError } from "../../store/findings.js";
import type { PageRequest, RetainedReader, Store } from "../../store/store.js";
import { Problem, quote } from "../problem.js";

/** All that the web view may do to the store: read it, add reviews, and end sessions. */
export type WebStore = RetainedReader &
  Pick<Store, "addReview" | "reviewFindings" | "signOut" | "isSignedOut">;

/** Turns the store's failures into 503s, so that an outage never reads as "no findings". */
export function explainingFailures(store: WebStore): WebStore {
  return {
    revisions: (id, callId) => attempt(() => store.revisions(id, callId)),
    findingsOf: (id) => attempt(() => store.findingsOf(id)),
    findConversations: (id) => attempt(() => store.findConversations(id)),
    findSpellings: (id) => attempt(() => store.findSpellings(id)),
    retainedFromMs: () => attempt(() => store.retainedFromMs()),
    findings: (query, page) => attempt(() => store.findings(query, page), page),
    findingAfter: (query, id) => attempt(() => store.findingAfter(query, id)),
    findingSummary: (query) => attempt(() => store.findingSummary(query)),
    findingFacets: () => attempt(() => store.findingFacets()),
    unboundEvents: (page) => attempt(() => store.unboundEvents(page), page),
    reviews: (id) => attempt(() => store.reviews(id)),
    coverage: () => attempt(() => store.coverage()),
    addReview: (review, asOf) => attempt(() => store.addReview(review, asOf)),
    reviewFindings: (query, review, asOf) =>
      attempt(() => store.reviewFindings(query, review, asOf)),
    signOut: (id, expiresAtMs) => attempt(() => store.signOut(id, expiresAtMs)),
    isSignedOut: (id) => attempt(() => store.isSignedOut(id)),
    close: () => store.close(),
    scanCalls: (fromMs, toMs) => attemptEach(store.scanCalls(fromMs, toMs)),
    scanSummaries: (fromMs, toMs) => attemptEach(store.scanSummaries(fromMs, toMs)),
  };
}

async function* attemptEach<Batch>(batches: AsyncIterable<Batch>): AsyncIterable<Batch> {
  try {
    yield* batches;
  } catch (cause) {
    throw unavailable(cause);
  }
}

async function attempt<Result>(act: () => Promise<Result>, page?: PageRequest): Promise<Result> {
  try {
    return await act();
  } catch (cause) {
    if (cause instanceof RangeError && page?.after !== undefined) {
      throw new Problem(400, `after: ${quote(page.after)} is not the "next" of an earlier page.`);
    }
    if (cause instanceof UnknownAsOfError) {
      throw new Problem(400, "as_of: no summary or finding of this store gave that value.");
    }
    throw unavailable(cause);
  }
}

function unavailable(cause: unknown): Problem {
  const message = "The store is unavailable. Try again shortly; deadair's log has the cause.";
  return new Problem(503, message, { cause });
}
