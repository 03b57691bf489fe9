import type { Block } from "../../model/block.js";
import type { Input, Synthesis, Transmission, Turn } from "../../model/evidence.js";
import { groupBy, latestAt } from "../../model/order.js";
import type { CutIn, Joined, JoinedTurn, Message } from "../joined.js";
import { messageOf } from "./message.js";

// Only our file numbers turns, accepts input and counts bytes, which tells its spans from Pipecat's.

const isFileTurn = (turn: Turn): turn is Turn & { index: number } => turn.index !== null;
const isFileInput = ({ acceptedAtMs }: Input): boolean => typeof acceptedAtMs === "number";
const isFileSpeech = ({ bytes }: Synthesis): boolean => bytes !== null;

export function hasFileSpans({ turns, inputs, syntheses }: Block): boolean {
  return turns.some(isFileTurn) || inputs.some(isFileInput) || syntheses.some(isFileSpeech);
}

export function joinWithFile(block: Block): Joined {
  const spans = block.turns.filter(isFileTurn);
  const inputs = block.inputs.filter(isFileInput);
  const inputByTurnStart = new Map(inputs.map((input) => [input.acceptedAtMs, input]));
  const sentById = new Map(block.transmissions.map((sent) => [sent.id, sent]));
  const speechOf = groupBy(block.syntheses.filter(isFileSpeech), ({ parentId }) => parentId);
  // Work that began after a turn's end is that of a turn which is still running, or was lost.
  const workOf = groupBy(block.work, ({ atMs }) => {
    const span = latestAt(spans, atMs);
    return span && atMs <= span.endMs ? span : undefined;
  });
  const messagesOf = (speech: readonly Synthesis[], cutIn: CutIn | undefined): Message[] => {
    const messages: Message[] = [];
    for (const one of speech) {
      messages.push(withAudio(messageOf(block, one), sentById.get(one.id), cutIn, messages));
    }
    return messages;
  };

  const turns = spans.map((span, position): JoinedTurn => {
    const { id, index, atMs, endMs } = span;
    const input = inputByTurnStart.get(atMs);
    const cutIn = cutInOn(span);
    const messages = messagesOf(speechOf.get(id) ?? [], cutIn);
    speechOf.delete(id);
    const next = spans[position + 1];
    return {
      id,
      number: index,
      trigger: input?.via ?? (span.hasInput ? "speech" : index === 1 ? "greeting" : "silence"),
      atMs,
      endMs,
      input,
      messages,
      work: workOf.get(span) ?? [],
      cutIn,
      processingMs: null,
      turnsLostAfter: next ? Math.max(next.index - index - 1, 0) : null,
      hasLostSpeech: messages.length === 0 && span.reportedWaitMs !== null,
      isRunning: false,
    };
  });
  const numberBefore = (position: number) => spans[position - 1]?.index ?? block.carry.turnNumber;
  return {
    turns,
    inputs,
    orphans: [...speechOf.values()].flatMap((speech) => messagesOf(speech, undefined)),
    afterMissingTurns: spans.filter(({ index }, position) => index > numberBefore(position) + 1),
    turnNumber: numberBefore(spans.length),
    provider: (block.syntheses.at(-1) ?? block.carry).provider,
    turnOwning: (_, parentId) => turns.find(({ id }) => id === parentId),
  };
}

function cutInOn({ ending, cancelled, endMs }: Turn): CutIn | undefined {
  if (cancelled) return { by: "hang-up", atMs: endMs };
  return ending === "barge-in" ? { by: "barge-in", atMs: endMs } : undefined;
}

/** `earlier` are the messages before it in its turn. */
function withAudio(
  message: Message,
  sent: Transmission | undefined,
  turnCutIn: CutIn | undefined,
  earlier: readonly Message[],
): Message {
  if (!sent || sent.bytes === null) return message;
  // Speech that had failed already is not excused by what the caller did next.
  const isCut = sent.stopped && message.errorType === null && sent.endMs === turnCutIn?.atMs;
  // Speech is made while the speech before it plays, and the caller sits in no silence until then.
  const dueAtMs = earlier.findLast(({ sentBytes }) => sentBytes)?.endMs ?? 0;
  const isSilent = sent.bytes === 0;
  return {
    ...message,
    atMs: isCut && isSilent ? Math.max(message.atMs, dueAtMs) : message.atMs,
    firstSentAtMs: sent.firstSentAtMs,
    made: message.generatedBytes ? "some" : "none",
    sent: isSilent ? "none" : sent.stopped ? "part" : "all",
    sentBytes: sent.bytes,
    cutIn: isCut ? turnCutIn : undefined,
  };
}
