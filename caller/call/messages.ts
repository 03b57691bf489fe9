/** Rasa puts a marker after each full second that it sends, pacing silence included. */
const MARKER_INTERVAL_MS = 999;

/** One thing that the agent said, or set out to say. Times are on the caller's clock. */
export interface Message {
  /** The reply that it began in: 0 for the greeting, then one for each turn of the scenario. */
  readonly reply: number;
  /** `paused` is at a marker that may or may not have been its last. */
  state: "open" | "paused" | "ended";
  interrupted: boolean;
  audible: boolean;
  receivedMs: number;
  playedMs: number;
  soundedAtMs: number | null;
  finishedAtMs: number | null;
}

/**
 * Tells where messages begin and end. Start, intermediate and end markers look alike, except that an
 * end marker carries latency figures once the caller has spoken, if its message had any audio.
 */
export class Messages {
  readonly all: Message[] = [];
  #sinceMarkerMs = 0;
  #lastSegmentMs = 0;

  /** The last marker came too soon to be one of those that mark a full second. */
  get pausedEarly(): boolean {
    return this.#lastSegmentMs < MARKER_INTERVAL_MS;
  }

  marker(hasLatency: boolean, reply: number): void {
    const last = this.all.at(-1);
    const segmentMs = this.#sinceMarkerMs;
    this.#lastSegmentMs = segmentMs;
    this.#sinceMarkerMs = 0;
    if (!last || last.state === "ended") {
      // Between messages, a marker that follows a full second belongs to the pacing silence.
      if (!hasLatency && segmentMs < MARKER_INTERVAL_MS) this.#begin(reply);
    } else if (hasLatency || last.interrupted || last.receivedMs === 0) {
      last.state = "ended";
    } else if (last.state === "paused" && last.reply < reply) {
      last.state = "ended";
      this.#begin(reply);
    } else {
      last.state = "paused";
    }
  }

  /** Gives the message that the audio belongs to, or null for silence between messages. */
  audio(durationMs: number, audible: boolean, reply: number): Message | null {
    this.#sinceMarkerMs += durationMs;
    let message = this.all.at(-1);
    if (message?.state === "paused" && message.reply < reply && !audible) return null;
    if (!message || message.state === "ended") {
      if (!audible) return null;
      // Sound straight after an empty message shows that its second marker was not its end.
      if (!message || !isSilent(message) || message.reply < reply) message = this.#begin(reply);
    }
    message.state = "open";
    message.audible ||= audible;
    message.receivedMs += durationMs;
    return message;
  }

  interrupt(): void {
    const last = this.all.at(-1);
    if (last?.state === "open") last.interrupted = true;
  }

  #begin(reply: number): Message {
    const message: Message = {
      reply,
      state: "open",
      interrupted: false,
      audible: false,
      receivedMs: 0,
      playedMs: 0,
      soundedAtMs: null,
      finishedAtMs: null,
    };
    this.all.push(message);
    return message;
  }
}

/** It had no sound, and the caller did nothing to stop it. */
export function isSilent({ audible, interrupted }: Message): boolean {
  return !audible && !interrupted;
}
