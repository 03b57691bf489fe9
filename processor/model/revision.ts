import type { Evidence } from "./evidence.js";
import { sortIfNeeded } from "./order.js";
import {
  bySection,
  byTime,
  type CallVerdict,
  type Section,
  type Verdict,
  type Verdicts,
} from "./verdict.js";

/** One step in a call's history. Steps are only ever added. */
export interface Revision {
  readonly judgedAtMs: number;
  /** The version and commit of the program that judged it. */
  readonly build: string;
  /** The evidence that was new at this step. */
  readonly evidence: readonly Evidence[];
  /** Verdicts that are new, or that replace an earlier one with the same key. */
  readonly verdicts: Verdicts;
  /** The keys of verdicts that no longer stand. */
  readonly withdrawn: readonly string[];
}

/** What one revision did, for those who count or announce it. A revised verdict is in both sets. */
export interface Change {
  readonly added: Verdicts;
  readonly removed: Verdicts;
  /** The call that a verdict belongs to, as it now stands. */
  callOf(verdict: Verdict): CallVerdict | undefined;
  /** Every earlier version of a verdict, under any id, so that what must be counted once can be. */
  earlier<Name extends Section>(section: Name, verdict: Verdict): Verdicts[Name];
}

/** Names a verdict within its conversation. */
export function keyOf(section: Section, verdict: Verdict): string {
  return `${section}/${verdict.trace_id ?? ""}/${verdict.id}`;
}

/** The verdicts that stand after the given revisions, oldest first. */
export function currentVerdicts(
  revisions: readonly Pick<Revision, "verdicts" | "withdrawn">[],
): Verdicts {
  if (revisions.length === 1 && revisions[0]) return revisions[0].verdicts;
  return bySection(
    <Name extends Section>(section: Name) =>
      replay(revisions, section) as unknown as Verdicts[Name],
  );
}

function replay(
  revisions: readonly Pick<Revision, "verdicts" | "withdrawn">[],
  section: Section,
): Verdict[] {
  // Building each verdict's key took most of the time, and an id is nearly always enough.
  const byId = new Map<string, Verdict[]>();
  const remove = (namesakes: Verdict[], traceId: string): void => {
    const position = namesakes.findIndex(({ trace_id }) => (trace_id ?? "") === traceId);
    if (position >= 0) namesakes.splice(position, 1);
  };
  for (const { verdicts, withdrawn } of revisions) {
    for (const key of withdrawn) {
      const [name, traceId = "", ...id] = key.split("/");
      if (name === section) remove(byId.get(id.join("/")) ?? [], traceId);
    }
    for (const verdict of verdicts[section]) {
      const namesakes = byId.get(verdict.id);
      if (namesakes) {
        remove(namesakes, verdict.trace_id ?? "");
        namesakes.push(verdict);
      } else byId.set(verdict.id, [verdict]);
    }
  }
  const standing: Verdict[] = [];
  for (const namesakes of byId.values()) for (const verdict of namesakes) standing.push(verdict);
  return sortIfNeeded(standing, byTime);
}
