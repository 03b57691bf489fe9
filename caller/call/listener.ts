import { durationMs, isSilent } from "../audio/pcm.js";
import { PlaybackMeter, type TurnReport } from "../meter/index.js";
import type { Frame } from "../protocol.js";
import { type Message, Messages } from "./messages.js";
import { Speaker } from "./speaker.js";

/** All that the agent sent from the end of one line to the end of the next. */
export interface Reply {
  /** Both are the same for the greeting, for text and for silence. */
  readonly inputStartedAtMs: number;
  readonly inputEndedAtMs: number;
  /** The number of the meter's report; null for a scripted silence, which starts none. */
  readonly sequence: number | null;
  readonly frames: { readonly atMs: number; readonly frame: Frame }[];
  readonly messages: Message[];
  playedMs: number;
}

export interface ListenerOptions {
  readonly conversationId: string;
  readonly sampleRate: number;
  readonly prebufferMs: number;
  readonly build: string;
  readonly now: () => number;
  acknowledge(markerId: string): void;
  onReport(report: TurnReport): void;
}

/** The caller's ear: it plays what arrives, acknowledges markers, and keeps the meter told. */
export class Listener {
  readonly replies: Reply[] = [];
  readonly reports: TurnReport[] = [];
  readonly #options: ListenerOptions;
  readonly #meter: PlaybackMeter;
  readonly #speaker: Speaker;
  readonly #messages = new Messages();
  #sequence = 1;
  /** Markers and audible chunks that are still in the speaker. */
  #queued = 0;
  /** When speech last arrived or played, or the last line ended. */
  soundAtMs: number;
  /** The same, but a marker counts too. */
  activeAtMs: number;

  constructor(options: ListenerOptions) {
    this.#options = options;
    this.#speaker = new Speaker(options.prebufferMs);
    this.#meter = new PlaybackMeter({
      ...options,
      onReport: (report) => {
        this.reports.push(report);
        options.onReport(report);
      },
    });
    this.soundAtMs = options.now();
    this.activeAtMs = this.soundAtMs;
    this.#beginReply(this.soundAtMs, this.soundAtMs, this.#sequence);
  }

  get reply(): Reply {
    return this.replies.at(-1) as Reply;
  }

  get drained(): boolean {
    return this.#queued === 0;
  }

  /** Whether the agent has finished its last message. */
  get ended(): "yes" | "no" | "perhaps" {
    const last = this.#messages.all.at(-1);
    if (!last || last.state === "ended" || last.interrupted) return "yes";
    if (last.state === "open") return "no";
    // Before the caller's first line no marker has latency figures, so none is to be waited for.
    const beforeFirstLine = this.replies[last.reply]?.sequence === 1 || this.#sequence === 1;
    return beforeFirstLine && this.#messages.pausedEarly ? "yes" : "perhaps";
  }

  receive(frame: Frame): void {
    const atMs = this.#options.now();
    this.#speaker.advance(atMs);
    const known = this.#messages.all.length;
    this.reply.frames.push({ atMs, frame });
    if (frame.kind === "audio") this.#receiveAudio(frame.samples, atMs);
    if (frame.kind === "marker") this.#receiveMarker(frame.id, frame.latency !== null, atMs);
    if (frame.kind === "interrupt") {
      this.#stop();
      this.#messages.interrupt();
      this.#meter.interrupted();
    }
    this.reply.messages.push(...this.#messages.all.slice(known));
  }

  advance(): void {
    this.#speaker.advance(this.#options.now());
  }

  voiceStarted(atMs: number): void {
    this.#meter.voiceStarted(atMs);
  }

  voiceEnded(startedAtMs: number, endedAtMs: number): void {
    this.#meter.voiceEnded(endedAtMs);
    this.#sequence += 1;
    this.#beginReply(startedAtMs, endedAtMs, this.#sequence);
  }

  silenceBegan(atMs: number): void {
    this.#beginReply(atMs, atMs, null);
  }

  close(lost: boolean): void {
    this.#stop();
    this.#meter.close({ lost });
  }

  #beginReply(inputStartedAtMs: number, inputEndedAtMs: number, sequence: number | null): void {
    this.replies.push({
      inputStartedAtMs,
      inputEndedAtMs,
      sequence,
      frames: [],
      messages: [],
      playedMs: 0,
    });
    this.#noteSound(inputEndedAtMs);
  }

  #receiveAudio(samples: Int16Array, atMs: number): void {
    if (samples.length === 0) return;
    const { reply } = this;
    const { sampleRate } = this.#options;
    const lengthMs = durationMs({ samples, sampleRate });
    const audible = !isSilent(samples);
    const soundOffsetMs = (samples.findIndex((sample) => sample !== 0) * 1000) / sampleRate;
    const message = this.#messages.audio(lengthMs, audible, this.replies.length - 1);
    const chunk = this.#meter.audioArrived(samples);
    if (audible) {
      this.#queued += 1;
      this.#noteSound(atMs);
    }
    const played = (startedAtMs: number, playedMs: number): void => {
      this.#meter.played(chunk, startedAtMs, playedMs === lengthMs ? undefined : playedMs);
      reply.playedMs += playedMs;
      if (!message) return;
      message.playedMs += playedMs;
      message.finishedAtMs = startedAtMs + playedMs;
      if (!audible) return;
      if (soundOffsetMs < playedMs) message.soundedAtMs ??= startedAtMs + soundOffsetMs;
      this.#queued -= 1;
      this.#noteSound(startedAtMs + playedMs);
    };
    this.#speaker.play({ durationMs: lengthMs, message, played }, atMs);
  }

  #receiveMarker(id: string, hasLatency: boolean, atMs: number): void {
    this.#meter.markerArrived();
    this.#messages.marker(hasLatency, this.replies.length - 1);
    this.#queued += 1;
    if (this.#messages.all.at(-1)?.state === "ended") this.#speaker.release(atMs);
    this.#speaker.mark(() => {
      this.#queued -= 1;
      this.activeAtMs = this.#options.now();
      this.#options.acknowledge(id);
    }, atMs);
  }

  #noteSound(atMs: number): void {
    this.soundAtMs = Math.max(this.soundAtMs, atMs);
    this.activeAtMs = Math.max(this.activeAtMs, atMs);
  }

  #stop(): void {
    this.#speaker.stop(this.#options.now());
    this.#queued = 0;
  }
}
