import type { Block } from "../../model/block.js";
import type { Synthesis } from "../../model/evidence.js";
import type { Message } from "../joined.js";

/** A message of which nothing is known but its synthesis span. */
export function messageOf({ conflicting }: Block, synthesis: Synthesis): Message {
  const { id, atMs, endMs, errorType, firstByteMs, provider, model } = synthesis;
  return {
    id,
    atMs,
    endMs,
    firstSentAtMs: null,
    made: null,
    sent: null,
    generatedBytes: synthesis.bytes,
    sentBytes: null,
    errorType,
    cutIn: undefined,
    wasTalkedOver: false,
    isMarkedFiller: synthesis.isFiller === true,
    isConflicting: conflicting.some((span) => span.id === id),
    firstByteMs,
    provider,
    model,
    language: null,
    cache: null,
  };
}
