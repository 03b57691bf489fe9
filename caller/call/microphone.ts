import { type Clip, durationMs, isVoice, resample } from "../audio/pcm.js";

const FRAME_MS = 20;

/** When a clip's voice begins and ends, and when the last of the clip goes out. */
export interface Utterance {
  readonly voiceStartsAtMs: number;
  readonly voiceEndsAtMs: number;
  readonly endsAtMs: number;
}

/** Gives a frame for every 20 ms that passes: a clip's, or else silence, as a microphone would. */
export class Microphone {
  readonly #sampleRate: number;
  #sentUntilMs: number;
  #clip: Clip | null = null;
  #position = 0;

  constructor(sampleRate: number, nowMs: number) {
    this.#sampleRate = sampleRate;
    this.#sentUntilMs = nowMs;
  }

  /** The clip follows the last frame given. */
  say(clip: Clip): Utterance {
    this.#clip = clip;
    this.#position = 0;
    const timeOf = (sample: number): number =>
      this.#sentUntilMs + (sample * 1000) / clip.sampleRate;
    return {
      voiceStartsAtMs: timeOf(clip.samples.findIndex(isVoice)),
      voiceEndsAtMs: timeOf(clip.samples.findLastIndex(isVoice) + 1),
      endsAtMs: this.#sentUntilMs + durationMs(clip),
    };
  }

  *framesDue(nowMs: number): Generator<Int16Array> {
    const count = (this.#sampleRate * FRAME_MS) / 1000;
    while (this.#sentUntilMs + FRAME_MS <= nowMs) {
      this.#sentUntilMs += FRAME_MS;
      const clip = this.#clip;
      yield clip ? resample(clip, this.#sampleRate, this.#position, count) : new Int16Array(count);
      this.#position += count;
      if (clip && (this.#position * 1000) / this.#sampleRate >= durationMs(clip)) this.#clip = null;
    }
  }
}
