import { type Finding, findingsOf } from "../model/finding.js";
import type { Change } from "../model/revision.js";
import type { CallVerdict } from "../model/verdict.js";
import { withWords } from "../model/words.js";

/** One step in a finding's life. The store, the webhook and the library all follow these. */
export interface FindingUpdate {
  readonly event: "found" | "revised" | "retracted";
  /** As it now stands, or as it last stood. */
  readonly finding: Finding;
  /** As it stood before a revision. */
  readonly before?: Finding;
  /** It needs a review from now on, whatever was reviewed before: it is new, or a yes has followed. */
  readonly isRaised: boolean;
}

export function findingUpdates({ added, removed, callOf }: Change): FindingUpdate[] {
  const callBefore: CallVerdict | undefined = removed.calls[0];
  const earlier = findingsOf(removed, (verdict) => callBefore ?? callOf(verdict));
  const findings = findingsOf(added, callOf);
  const updates: FindingUpdate[] = [];
  for (const finding of findings) {
    const before = earlier.find(({ id }) => id === finding.id);
    if (!before) updates.push({ event: "found", finding, isRaised: true });
    else if (JSON.stringify(withWords(before)) !== JSON.stringify(withWords(finding))) {
      const isRaised = finding.accepted_undelivered && !before.accepted_undelivered;
      updates.push({ event: "revised", finding, before, isRaised });
    }
  }
  for (const finding of earlier) {
    if (findings.every(({ id }) => id !== finding.id)) {
      updates.push({ event: "retracted", finding, isRaised: false });
    }
  }
  return updates;
}
