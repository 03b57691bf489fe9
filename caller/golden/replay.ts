import { randomBytes } from "node:crypto";
import { isVoice } from "../audio/pcm.js";
import { type Frame, FrameReader } from "../protocol.js";
import type { Golden, Response } from "./golden.js";

/** How long the caller must have been quiet for a line to be over. */
const END_OF_SPEECH_MS = 200;

export interface ReplayOptions {
  readonly golden: Golden;
  readonly audio: Int16Array;
  readonly now: () => number;
  send(frame: Frame): void;
  hangUp(): void;
}

/**
 * One call to a golden. It answers each input with the next recorded response, at the recorded
 * pace, and recognises no words. It has no socket and no timer: feed it frames, and tick it often.
 */
export class Replay {
  readonly #options: ReplayOptions;
  readonly #reader = new FrameReader();
  readonly #unacknowledged = new Set<string>();
  #due: { atMs: number; frame: Response["frames"][number] }[] = [];
  #responded = 0;
  #samplesSent = 0;
  #voice: { startedAtMs: number; lastAtMs: number } | null = null;

  constructor(options: ReplayOptions) {
    this.#options = options;
    options.send({ kind: "handshake", sampleRate: options.golden.settings.sample_rate });
    this.#respond(options.now());
  }

  receive(text: string): void {
    const nowMs = this.#options.now();
    const frame = this.#reader.read(text);
    if (frame.kind === "broken") this.#options.hangUp();
    if (frame.kind === "marker") this.#unacknowledged.delete(frame.id);
    if (frame.kind === "text") this.#respond(nowMs);
    if (frame.kind === "audio" && frame.samples.some(isVoice)) {
      this.#voice = { startedAtMs: this.#voice?.startedAtMs ?? nowMs, lastAtMs: nowMs };
    }
  }

  tick(): void {
    const { golden, now, hangUp } = this.#options;
    const nowMs = now();
    const next = golden.responses[this.#responded];
    // Knowing how long the recorded line was keeps a pause within it from ending it.
    if (
      this.#voice &&
      nowMs - this.#voice.lastAtMs >= END_OF_SPEECH_MS &&
      nowMs - this.#voice.startedAtMs >= (next?.speech_ms ?? 0)
    ) {
      this.#respond(this.#voice.lastAtMs);
    }
    for (let head = this.#due[0]; head && head.atMs <= nowMs; head = this.#due[0]) {
      this.#due.shift();
      this.#send(head.frame);
    }
    const over = this.#responded >= golden.responses.length && this.#due.length === 0;
    if (over && golden.agent_hung_up && this.#unacknowledged.size === 0) hangUp();
  }

  #respond(fromMs: number): void {
    const frames = this.#options.golden.responses[this.#responded]?.frames ?? [];
    this.#responded += 1;
    this.#voice = null;
    // Whatever the last response has left goes first, so that no message is left without its end.
    this.#due = [
      ...this.#due.map(({ frame }) => ({ atMs: fromMs, frame })),
      ...frames.map((frame) => ({ atMs: fromMs + frame.at_ms, frame })),
    ];
  }

  #send(frame: Response["frames"][number]): void {
    const { audio, send } = this.#options;
    if (frame.kind === "audio") {
      const from = this.#samplesSent;
      this.#samplesSent += frame.samples;
      send({ kind: "audio", samples: audio.subarray(from, this.#samplesSent) });
    } else if (frame.kind === "marker") {
      const id = randomBytes(16).toString("hex");
      this.#unacknowledged.add(id);
      send({ kind: "marker", id, latency: frame.latency });
    } else {
      this.#unacknowledged.clear();
      send({ kind: "interrupt" });
    }
  }
}
