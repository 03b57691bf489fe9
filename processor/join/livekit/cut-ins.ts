import { BREATH_MS, type Input, type Root } from "../../model/evidence.js";
import { between } from "../../model/order.js";
import type { CutIn } from "../joined.js";
import { isAccepted, utteranceAt } from "./inputs.js";
import type { Speech } from "./speech.js";

/** Typed input stops the agent's speech from code, and its reply starts straight afterwards. */
const TYPED_SLACK_MS = 250;

/** What the caller did in a block. */
export interface Caller {
  readonly utterances: readonly Input[];
  /** The replies to typed input. */
  readonly typed: readonly { readonly atMs: number }[];
  readonly root: Root | null;
}

/** How the caller cut a speech short; undefined if it ended by itself, or the agent stopped it. */
export function cutInOn(speech: Speech, caller: Caller): CutIn | undefined {
  const { span, atMs, endMs } = speech;
  if (span?.ending === "finished") return cutInOnTools(speech, caller);
  if (span?.ending === "barge-in") {
    // The audio pauses when the caller starts, and the span ends only once their words are known.
    const voice = utteranceAt(caller.utterances, endMs);
    const isOverIt = voice !== undefined && voice.atMs > atMs;
    return { by: "barge-in", atMs: isOverIt ? Math.max(voice.beganAtMs, atMs) : endMs };
  }
  if (span?.ending !== "stopped") return undefined;
  const [typed] = between(caller.typed, endMs - TYPED_SLACK_MS, endMs + TYPED_SLACK_MS);
  if (typed) return { by: "barge-in", atMs: Math.min(typed.atMs, endMs) };
  return hangUpBy(endMs, caller);
}

/** A speech that is cut while it waits for a tool still counts as finished, and says no more. */
function cutInOnTools({ steps }: Speech, caller: Caller): CutIn | undefined {
  for (const { atMs, endMs } of steps.at(-1)?.tools ?? []) {
    const input = between(caller.utterances, atMs, endMs).find(isAccepted);
    const spokeAtMs = input?.beganAtMs ?? between(caller.typed, atMs, endMs)[0]?.atMs;
    if (spokeAtMs !== undefined) return { by: "barge-in", atMs: Math.max(spokeAtMs, atMs) };
    const hangUp = hangUpBy(endMs, caller);
    if (hangUp) return hangUp;
  }
  return undefined;
}

/** How the caller cut in on an input that the agent had not begun to reply to. */
export function cutInAfter(input: Input, caller: Caller): CutIn | undefined {
  const next = utteranceAt(caller.utterances, input.atMs + BREATH_MS);
  if (next && next.beganAtMs > input.atMs) return { by: "barge-in", atMs: next.beganAtMs };
  return undefined;
}

export function hangUpBy(atMs: number, { root }: Caller): CutIn | undefined {
  const hungUpAtMs = root?.disconnectMs ?? Infinity;
  return hungUpAtMs <= atMs ? { by: "hang-up", atMs: hungUpAtMs } : undefined;
}
