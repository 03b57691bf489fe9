/** PromQL, with its set operators kept as a tree so that tests can drop each clause in turn. */
export type Condition = string | Combination;

export interface Combination {
  readonly operator: "and" | "or" | "unless";
  /** The labels to match on, where the sides do not have the same ones. */
  readonly on?: readonly string[];
  readonly clauses: readonly Condition[];
  /** Puts the whole inside more PromQL, such as an aggregation. */
  readonly within?: (promql: string) => string;
}

/** The alert takes its value and labels from the first clause. */
export const all = (...clauses: Condition[]): Combination => ({ operator: "and", clauses });
export const any = (...clauses: Condition[]): Combination => ({ operator: "or", clauses });
export const unless = (...clauses: Condition[]): Combination => ({ operator: "unless", clauses });

export function toPromql(condition: Condition): string {
  if (typeof condition === "string") return condition;
  const { operator, on, clauses, within } = condition;
  const promql = clauses
    .map((clause) => (typeof clause === "string" ? clause : `(${indented(toPromql(clause))})`))
    .join(`\n${operator}${on ? ` on (${on.join(", ")})` : ""}\n`);
  return within ? within(indented(promql)) : promql;
}

function indented(promql: string): string {
  return `\n  ${promql.replaceAll("\n", "\n  ")}\n`;
}

/** Rounds away floating-point residue, such as that of 1 - 0.95. */
export function tidy(value: number): number {
  return Number(value.toPrecision(10));
}

export function percent(share: number): string {
  return `${tidy(share * 100)}%`;
}
