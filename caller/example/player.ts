import type { Chunk, PlaybackMeter } from "../meter/index.js";

/** How far ahead playback starts after a gap. Too little underruns on a jittery link. */
const LEAD_S = 0.8;

/** Chunks that play back to back. */
interface Run {
  /** Add to a time of the audio context to get `performance.now()`. One figure keeps seams exact. */
  offsetMs?: number;
}

interface Scheduled {
  readonly chunk: Chunk;
  readonly source: AudioBufferSourceNode;
  readonly startS: number;
  readonly run: Run;
  /** What waits for it to end. */
  readonly after: (() => void)[];
}

/** Plays 16-bit audio through Web Audio, and tells the meter only what really played. */
export class Player {
  readonly #context: AudioContext;
  readonly #meter: PlaybackMeter;
  readonly #sampleRate: number;
  #scheduled: Scheduled[] = [];
  #run: Run = {};
  #endS = 0;

  constructor(context: AudioContext, meter: PlaybackMeter, sampleRate: number) {
    this.#context = context;
    this.#meter = meter;
    this.#sampleRate = sampleRate;
    // The context's clock stands still while it is suspended.
    context.addEventListener("statechange", () => {
      for (const { run } of this.#scheduled) run.offsetMs = undefined;
    });
  }

  play(samples: Int16Array): void {
    if (samples.length === 0) return;
    const chunk = this.#meter.audioArrived(samples);
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: this.#sampleRate });
    buffer.copyToChannel(
      Float32Array.from(samples, (sample) => sample / 32_768),
      0,
    );
    const source = new AudioBufferSourceNode(this.#context, { buffer });
    source.connect(this.#context.destination);
    if (this.#endS <= this.#context.currentTime) {
      this.#endS = this.#context.currentTime + LEAD_S;
      this.#run = {};
    }
    const item: Scheduled = { chunk, source, startS: this.#endS, run: this.#run, after: [] };
    this.#scheduled.push(item);
    this.#endS += buffer.duration;
    source.onended = (): void => this.#finishThrough(item);
    source.start(item.startS);
  }

  /** Calls back when all the audio so far has played. */
  whenPlayed(callback: () => void): void {
    this.#meter.markerArrived();
    const last = this.#scheduled.at(-1);
    if (last) last.after.push(callback);
    else callback();
  }

  /** Discards what has not played. */
  stop(): void {
    for (const item of this.#scheduled.splice(0)) {
      item.source.onended = null;
      item.source.stop();
      const playedMs = (this.#context.currentTime - item.startS) * 1000;
      if (playedMs > 0) this.#meter.played(item.chunk, this.#startOf(item), playedMs);
      // A context that is not running would never have played it, whatever the caller did.
      if (this.#context.state !== "running") this.#meter.dropped(item.chunk);
    }
    this.#endS = 0;
  }

  /** Chunks that end together can say so in any order. */
  #finishThrough(last: Scheduled): void {
    for (const item of this.#scheduled.splice(0, this.#scheduled.indexOf(last) + 1)) {
      this.#meter.played(item.chunk, this.#startOf(item));
      for (const callback of item.after) callback();
    }
  }

  #startOf({ startS, run }: Scheduled): number {
    const { currentTime, outputLatency = 0 } = this.#context;
    run.offsetMs ??= performance.now() + (outputLatency - currentTime) * 1000;
    return startS * 1000 + run.offsetMs;
  }
}
