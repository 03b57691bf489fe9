// What a report says, apart from how it is marked up. All of its strings are plain text.

export type Tone = "good" | "bad" | "unsure";

export interface RichCell {
  readonly text: string;
  /** Smaller, under the text. */
  readonly note?: string;
  /** Only ever repeats what the words say. */
  readonly tone?: Tone;
  readonly url?: string | null;
}

export type Cell = string | RichCell;

export interface Table {
  readonly columns: readonly string[];
  /** The first cell names the row. */
  readonly rows: readonly (readonly Cell[])[];
}

export interface Section {
  readonly id: string;
  readonly title: string;
  /** Paragraphs and tables, in order. */
  readonly blocks: readonly (string | Table)[];
}

export interface Lead {
  /** The period, the vantage and the traffic. */
  readonly subject: string;
  readonly tone: Tone;
  readonly headline: string;
  readonly findings: readonly {
    readonly label: string;
    readonly text: string;
    readonly url?: string | null;
  }[];
  readonly scope: string;
}

export function richCell(cell: Cell): RichCell {
  return typeof cell === "string" ? { text: cell } : cell;
}

/** Leaves out the blocks whose condition did not hold. */
export function present<Item>(items: readonly (Item | false | null | undefined)[]): Item[] {
  return items.filter((item): item is Item => Boolean(item));
}
