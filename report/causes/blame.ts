import type { Cause, Dimension, Scope, WorkKind } from "../shape.js";
import { sumOf } from "../statistics.js";
import type { Effect } from "./effects.js";
import { type Cell, cellsIn, exampleOf, type Sample, sharesBy } from "./sample.js";
import type { Example } from "./sums.js";

/** What a sample measures: one tool or model, speech, what is left of a wait, or a whole one. */
export type Part =
  | { readonly kind: WorkKind; readonly name: string | null }
  | { readonly kind: "speech" | "other" | "whole" };

/** An effect in milliseconds of the mean, and what is to blame for it. */
export interface Blame {
  readonly ms: number;
  /** Null where nothing can be named. */
  readonly culprit: Pick<Cause, "kind" | "value" | "change" | "within" | "service_version"> | null;
  readonly example?: Example["turn"] | null;
}

/** A value speaks for some turns if it has this share of them. */
const NEARLY_ALL = 0.8;

/**
 * When all turns changed alike, so did every value that is new in all of them. Only these are then
 * believed, since a team changes them on purpose and they bear on that part of the wait.
 */
const SUSPECTS: Readonly<Record<Part["kind"], readonly Dimension[]>> = {
  tool: [],
  model: [],
  speech: ["tts_provider", "cache", "tts_model"],
  other: ["service_version", "rasa_version"],
  whole: ["service_version", "rasa_version", "tts_provider"],
};

/** Names what a person can act on: the tool, model or speech before the turns in which it shows. */
export function blame(effect: Effect, sample: Sample, part: Part): Blame {
  const now = cellsIn(sample, true, effect.scope);
  const culprit = culpritOf(effect, part, cellsIn(sample, false, effect.scope), now);
  return { ms: effect.amount, culprit, example: exampleOf(now) };
}

function culpritOf(
  { change, scope }: Effect,
  part: Part,
  before: readonly Cell[],
  now: readonly Cell[],
): Blame["culprit"] {
  const isRelease = scope?.dimension === "service_version" && scope.value !== null;
  const shifted = change === "slower";
  const release = isRelease
    ? scope.value
    : shifted && part.kind !== "speech"
      ? successorIn("service_version", before, now)
      : null;
  const split = (
    { dimension, value }: Scope,
    how: Cause["change"],
    within: Scope | null = null,
  ): Blame["culprit"] => {
    if (value === null) return null;
    const kind = part.kind === "speech" && dimension === "tts_provider" ? "speech" : dimension;
    return {
      kind,
      value,
      change: how,
      within,
      service_version: kind === "service_version" ? null : release,
    };
  };
  if (scope && !shifted && !isRelease) return split(scope, change);

  // Agents are released one by one. Any other value is not explained by what came in all turns.
  if (!scope || scope.dimension === "agent") {
    for (const dimension of SUSPECTS[part.kind]) {
      const value = successorIn(dimension, before, now);
      if (value !== null)
        return split({ dimension, value }, dimension === "cache" ? "more" : "new", scope);
    }
  }
  const slower = {
    change: "slower",
    within: scope?.value ? scope : null,
    service_version: release,
  } as const;
  if ("name" in part) return { kind: part.kind, value: part.name, ...slower };
  if (part.kind !== "speech" || scope?.dimension === "tts_provider")
    return scope && split(scope, change);
  const [provider = null, share = 0] = [...sharesBy(now, "tts_provider")][0] ?? [];
  return { kind: "speech", value: share >= NEARLY_ALL ? provider : null, ...slower };
}

/** The commonest value now, if values that were rare have taken over from ones that were known. */
function successorIn(
  dimension: Dimension,
  before: readonly Cell[],
  now: readonly Cell[],
): string | null {
  const was = sharesBy(before, dimension);
  const known = sumOf([...was], ([value, share]) => (value ? share : 0));
  const risen = [...sharesBy(now, dimension)].filter(
    ([value, share]) => value && (was.get(value) ?? 0) <= share * (1 - NEARLY_ALL),
  );
  const tookOver = known >= NEARLY_ALL && sumOf(risen, ([, share]) => share) >= NEARLY_ALL;
  return tookOver ? (risen[0]?.[0] ?? null) : null;
}
