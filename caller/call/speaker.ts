export interface Sound {
  readonly durationMs: number;
  /** Sounds of one message share this. Pacing silence has none, and needs no prebuffer. */
  readonly message: object | null;
  /** Called once it has played, or was stopped part of the way. */
  played(startedAtMs: number, playedMs: number): void;
}

interface Entry extends Sound {
  /** When the prebuffer let it go. */
  releasedAtMs: number;
}

/**
 * An emulated speaker. It keeps a timeline of its own, so its figures do not depend on how promptly
 * `advance` is called. Each message waits until the prebuffer is full, it is known to be whole, or
 * it has waited as long as the prebuffer is. Running dry in mid-message doubles the prebuffer.
 */
export class Speaker {
  readonly #firstPrebufferMs: number;
  #prebufferMs: number;
  #held: Entry[] = [];
  #heldSinceMs = 0;
  #heldMs = 0;
  #queue: Entry[] = [];
  /** When everything before the queue's head finished. */
  #cursorMs = Number.NEGATIVE_INFINITY;
  /** The message that is past the prebuffer. */
  #flowing: object | null = null;

  constructor(prebufferMs: number) {
    this.#firstPrebufferMs = prebufferMs;
    this.#prebufferMs = prebufferMs;
  }

  get prebufferMs(): number {
    return this.#prebufferMs;
  }

  play(sound: Sound, nowMs: number): void {
    this.advance(nowMs);
    const continues = sound.message !== null && sound.message === this.#flowing;
    const ranDry =
      continues && this.#queue.length + this.#held.length === 0 && this.#cursorMs < nowMs;
    if (ranDry) this.#prebufferMs = this.#firstPrebufferMs * 2;
    const waits = this.#held.length > 0 || ranDry || (sound.message !== null && !continues);
    if (this.#held.length === 0) this.#heldSinceMs = nowMs;
    this.#held.push({ ...sound, releasedAtMs: nowMs });
    this.#heldMs += sound.durationMs;
    if (!waits || this.#heldMs >= this.#prebufferMs) this.release(nowMs);
  }

  /** Calls back once all that came before has played: at once, if that is nothing. */
  mark(reached: () => void, nowMs: number): void {
    this.play({ durationMs: 0, message: null, played: reached }, nowMs);
    this.advance(nowMs);
  }

  /** No more of the message is coming, so there is nothing to wait for. */
  release(atMs: number): void {
    for (const entry of this.#held) {
      entry.releasedAtMs = atMs;
      this.#flowing = entry.message ?? this.#flowing;
      this.#queue.push(entry);
    }
    this.#held = [];
    this.#heldMs = 0;
  }

  advance(nowMs: number): void {
    const dueMs = this.#heldSinceMs + this.#prebufferMs;
    if (dueMs <= nowMs) this.release(dueMs);
    for (let head = this.#queue[0]; head; head = this.#queue[0]) {
      const startMs = Math.max(this.#cursorMs, head.releasedAtMs);
      if (startMs + head.durationMs > nowMs) return;
      this.#queue.shift();
      if (head.durationMs > 0) this.#cursorMs = startMs + head.durationMs;
      head.played(startMs, head.durationMs);
    }
  }

  /** Stops in mid-sound, and discards the rest along with its marks. */
  stop(nowMs: number): void {
    this.advance(nowMs);
    const [head] = this.#queue;
    const startMs = Math.max(this.#cursorMs, head?.releasedAtMs ?? nowMs);
    if (head && startMs < nowMs) head.played(startMs, nowMs - startMs);
    this.#queue = [];
    this.#held = [];
    this.#heldMs = 0;
    this.#flowing = null;
  }
}
