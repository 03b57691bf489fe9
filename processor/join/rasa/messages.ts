import type { Block } from "../../model/block.js";
import type { Turn } from "../../model/evidence.js";
import { between } from "../../model/order.js";
import type { CutIn, Message } from "../joined.js";
import type { Speech } from "./speech.js";

/** A hang-up stops a turn's speech a moment before the turn's span ends. */
const HANG_UP_SLACK_MS = 100;

/** Says what Rasa's counts mean, in terms that the rules know. */
export function messageOf(
  block: Block,
  speech: Speech,
  isMarkedFiller: boolean,
  wasTalkedOver: boolean,
): Message {
  const { turn, atMs, endMs, synthesis, transmission } = speech;
  const cutIn = turn && firstCutIn(block, turn, atMs, endMs);
  const sent = sentOf(speech, cutIn);
  return {
    id: speech.id,
    atMs,
    endMs,
    firstSentAtMs: transmission?.firstSentAtMs ?? null,
    made: madeOf(speech),
    sent,
    generatedBytes: speech.generatedBytes,
    sentBytes: sent === "none" && !transmission ? 0 : (transmission?.bytes ?? null),
    errorType: speech.errorType,
    cutIn,
    wasTalkedOver,
    isMarkedFiller,
    isConflicting: block.conflicting.some((span) => span === synthesis || span === transmission),
    firstByteMs: synthesis?.firstByteMs ?? null,
    provider: speech.provider,
    model: synthesis?.model ?? null,
    language: synthesis?.language ?? null,
    cache: synthesis?.cache ?? null,
  };
}

function madeOf({ synthesis, transmission, generatedBytes }: Speech): Message["made"] {
  if (synthesis?.fallback) return "fallback";
  // A span that failed before its count does not show that the speech ever reached it.
  if (generatedBytes === null || (generatedBytes > 0 && transmission?.bytes === null)) return null;
  return generatedBytes > 0 ? "some" : "none";
}

function sentOf(
  { transmission, generatedBytes }: Speech,
  cutIn: CutIn | undefined,
): Message["sent"] {
  if (!transmission) return generatedBytes === 0 ? "none" : null;
  const { bytes, errorType, firstSentAtMs, stopped } = transmission;
  if (bytes === null) {
    // A span that fails may never get its count, and the failure is evidence enough of a fault.
    if (errorType === null || cutIn) return null;
    return firstSentAtMs === null ? "none" : "part";
  }
  if (bytes === 0) return "none";
  // Rasa sends the bytes that were made, without resampling them.
  return stopped || bytes < (generatedBytes ?? 0) ? "part" : "all";
}

/** The first time that the caller cut in on a stretch of a turn, or had already left. */
export function firstCutIn(
  { bargeIns, call }: Block,
  turn: Turn,
  fromMs: number,
  toMs: number,
): CutIn | undefined {
  const bargeIn = between(bargeIns, fromMs, toMs).find(({ decision }) => decision === "accepted");
  const hungUpAtMs = Math.min(
    turn.cancelled && turn.endMs - toMs <= HANG_UP_SLACK_MS ? Math.min(turn.endMs, toMs) : Infinity,
    call.root?.disconnectMs ?? Infinity,
  );
  if (bargeIn && bargeIn.atMs <= hungUpAtMs) return { by: "barge-in", atMs: bargeIn.atMs };
  return hungUpAtMs <= toMs ? { by: "hang-up", atMs: hungUpAtMs } : undefined;
}

/** Audio is sent faster than it plays, so a turn's last message can be cut after it has all left. */
export function wasTalkedOver({ bargeIns }: Block, { endMs }: Speech, untilMs: number): boolean {
  return between(bargeIns, endMs, untilMs).some(
    ({ decision, audioWasActive }) => decision === "accepted" && audioWasActive,
  );
}
