import { type JudgeOptions, judge } from "../../processor/judge.js";
import type {
  BargeIn,
  Evidence,
  Failure,
  Input,
  Origin,
  Question,
  Reply,
  Root,
  Synthesis,
  Transmission,
  Turn,
  Work,
} from "../../processor/model/evidence.js";

export const EPOCH_MS = Date.UTC(2026, 0, 5, 9);

export interface Said {
  /** Bytes that the provider returned; by default as many as were sent. */
  generated?: number | null;
  sent?: number | null;
  /** When the first chunk was sent; by default 200 ms in, if any was. */
  firstSent?: number | null;
  /** False leaves the span out, as if it had been lost or never closed. */
  synthesis?: false | Partial<Synthesis>;
  transmission?: false | Partial<Transmission>;
  parentId?: string | null;
}

let traces = 0;

/** Writes one call as evidence, span by span. Times are milliseconds from the call's start. */
export class CallScript {
  readonly evidence: Evidence[] = [];
  readonly origin: Origin;
  #ids = 0;
  #turns = 0;
  #turnId: string | null = null;

  constructor(
    origin: Partial<Origin> = {},
    readonly startMs = EPOCH_MS,
  ) {
    this.origin = {
      conversationId: "c1",
      traceId: (++traces).toString(16).padStart(32, "a"),
      callId: "channel-1",
      agent: "bank",
      serviceVersion: null,
      frameworkVersion: null,
      voice: null,
      synthetic: false,
      ...origin,
    };
  }

  /** The fields that every piece starts with. */
  piece<Kind extends string>(kind: Kind, at: number) {
    const id = (++this.#ids).toString(16).padStart(16, "0");
    return { kind, id, origin: this.origin, atMs: this.startMs + at };
  }

  add(piece: Evidence) {
    this.evidence.push(piece);
    return this;
  }

  root(end: number, { disconnect, ...rest }: Partial<Root> & { disconnect?: number } = {}) {
    return this.add({
      ...this.piece("root", 0),
      endMs: this.startMs + end,
      disconnectMs: disconnect === undefined ? null : this.startMs + disconnect,
      channel: "browser_audio",
      asrProvider: "ears",
      ttsProvider: "root-voice",
      language: "en",
      ...rest,
    });
  }

  input(
    at: number,
    { began = at - 500, via = "speech" }: { began?: number; via?: Input["via"] } = {},
  ) {
    return this.add({ ...this.piece("input", at), via, beganAtMs: this.startMs + began });
  }

  /** Later speech and questions take this turn as their parent. */
  turn(
    at: number,
    end: number,
    { fillers = [], ...rest }: Partial<Turn> & { fillers?: number[] } = {},
  ) {
    const piece = this.piece("turn", at);
    this.#turnId = piece.id;
    this.#turns = rest.index ?? this.#turns + 1;
    return this.add({
      ...piece,
      endMs: this.startMs + end,
      index: this.#turns,
      processingMs: 400,
      reportedWaitMs: 700,
      cancelled: false,
      fillersAtMs: fillers.map((filler) => this.startMs + filler),
      ...rest,
    });
  }

  /** A turn whose span never arrives. */
  lostTurn() {
    this.#turns += 1;
    this.#turnId = "lost";
    return this;
  }

  greeting() {
    return this.turn(100, 1000).say(200, 900);
  }

  say(at: number, end: number, said: Said = {}) {
    const { sent = 8000, generated = sent, parentId = this.#turnId } = said;
    const { firstSent = sent ? at + 200 : null } = said;
    const endMs = this.startMs + end;
    if (said.synthesis !== false) {
      this.add({
        ...this.piece("synthesis", at),
        endMs,
        parentId,
        bytes: generated,
        firstByteMs: generated ? 150 : null,
        fallback: false,
        errorType: null,
        cache: "miss",
        provider: "voice",
        model: "v1",
        language: "en-GB",
        ...said.synthesis,
      });
    }
    if (said.transmission === false) return this;
    return this.add({
      ...this.piece("transmission", at),
      endMs,
      parentId,
      bytes: sent,
      firstSentAtMs: firstSent === null ? null : this.startMs + firstSent,
      stopped: false,
      errorType: null,
      ...said.transmission,
    });
  }

  /** A run of `file_dispute` in the latest turn, unless told otherwise. */
  work(at: number, end: number, rest: Partial<Work> = {}) {
    return this.add({
      ...this.piece("work", at),
      endMs: this.startMs + end,
      parentId: this.#turnId,
      operation: "tool",
      name: "file_dispute",
      outcome: "succeeded",
      ...rest,
    });
  }

  bargeIn(at: number, rest: Partial<BargeIn> = {}) {
    return this.add({
      ...this.piece("barge-in", at),
      decision: "accepted",
      audioWasActive: true,
      ...rest,
    });
  }

  suppressed(at: number) {
    return this.add(this.piece("suppressed-input", at));
  }

  failure(at: number, rest: Partial<Failure> = {}) {
    return this.add({
      ...this.piece("failure", at),
      stage: "recognition",
      provider: "ears",
      errorType: "ASRError",
      ...rest,
    });
  }

  /** A null time is a log line without one. */
  ask(at: number | null, { source = "hook", ...rest }: Partial<Question> = {}) {
    const traced = source === "hook" || source === "wording";
    return this.add({
      ...this.#signal("question", at, traced),
      source,
      parentId: traced ? this.#turnId : null,
      tool: source === "wording" ? null : "file_dispute",
      ...rest,
    });
  }

  reply(at: number | null, { source = "hook", ...rest }: Partial<Reply> = {}) {
    return this.add({
      ...this.#signal("reply", at, source === "hook"),
      source,
      confirmed: true,
      tool: source === "hook" ? null : "file_dispute",
      toolOutcome: "unknown",
      ...rest,
    });
  }

  logMissingAudio(at: number | null) {
    return this.add(this.#signal("missing-audio", at, false));
  }

  #signal<Kind extends string>(kind: Kind, at: number | null, traced: boolean) {
    const untraced = { ...this.origin, traceId: null, callId: null, agent: null };
    return {
      ...this.piece(kind, 0),
      origin: traced ? { ...this.origin, callId: null } : untraced,
      atMs: at === null ? null : this.startMs + at,
    };
  }

  judge(options?: JudgeOptions) {
    return judge(this.evidence, options);
  }
}

/** A greeting, a question from 6 s to 7 s in turn 2, and a yes that turn 3 takes at 11.5 s. */
export function confirmedCall(question: Said = {}, call = new CallScript()) {
  return call
    .greeting()
    .input(5000)
    .turn(5020, 7010)
    .ask(5990)
    .say(6000, 7000, question)
    .input(11_000)
    .turn(11_020, 13_010)
    .reply(11_500)
    .say(12_000, 13_000);
}

/** Adds plain turns, ten seconds apart. */
export function withTurns(call: CallScript, from: number, turns: number) {
  for (let at = from; at < from + turns * 10_000; at += 10_000)
    call
      .input(at)
      .turn(at + 20, at + 2000)
      .say(at + 1000, at + 1990);
  return call;
}
