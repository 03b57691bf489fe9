import type { MissingAudioEvent, RecordedCall, RecordedMessage } from "./run.js";

/**
 * Why an event cannot be tied to the one message that has its text, or null if it can. An event
 * names no turn, so its text and conversation are all there is to go by.
 */
export function obstacleToBinding(event: MissingAudioEvent, call: RecordedCall): string | null {
  const spoken = call.turns.flatMap(({ messages }) => messages);
  const occurrences = spoken.filter(({ text }) => text === event.text).length;
  if (occurrences !== 1) return `its text occurs ${occurrences} times in the call`;
  if (!call.conversationId) return "the call has no conversation id";
  if (event.conversationId !== call.conversationId) return "it names another conversation, or none";
  if (!event.blamesSynthesis) return "its reason is not that synthesis gave no audio";
  return null;
}

/** The events that have a message's text, whether or not they bind. */
export function eventsAbout(
  message: RecordedMessage | undefined,
  call: RecordedCall,
): MissingAudioEvent[] {
  return call.missingAudio.filter(({ text }) => text === message?.text);
}
