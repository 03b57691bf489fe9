import type { Block } from "../../model/block.js";
import type { Synthesis, Transmission, Turn } from "../../model/evidence.js";
import { compareText, latestAt, mapped, positionAt, sortIfNeeded } from "../../model/order.js";

/** Sibling spans are opened and closed together, and their times may differ by this much. */
const SIBLING_SLACK_MS = 1;

/** What the spans measured of one thing that the agent said. */
export interface Speech {
  readonly id: string;
  /** Undefined for an orphan, whose turn is still running or was lost. */
  readonly turn: Turn | undefined;
  readonly atMs: number;
  readonly endMs: number;
  readonly synthesis: Synthesis | undefined;
  readonly transmission: Transmission | undefined;
  readonly generatedBytes: number | null;
  readonly errorType: string | null;
  readonly provider: string | null;
}

/** The turn that owns something which began at `atMs`. Parent ids alone would mislead. */
export function turnOwning(block: Block, atMs: number, parentId: string | null): Turn | undefined {
  const position = positionAt(block.turns, atMs);
  const turn = position < 0 ? undefined : block.turns[position];
  if (!turn || turn.id === parentId || atMs <= turn.endMs) return turn;
  const next = block.turns[position + 1];
  if (next && turnsLostBetween(turn, next) > 0) return undefined;
  const input = latestAt(block.inputs, atMs);
  return input && input.atMs > turn.endMs ? undefined : turn;
}

export function turnsLostBetween({ index }: Turn, next: Turn): number {
  return index === null || next.index === null ? 0 : Math.max(next.index - index - 1, 0);
}

/** Pairs a block's speech spans into messages, in time order. */
export function joinSpeech(block: Block): Speech[] {
  const speech: Speech[] = [];
  const { syntheses } = block;
  const attemptsIn = mapped(syntheses, (): Transmission[] => []);
  for (const transmission of block.transmissions) {
    const position = positionAt(syntheses, transmission.atMs + SIBLING_SLACK_MS);
    const toMs = position < 0 ? -Infinity : (syntheses[position] as Synthesis).endMs;
    if (transmission.endMs <= toMs + SIBLING_SLACK_MS) attemptsIn[position]?.push(transmission);
    else speech.push(withoutSynthesis(block, transmission, transmission.atMs));
  }
  syntheses.forEach((synthesis, at) => {
    addMessagesIn(block, synthesis, attemptsIn[at] as Transmission[], speech);
  });
  return sortIfNeeded(
    speech,
    (left, right) => left.atMs - right.atMs || compareText(left.id, right.id),
  );
}

/**
 * A failure leaves the synthesis span open, for a retry or a later message to reuse. What the span
 * measured therefore describes only the last message inside it.
 */
function addMessagesIn(
  block: Block,
  synthesis: Synthesis,
  attempts: readonly Transmission[],
  speech: Speech[],
): void {
  let atMs = synthesis.atMs;
  let earlierBytes = 0;
  for (let position = 1; position < attempts.length; position++) {
    const attempt = attempts[position - 1] as Transmission;
    const next = attempts[position] as Transmission;
    if (isRetried(block, attempt, next)) continue;
    speech.push(withoutSynthesis(block, attempt, atMs));
    atMs = next.atMs;
    earlierBytes += attempt.bytes ?? 0;
  }

  const transmission = attempts.at(-1);
  const sender = transmission ?? synthesis;
  const isErrorEarlier =
    atMs > synthesis.atMs || (attempts.length > 1 && transmission?.bytes !== 0);
  const ownError = isErrorEarlier ? null : synthesis.errorType;
  speech.push({
    id: sender.id,
    turn: turnOwning(block, sender.atMs, sender.parentId),
    atMs,
    endMs: synthesis.endMs,
    synthesis,
    transmission,
    generatedBytes: ownBytes(synthesis.bytes, earlierBytes, transmission?.bytes ?? 0),
    errorType: transmission?.errorType ?? ownError,
    provider: synthesis.provider ?? block.call.root?.ttsProvider ?? null,
  });
}

/** The next turn's audio is never a retry: it must not clear this turn's silence. */
function isRetried(block: Block, attempt: Transmission, next: Transmission): boolean {
  return (
    attempt.bytes === 0 &&
    turnOwning(block, attempt.atMs, attempt.parentId) ===
      turnOwning(block, next.atMs, next.parentId)
  );
}

/** A reused span's count may include an earlier message, so it cannot show this one to be short. */
function ownBytes(counted: number | null, earlierBytes: number, sentBytes: number): number | null {
  if (counted === null || earlierBytes === 0) return counted;
  return sentBytes > 0 ? null : Math.max(counted - earlierBytes, 0);
}

function withoutSynthesis(block: Block, transmission: Transmission, atMs: number): Speech {
  const { provider } = latestAt(block.syntheses, transmission.atMs) ?? block.carry;
  return {
    id: transmission.id,
    turn: turnOwning(block, transmission.atMs, transmission.parentId),
    atMs,
    endMs: transmission.endMs,
    synthesis: undefined,
    transmission,
    generatedBytes: null,
    errorType: transmission.errorType,
    provider: provider ?? block.call.root?.ttsProvider ?? null,
  };
}
