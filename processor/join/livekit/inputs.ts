import { BREATH_MS, type Input } from "../../model/evidence.js";
import { countLeading } from "../../model/order.js";

/** The caller's voice, where the agent took it as input. */
export interface AcceptedInput extends Input {
  readonly acceptedAtMs: number;
}

/** Each time that the caller spoke, in time order. Stretches a breath apart are one. */
export function utterancesOf(inputs: readonly Input[]): Input[] {
  const utterances: Input[] = [];
  let isOpen = false;
  for (const input of inputs) {
    const last = utterances.at(-1);
    const acceptedAtMs = input.acceptedAtMs ?? null;
    // The voice and its acceptance are dated apart, so either can come first.
    const isItsVoice = last && acceptedAtMs === null && input.beganAtMs <= last.atMs;
    if (last && isItsVoice && !isOpen) {
      utterances[utterances.length - 1] = {
        ...last,
        beganAtMs: Math.min(last.beganAtMs, input.beganAtMs),
      };
      continue;
    }
    if (last && isOpen && input.beganAtMs - last.atMs <= BREATH_MS) {
      utterances[utterances.length - 1] = { ...input, beganAtMs: last.beganAtMs };
    } else utterances.push(input);
    isOpen = acceptedAtMs === null;
  }
  return utterances;
}

export function isAccepted(input: Input): input is AcceptedInput {
  return typeof input.acceptedAtMs === "number";
}

/** The last utterance that had begun by a time. */
export function utteranceAt(utterances: readonly Input[], atMs: number): Input | undefined {
  return utterances[countLeading(utterances, ({ beganAtMs }) => beganAtMs <= atMs) - 1];
}
