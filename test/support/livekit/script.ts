import type { Turn, Work } from "../../../processor/model/evidence.js";
import { CallScript } from "../call.js";

export interface Spoken {
  /** When its first audio left; by default 200 ms in. Null if none did. */
  sentAt?: number | null;
  made?: boolean;
  error?: string;
}

/** Writes a call as LiveKit's evidence. Children take the latest `speech` as their parent. */
export class LiveKitScript {
  readonly call = new CallScript({ framework: "livekit", callId: null });
  #parentId: string | null = null;

  voice(began: number, end: number) {
    const { call } = this;
    const beganAtMs = call.startMs + began;
    call.add({ ...call.piece("input", end), via: "speech", beganAtMs, acceptedAtMs: null });
    return this;
  }

  /** Voice that the agent accepts half a second after it ends. `skew` misdates the acceptance. */
  input(began: number, end: number, skew = 1) {
    const piece = this.voice(began, end).call.piece("input", end + skew);
    const { atMs } = piece;
    this.call.add({ ...piece, via: "speech", beganAtMs: atMs, acceptedAtMs: atMs + 500 });
    return this;
  }

  speech(at: number, end: number, rest: Partial<Turn> = {}) {
    const own = { index: null, processingMs: null, reportedWaitMs: null };
    this.call.turn(at, end, {
      ...own,
      ending: "finished",
      playedMs: null,
      hasInput: false,
      ...rest,
    });
    this.#parentId = this.call.evidence.at(-1)?.id ?? null;
    return this;
  }

  reply(at: number, end: number, rest: Partial<Turn> = {}) {
    return this.speech(at, end, { hasInput: true, ...rest }).model(at, at + 200);
  }

  model(at: number, end: number, rest: Partial<Work> = {}) {
    const own = { parentId: this.#parentId, isStep: true } as const;
    this.call.work(at, end, { ...own, operation: "model", name: "m1", ...rest });
    return this;
  }

  tool(name: string, at: number, end: number) {
    return this.model(at, end, { operation: "tool", name });
  }

  say(at: number, end: number, { sentAt = at + 200, made = true, error }: Spoken = {}) {
    this.call.say(at, end, {
      generated: null,
      sent: null,
      parentId: this.#parentId,
      synthesis: { firstByteMs: made ? 150 : null, errorType: error ?? null },
      firstSent: sentAt,
      transmission: sentAt !== null && { atMs: this.call.startMs + sentAt },
    });
    return this;
  }

  greeting() {
    return this.speech(0, 1000).say(0, 1000);
  }

  /** A yes that ends at `at`, the transfer, and a delivered reply. */
  yes(at: number, skew = 1) {
    return this.input(at - 500, at, skew)
      .reply(at + 510, at + 3000)
      .tool("transfer_money", at + 720, at + 900)
      .model(at + 910, at + 1100)
      .say(at + 1100, at + 3000);
  }

  judge() {
    return this.call.judge({ confirmTools: ["transfer_money"] });
  }
}
