import { MAX_SEGMENTS, MAX_STRETCHES, type Segment, type TurnReport } from "./report.js";

/** Chunks this close together count as joined, since clients convert between two clocks. */
const SEAM_MS = 10;
/** Audio that waits this long while nothing plays is stuck, and no interruption excuses it. */
const STALL_MS = 3000;
/** Without markers, a longer gap in playback is taken for the pause between two messages. */
const LONGEST_UNMARKED_UNDERRUN_MS = 1000;

export interface MeterOptions {
  /** The id that the agent's spans carry for this call. */
  conversationId: string;
  /** The rate of the audio as the agent sends it. */
  sampleRate: number;
  /** Called once for each turn, when the next has begun and its own audio is accounted for. */
  onReport(report: TurnReport): void;
  /** The client's version. */
  build?: string;
  /** A clock in milliseconds that never steps. The default is `performance.now`. */
  now?: () => number;
}

/** Stands for a piece of audio from its arrival until it is played or dropped. */
export interface Chunk {
  readonly durationMs: number;
}

interface OpenTurn {
  readonly report: TurnReport;
  ended: boolean;
  /** How many of its chunks are neither played nor dropped. */
  waiting: number;
}

interface Arrival {
  readonly turn: OpenTurn;
  readonly segment: Segment;
  readonly atMs: number;
  /** How far in its first non-zero sample is. */
  readonly soundOffsetMs: number | null;
  /** The longest gap before it that would be a break in speech rather than a pause after it. */
  readonly breakUpToMs: number;
  started: boolean;
}

/** Measures one call. Make it when the connection opens, and close it when the call ends. */
export class PlaybackMeter {
  readonly #options: MeterOptions;
  readonly #now: () => number;
  readonly #originMs: number;
  readonly #session = randomHex(16);
  /** In order of arrival. */
  readonly #queue = new Map<Chunk, Arrival>();
  #unreported: OpenTurn[] = [];
  #turn: OpenTurn;
  #voiceStartedMs: number | null = null;
  #latestSegment: Segment | null = null;
  #markersSinceAudio = 0;
  #hasMarkers = false;
  #playedUntilMs: number | null = null;
  #closed = false;

  constructor(options: MeterOptions) {
    if (!options.conversationId) throw new TypeError("The meter needs a conversationId.");
    if (!(options.sampleRate > 0)) throw new TypeError("The meter needs a sampleRate above 0.");
    this.#options = options;
    this.#now = options.now ?? ((): number => performance.now());
    this.#originMs = this.#now();
    this.#turn = this.#open(1, 0, 0);
  }

  /** The caller began to speak. */
  voiceStarted(atMs: number = this.#now()): void {
    this.#voiceStartedMs ??= this.#withinTurn(atMs);
  }

  /**
   * The caller stopped speaking, sent text or finished a keypad entry, which begins a turn. Give
   * the time at which the voice stopped, not the later one at which a detector noticed.
   */
  voiceEnded(atMs: number = this.#now()): void {
    if (this.#closed) return;
    const endedMs = this.#withinTurn(atMs);
    const startedMs = Math.min(this.#voiceStartedMs ?? endedMs, endedMs);
    this.#voiceStartedMs = null;
    this.#end(startedMs, endedMs);
    this.#turn = this.#open(this.#turn.report.sequence + 1, startedMs, endedMs);
    this.#flush();
  }

  /** Mono samples arrived from the agent. They are measured, and not kept. */
  audioArrived(samples: Int16Array | Float32Array): Chunk {
    const msPerSample = 1000 / this.#options.sampleRate;
    const chunk = { durationMs: samples.length * msPerSample };
    if (this.#closed || samples.length === 0) return chunk;
    const atMs = this.#elapsedMs();
    const firstSound = samples.findIndex((sample: number) => sample !== 0);
    const audible = firstSound >= 0;
    const breakUpToMs = this.#breakUpToMs(audible);
    const segment = this.#segmentForAudio();
    segment.receivedMs += chunk.durationMs;
    segment.audible ||= audible;
    const turn = this.#turn;
    turn.report.firstAudioMs ??= atMs;
    if (audible) turn.report.firstAudibleMs ??= atMs;
    turn.waiting += 1;
    const soundOffsetMs = audible ? firstSound * msPerSample : null;
    this.#queue.set(chunk, { turn, segment, atMs, soundOffsetMs, breakUpToMs, started: false });
    return chunk;
  }

  /** A marker arrived. Markers show where messages may divide, and never count as audio. */
  markerArrived(): void {
    if (this.#closed) return;
    this.#turn.report.firstMarkerMs ??= this.#elapsedMs();
    this.#markersSinceAudio += 1;
    this.#hasMarkers = true;
  }

  /** A chunk has played. Call it afterwards, never on scheduling, with how much played if not all. */
  played(chunk: Chunk, startedAtMs: number, playedMs: number = chunk.durationMs): void {
    const arrival = this.#queue.get(chunk);
    if (!arrival || arrival.started || !(playedMs > 0)) return;
    arrival.started = true;
    const { turn, segment, soundOffsetMs } = arrival;
    const lengthMs = Math.min(playedMs, chunk.durationMs);
    const startedMs = Math.max(0, startedAtMs - this.#originMs);
    const endedMs = startedMs + lengthMs;
    const gapMs = startedMs - (this.#playedUntilMs ?? startedMs);
    if (gapMs < -SEAM_MS) turn.report.overlaps += 1;
    if (gapMs > SEAM_MS && gapMs <= arrival.breakUpToMs) turn.report.underruns += 1;
    this.#playedUntilMs = Math.max(endedMs, this.#playedUntilMs ?? 0);
    segment.playedMs += lengthMs;
    segment.finishedMs = Math.max(endedMs, segment.finishedMs ?? 0);
    if (soundOffsetMs !== null && soundOffsetMs < lengthMs) {
      segment.soundedMs ??= startedMs + soundOffsetMs;
    }
    addStretch(turn.report.stretches, startedMs, endedMs);
    // The rest of a chunk that was stopped waits for whatever stopped it.
    if (lengthMs === chunk.durationMs) this.#settle(chunk);
    this.#flush();
  }

  /** A chunk will never play, through a fault on this side such as a suspended audio context. */
  dropped(chunk: Chunk): void {
    this.#settle(chunk);
    this.#flush();
  }

  /** The agent asked for queued audio to be discarded. Tell `played` of the last chunk first. */
  interrupted(): void {
    if (this.#closed) return;
    const cut = new Set([...this.#queue.values()].map(({ turn }) => turn));
    for (const turn of cut.size > 0 ? cut : [this.#turn]) turn.report.interruptions += 1;
    this.#discardQueue();
    this.#latestSegment = null;
    this.#flush();
  }

  /** The call is over. Pass `lost` unless one side hung up: what is still open is incomplete. */
  close({ lost = false }: { lost?: boolean } = {}): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#end(this.#voiceStartedMs, this.#elapsedMs());
    if (lost) for (const turn of this.#unreported) turn.report.complete = false;
    this.#discardQueue();
    this.#flush();
  }

  #elapsedMs(): number {
    return this.#now() - this.#originMs;
  }

  #withinTurn(atMs: number): number {
    return Math.max(Math.min(atMs, this.#now()) - this.#originMs, this.#turn.report.inputEndedMs);
  }

  #open(sequence: number, inputStartedMs: number, inputEndedMs: number): OpenTurn {
    const { conversationId, sampleRate, build = null } = this.#options;
    const report: TurnReport = {
      conversationId,
      session: this.#session,
      sequence,
      complete: true,
      build,
      sampleRate,
      inputStartedMs,
      inputEndedMs,
      nextInputStartedMs: null,
      endedMs: inputEndedMs,
      firstMarkerMs: null,
      firstAudioMs: null,
      firstAudibleMs: null,
      underruns: 0,
      overlaps: 0,
      interruptions: 0,
      segments: [],
      stretches: [],
    };
    const turn = { report, ended: false, waiting: 0 };
    this.#unreported.push(turn);
    return turn;
  }

  #end(nextInputStartedMs: number | null, endedMs: number): void {
    Object.assign(this.#turn.report, { nextInputStartedMs, endedMs });
    this.#turn.ended = true;
  }

  /**
   * Two markers divide one message from the next. One marker is inside a message only with sound
   * on both sides of it: otherwise it divides a message from the silence that paces it.
   */
  #breakUpToMs(audible: boolean): number {
    const markers = this.#markersSinceAudio;
    const continues = this.#latestSegment?.audible && (markers === 0 || (markers === 1 && audible));
    if (!continues) return 0;
    return this.#hasMarkers ? Number.POSITIVE_INFINITY : LONGEST_UNMARKED_UNDERRUN_MS;
  }

  #segmentForAudio(): Segment {
    const { segments } = this.#turn.report;
    let segment = segments.at(-1);
    if (!segment || (this.#markersSinceAudio > 0 && segments.length < MAX_SEGMENTS)) {
      segment = {
        receivedMs: 0,
        playedMs: 0,
        audible: false,
        soundedMs: null,
        finishedMs: null,
        cut: false,
      };
      segments.push(segment);
    }
    this.#markersSinceAudio = 0;
    this.#latestSegment = segment;
    return segment;
  }

  #settle(chunk: Chunk): void {
    const arrival = this.#queue.get(chunk);
    if (arrival) arrival.turn.waiting -= 1;
    this.#queue.delete(chunk);
  }

  #isStalled(): boolean {
    const [head] = this.#queue;
    if (!head) return false;
    const [chunk, { atMs }] = head;
    const dueMs = Math.max(atMs, this.#playedUntilMs ?? 0) + chunk.durationMs;
    return this.#elapsedMs() - dueMs > STALL_MS;
  }

  #discardQueue(): void {
    const excused = !this.#isStalled();
    for (const [chunk, { segment }] of this.#queue) {
      segment.cut ||= excused;
      this.#settle(chunk);
    }
  }

  #flush(): void {
    // A stuck speaker must not keep back the very reports that would show it.
    if (this.#isStalled()) {
      for (const [chunk, { turn }] of this.#queue) if (turn.ended) this.#settle(chunk);
    }
    const done = this.#unreported.filter((turn) => turn.ended && turn.waiting === 0);
    this.#unreported = this.#unreported.filter((turn) => !done.includes(turn));
    for (const { report } of done) this.#options.onReport(report);
  }
}

function addStretch(stretches: TurnReport["stretches"], startedMs: number, endedMs: number): void {
  const last = stretches.at(-1);
  if (last && (startedMs - last.endedMs <= SEAM_MS || stretches.length === MAX_STRETCHES)) {
    last.endedMs = Math.max(last.endedMs, endedMs);
  } else {
    stretches.push({ startedMs, endedMs });
  }
}

function randomHex(bytes: number): string {
  const values = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(values, (value) => value.toString(16).padStart(2, "0")).join("");
}
