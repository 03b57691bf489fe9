import { BREATH_MS, type Input } from "../../model/evidence.js";
import { countLeading } from "../../model/order.js";

/** The voice and its acceptance each say when it ended. A busy agent dates the acceptance late. */
const SAME_END_MS = 250;

/** The caller's voice, where the agent took it as input. */
export interface AcceptedInput extends Input {
  readonly acceptedAtMs: number;
}

/** Each time that the caller spoke, in time order. Stretches a breath apart are one. */
export function utterancesOf(inputs: readonly Input[]): Input[] {
  const utterances: Input[] = [];
  for (const input of inputs) {
    const last = utterances.at(-1);
    const merged = last && merge(last, input);
    if (merged) utterances[utterances.length - 1] = merged;
    else utterances.push(input);
  }
  return utterances;
}

/** Undefined if the two are separate utterances. The voice or its acceptance may come first. */
function merge(earlier: Input, later: Input): Input | undefined {
  const beganAtMs = Math.min(earlier.beganAtMs, later.beganAtMs);
  const isSameEnd = later.atMs - earlier.atMs <= SAME_END_MS;
  if (typeof earlier.acceptedAtMs === "number") {
    // With turns committed by hand, a commit with no new voice is dated to the voice before.
    if (isSameEnd && isAccepted(later)) {
      const first = later.acceptedAtMs < earlier.acceptedAtMs ? later : earlier;
      return { ...first, beganAtMs, atMs: earlier.atMs };
    }
    if (later.acceptedAtMs !== null || later.beganAtMs > earlier.atMs) return undefined;
    return { ...earlier, beganAtMs, atMs: isSameEnd ? later.atMs : earlier.atMs };
  }
  if (later.beganAtMs - earlier.atMs > BREATH_MS) return undefined;
  const isVoiceEnd = isSameEnd && later.acceptedAtMs !== null;
  return { ...later, beganAtMs, atMs: isVoiceEnd ? earlier.atMs : later.atMs };
}

export function isAccepted(input: Input): input is AcceptedInput {
  return typeof input.acceptedAtMs === "number";
}

/** The last utterance that had begun by a time. */
export function utteranceAt(utterances: readonly Input[], atMs: number): Input | undefined {
  return utterances[countLeading(utterances, ({ beganAtMs }) => beganAtMs <= atMs) - 1];
}
