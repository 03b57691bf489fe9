import type { Block } from "../../model/block.js";
import type { Synthesis } from "../../model/evidence.js";
import type { CutIn, Message } from "../joined.js";
import { type Caller, cutInOn } from "./cut-ins.js";
import { isLastStep, type Step, wasCutShort } from "./speech.js";

/** What an exchange's steps said, in terms that the rules know, and in time order. */
export function messagesOf(block: Block, steps: readonly Step[], caller: Caller): Message[] {
  return steps
    .filter(hasMessage)
    .map((step) => messageOf(block, step, steps, caller))
    .sort((left, right) => left.atMs - right.atMs);
}

export function hasMessage(step: Step): boolean {
  const { syntheses, transmissions, counts } = step;
  if (transmissions.length > 0 || counts.length > 0) return true;
  if (isLastStep(step)) return syntheses.length > 0;
  // White space before a tool call is synthesised too. Real text with no audio is made an error.
  return syntheses.some(({ firstByteMs, errorType }) => firstByteMs !== null || errorType !== null);
}

function messageOf(block: Block, step: Step, steps: readonly Step[], caller: Caller): Message {
  const { speech, syntheses, transmissions, counts } = step;
  const own = [...syntheses, ...transmissions];
  const spans = own.length > 0 ? own : counts;
  const synthesis: Synthesis | undefined = syntheses[0];
  const failed = syntheses.find(({ errorType }) => errorType !== null);
  const sent = sentOf(step, failed !== undefined);
  const isCut = wasCut(step);
  // The session's state cuts the span of a filler's audio short, and the speech's own span is exact.
  const endMs =
    isCut || !speech.hasModel ? speech.endMs : Math.max(...spans.map((span) => span.endMs));
  const cutIn = isCut ? excuse(cutInOn(speech, caller), failed) : undefined;
  const { id, atMs } = spans[0] as (typeof spans)[number];
  return {
    id,
    atMs: cutIn && sent === "none" ? Math.min(dueAtMs(step, steps, atMs), endMs) : atMs,
    endMs,
    firstSentAtMs: synthesis ? (transmissions[0]?.firstSentAtMs ?? null) : null,
    made: madeOf(step),
    isOutputOff: isOutputOff(step),
    sent,
    generatedBytes: totalBytes(syntheses),
    sentBytes: sent === "none" ? 0 : totalBytes(counts),
    errorType: failed?.errorType ?? null,
    cutIn,
    wasTalkedOver: false,
    isMarkedFiller: fillsWait(step, steps),
    isMarkInferred: true,
    isConflicting: block.conflicting.some(
      (span) => span === speech.span || spans.some((one) => one === span),
    ),
    firstByteMs: synthesis?.firstByteMs ?? null,
    provider: synthesis?.provider ?? null,
    model: synthesis?.model ?? null,
    language: null,
    cache: null,
  };
}

/** Null unless each one was counted. */
function totalBytes(spans: readonly { readonly bytes: number | null }[]): number | null {
  if (spans.length === 0 || spans.some(({ bytes }) => bytes === null)) return null;
  return spans.reduce((total, { bytes }) => total + Number(bytes), 0);
}

function isOutputOff({ counts }: Step): boolean {
  return counts.some((count) => count.isOutputOff);
}

function madeOf(step: Step): Message["made"] {
  const { syntheses, transmissions } = step;
  if (syntheses.some(({ firstByteMs }) => firstByteMs !== null)) return "some";
  return transmissions.length > 0 && !isOutputOff(step) ? null : "none";
}

/** A speech that was cut while its tool ran had finished speaking, and has no position. */
function wasCut(step: Step): boolean {
  const { speech, transmissions, tools } = step;
  if (!wasCutShort(speech) || !isLastStep(step)) return false;
  return speech.span?.playedMs !== null || transmissions.length === 0 || tools.length === 0;
}

function sentOf(step: Step, hasFailed: boolean): Message["sent"] {
  const { speech, syntheses, transmissions, counts } = step;
  const { span } = speech;
  if (isOutputOff(step)) return "none";
  // With its audio output off, the agent still counts as speaking while it sends text.
  if (!span || syntheses.length === 0) return null;
  const playedMs = isLastStep(step) ? (span.playedMs ?? null) : null;
  const last = counts.find(({ parentId }) => parentId === syntheses.at(-1)?.id);
  if (playedMs === 0 || (last && totalBytes(counts) === 0)) return "none";
  if (transmissions.length === 0) {
    const isOnlyMessage = speech.steps.filter(hasMessage).length === 1;
    const isSpanLost =
      playedMs !== null ||
      Boolean(totalBytes(counts)) ||
      (isOnlyMessage && span.reportedWaitMs !== null);
    return isSpanLost ? null : "none";
  }
  if (hasFailed || wasCut(step) || last?.stopped) return "part";
  const isEndKnown = span.ending !== "unknown" && (span.ending !== "failed" || speech.hasModel);
  return isEndKnown || !isLastStep(step) ? "all" : null;
}

/** Speech that had failed already is not excused by what the caller did next. */
function excuse(cutIn: CutIn | undefined, failed: Synthesis | undefined): CutIn | undefined {
  return cutIn && failed && failed.endMs <= cutIn.atMs ? undefined : cutIn;
}

/** Speech is made while the speech before it plays, and the caller sits in no silence until then. */
function dueAtMs({ speech }: Step, steps: readonly Step[], atMs: number): number {
  const ahead = steps.filter(
    (other) => !other.speech.hasModel && other.speech !== speech && other.transmissions.length > 0,
  );
  return Math.max(atMs, ...ahead.map((other) => other.speech.endMs));
}

/** It was said while a reply of the model's was still to come. */
function fillsWait(step: Step, steps: readonly Step[]): boolean {
  const { speech, atMs } = step;
  if (speech.hasModel) {
    const last = speech.steps.at(-1) as Step;
    return step !== last && (wasCutShort(speech) || last.model?.outcome === "failed");
  }
  return steps.some((other) => {
    if (!other.model || other.speech.atMs > speech.endMs) return false;
    if (other.atMs >= atMs) return true;
    // A line from inside a tool may be the question itself, if the model adds nothing to it.
    const isFromTool = other.tools.some((tool) => tool.atMs <= atMs);
    return !isFromTool && (other.syntheses.at(-1) ?? other.model).endMs > atMs;
  });
}
