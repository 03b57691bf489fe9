import { DISPOSITIONS } from "../processor/model/finding.js";
import type { StoreReader } from "../store/store.js";
import type { AcceptedReviews } from "./shape.js";

const IDS_PER_QUERY = 1000;

/** How these findings stand, each by its latest review. */
export async function countReviews(
  store: Pick<StoreReader, "findings">,
  findingIds: readonly string[],
): Promise<AcceptedReviews> {
  const counts = {
    ...Object.fromEntries(DISPOSITIONS.map((disposition) => [disposition, 0])),
    undecided: 0,
    open: findingIds.length,
  } as Record<keyof AcceptedReviews, number>;
  for (let start = 0; start < findingIds.length; start += IDS_PER_QUERY) {
    const ids = findingIds.slice(start, start + IDS_PER_QUERY);
    const { items } = await store.findings({ ids, reviewed: true }, { limit: ids.length });
    for (const { disposition } of items) counts[disposition ?? "undecided"] += 1;
    counts.open -= items.length;
  }
  return counts;
}
