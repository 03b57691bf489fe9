import type { Block } from "../../model/block.js";
import type { Synthesis, Transmission, Turn, Work } from "../../model/evidence.js";
import { compareText, groupBy, latestAt, positionAt } from "../../model/order.js";

/**
 * One `turn` span with its children: a reply of the model's, or a line that the app had spoken. A
 * turn of ours has several when a filler or a handoff comes into it.
 */
export interface Speech {
  readonly id: string;
  /** Undefined while it is running, or if it was lost. */
  readonly span: Turn | undefined;
  readonly atMs: number;
  readonly endMs: number;
  readonly hasModel: boolean;
  readonly steps: readonly Step[];
}

/** One model call, with what it said and the tools that it ran. An app's line is one step. */
export interface Step {
  readonly speech: Speech;
  readonly atMs: number;
  readonly model: Work | undefined;
  readonly tools: Work[];
  /** More than one where the app split the text. */
  readonly syntheses: Synthesis[];
  /** More than one where the audio was paused and went on. */
  readonly transmissions: Transmission[];
  /** Our file's counts of what the output sent: one for each synthesis that reached it. */
  readonly counts: Transmission[];
}

type Child = Work | Synthesis | Transmission;

/** A block's speeches, in time order. */
export function speechesOf({ turns, work, syntheses, transmissions }: Block): Speech[] {
  const children: Child[] = [
    ...work.filter(({ isStep }) => isStep),
    ...syntheses,
    ...transmissions.filter(({ bytes }) => bytes === null),
  ];
  const childrenOf = groupBy(children, ({ id, parentId }) => parentId ?? id);
  const speeches = turns.map((span) => speechOf(span.id, span, childrenOf.get(span.id) ?? []));
  for (const { id } of turns) childrenOf.delete(id);
  for (const [id, own] of childrenOf) speeches.push(speechOf(id, undefined, own));
  addCounts(
    speeches,
    transmissions.filter(({ bytes }) => bytes !== null),
  );
  return speeches.sort((left, right) => left.atMs - right.atMs || compareText(left.id, right.id));
}

function speechOf(id: string, span: Turn | undefined, children: readonly Child[]): Speech {
  const models = children.filter(
    (child): child is Work => child.kind === "work" && child.operation === "model",
  );
  const steps: Step[] = [];
  const speech: Speech = {
    id,
    span,
    atMs: span?.atMs ?? children.reduce((first, { atMs }) => Math.min(first, atMs), Infinity),
    endMs: span?.endMs ?? children.reduce((last, { endMs }) => Math.max(last, endMs), 0),
    hasModel: models.length > 0,
    steps,
  };
  for (const model of speech.hasModel ? models : [undefined]) {
    const atMs = model?.atMs ?? speech.atMs;
    steps.push({ speech, atMs, model, tools: [], syntheses: [], transmissions: [], counts: [] });
  }
  for (const child of children) {
    const step = steps[Math.max(positionAt(steps, child.atMs), 0)] as Step;
    if (child.kind === "synthesis") step.syntheses.push(child);
    else if (child.kind === "transmission") step.transmissions.push(child);
    else if (child.operation === "tool") step.tools.push(child);
  }
  return speech;
}

/** A count's parent is its synthesis, or its speech where there was none. */
function addCounts(speeches: readonly Speech[], counts: readonly Transmission[]): void {
  if (counts.length === 0) return;
  const byParent = groupBy(counts, ({ parentId }) => parentId);
  for (const { id, steps } of speeches) {
    for (const step of steps) {
      for (const synthesis of step.syntheses)
        step.counts.push(...(byParent.get(synthesis.id) ?? []));
    }
    for (const count of byParent.get(id) ?? []) latestAt(steps, count.atMs)?.counts.push(count);
  }
}

export function isLastStep(step: Step): boolean {
  return step.speech.steps.at(-1) === step;
}

/** When it first spoke or ran a tool; Infinity if it did neither. */
export function actedAtMs({ tools, transmissions }: Step): number {
  return Math.min(tools[0]?.atMs ?? Infinity, transmissions[0]?.atMs ?? Infinity);
}

export function wasCutShort({ span }: Speech): boolean {
  return span?.ending === "barge-in" || span?.ending === "stopped";
}
