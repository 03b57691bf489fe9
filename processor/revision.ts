import type { Evidence } from "./evidence.js";
import { compareText } from "./order.js";
import {
  bySection,
  type CallVerdict,
  SECTIONS,
  type Section,
  type Verdict,
  type Verdicts,
} from "./verdict.js";

/** One step in a conversation's history. Steps are only ever added. */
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
  /** Every earlier version of a verdict, so that what must be counted once can be. */
  earlier<Name extends Section>(section: Name, verdict: Verdict): Verdicts[Name];
}

/** Names a verdict within its conversation. */
export function keyOf(section: Section, verdict: Verdict): string {
  return `${section}/${verdict.trace_id ?? ""}/${verdict.id}`;
}

export function byTime(left: Verdict, right: Verdict): number {
  return left.at_ms - right.at_ms || compareText(left.id, right.id);
}

/** The verdicts that stand after the given revisions, oldest first. */
export function currentVerdicts(
  revisions: readonly Pick<Revision, "verdicts" | "withdrawn">[],
): Verdicts {
  if (revisions.length === 1 && revisions[0]) return revisions[0].verdicts;
  const standing = new Map<string, { section: Section; verdict: Verdict }>();
  for (const { verdicts, withdrawn } of revisions) {
    for (const key of withdrawn) standing.delete(key);
    for (const section of SECTIONS) {
      for (const verdict of verdicts[section]) {
        standing.set(keyOf(section, verdict), { section, verdict });
      }
    }
  }
  const all = [...standing.values()];
  return bySection(
    <Name extends Section>(name: Name) =>
      all
        .filter(({ section }) => section === name)
        .map(({ verdict }) => verdict)
        .sort(byTime) as unknown as Verdicts[Name],
  );
}
