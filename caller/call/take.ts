import type { TurnReport } from "../meter/index.js";
import { type Frame, FrameReader } from "../protocol.js";
import type { Scenario, ScriptedTurn } from "../scenario.js";
import {
  awaitsConfirmation,
  lastMessageNeverPlayed,
  QUIET_WITHOUT_TRACKER_MS,
  type Wait,
  waitingFor,
} from "./floor.js";
import { Listener, type Reply } from "./listener.js";
import { Microphone, type Utterance } from "./microphone.js";
import type { TrackerEvent } from "./tracker.js";
import { TrackerLog } from "./tracker-log.js";

/** A greeting or a silence prompt runs no slow tool, so it needs no long quiet window. */
const UNPROMPTED_QUIET_MS = 1500;
/** These two bound a call to an agent that never stops talking. */
const LONGEST_REPLY_MS = 180_000;
const MOST_AUDIO_MS = 1_800_000;

const TIMED_OUT: Record<Exclude<Wait, "playback" | "quiet">, string> = {
  reply: "no reply came",
  tool: "the tracker shows no answer that arrived since the agent's last tool event",
  message: "a message began and did not end",
};

export interface TakeSettings {
  readonly prebufferMs: number;
  readonly quietMs: number;
  readonly tracked: boolean;
  readonly build: string;
}

export interface TakeOptions extends TakeSettings {
  readonly scenario: Scenario;
  readonly conversationId: string;
  readonly now: () => number;
  send(frame: Frame): void;
  onReport(report: TurnReport): void;
}

/** All that was observed in one take. Judging it is left to others. */
export interface Recording {
  /** Null if the call never began. */
  readonly sampleRate: number | null;
  /** The greeting, then one for each turn that was reached. */
  readonly replies: readonly Reply[];
  readonly reports: readonly TurnReport[];
  /** The tracker's events for each reply; null if there was no tracker to read. */
  readonly events: readonly (readonly TrackerEvent[])[] | null;
  readonly trackerProblem: string | null;
  readonly agentHungUp: boolean;
  /** Why the take stopped before its end. */
  readonly error: string | null;
  /** Those that the scenario said to speak through. */
  readonly timeouts: readonly string[];
  readonly unknownFrames: number;
}

interface Connection {
  readonly listener: Listener;
  readonly microphone: Microphone;
  readonly sampleRate: number;
}

/** One call by a scenario. It has no socket and no timer: feed it frames, and tick it often. */
export class Take {
  readonly tracker = new TrackerLog();
  readonly #options: TakeOptions;
  readonly #reader = new FrameReader();
  readonly #dialledAtMs: number;
  #line: Connection | null = null;
  /** How many of the scenario's turns have been begun. */
  #begun = 0;
  #utterance: (Utterance & { ended: boolean }) | null = null;
  readonly #timeouts: string[] = [];
  #audioMs = 0;
  #unknownFrames = 0;
  #ending: Pick<Recording, "error" | "agentHungUp"> | null = null;

  constructor(options: TakeOptions) {
    this.#options = options;
    this.#dialledAtMs = options.now();
  }

  get over(): boolean {
    return this.#ending !== null;
  }

  get recording(): Recording {
    const replies = this.#line?.listener.replies ?? [];
    const readable = this.#options.tracked && this.tracker.problem === null;
    return {
      sampleRate: this.#line?.sampleRate ?? null,
      replies,
      reports: this.#line?.listener.reports ?? [],
      events: readable ? replies.map((_, reply) => this.tracker.eventsOf(reply)) : null,
      trackerProblem: this.#options.tracked && this.#line ? this.tracker.problem : null,
      timeouts: this.#timeouts,
      unknownFrames: this.#unknownFrames,
      ...(this.#ending ?? { error: null, agentHungUp: false }),
    };
  }

  receive(text: string): void {
    if (this.over) return;
    const frame = this.#reader.read(text);
    if (frame.kind === "broken") this.abort(`the server sent ${frame.problem}`);
    else if (frame.kind === "unknown" || frame.kind === "text") this.#unknownFrames += 1;
    else if (frame.kind === "handshake") this.#line ??= this.#connect(frame.sampleRate);
    else if (!this.#line) this.abort("the server did not begin with a handshake");
    else {
      this.#line.listener.receive(frame);
      if (frame.kind !== "audio") return;
      this.#audioMs += (frame.samples.length * 1000) / this.#line.sampleRate;
      if (this.#audioMs > MOST_AUDIO_MS) this.abort("the server sent over 30 minutes of audio");
    }
  }

  tick(): void {
    if (this.over) return;
    const { now, send, scenario } = this.#options;
    if (!this.#line) {
      if (now() - this.#dialledAtMs > scenario.timeoutMs) {
        this.abort(`no handshake came within ${scenario.timeoutMs} ms`);
      }
      return;
    }
    const { listener, microphone } = this.#line;
    for (const samples of microphone.framesDue(now())) send({ kind: "audio", samples });
    listener.advance();
    if (this.#utterance) this.#followUtterance(listener, this.#utterance);
    else this.#considerSpeaking(this.#line);
  }

  /** The server closed the socket. It gives no reason, so only the moment tells a hang-up. */
  closed(cleanly: boolean): void {
    if (this.over) return;
    const listener = this.#line?.listener;
    listener?.advance();
    const finished = listener?.drained && listener.ended !== "no" && !this.#utterance;
    const answered = listener?.reply.sequence === null || Boolean(listener?.reply.messages.length);
    if (!cleanly || !finished || !answered) {
      this.abort(`the connection was ${cleanly ? "closed" : "lost"} ${this.#where()}`);
      return;
    }
    const unsaid = this.#options.scenario.turns.slice(this.#begun);
    const early = unsaid.some(({ line }) => line.mode !== "silence");
    this.#end(early ? `the agent hung up after ${nameOf(this.#begun)}` : null, true);
  }

  /** Ends the take where it stands. What the meter has not yet reported is incomplete. */
  abort(error: string): void {
    if (this.over) return;
    this.#line?.listener.close(true);
    this.#ending = { error, agentHungUp: false };
  }

  #end(error: string | null, agentHungUp = false): void {
    this.#line?.listener.close(false);
    this.#ending = { error, agentHungUp };
  }

  #where(): string {
    return this.#line ? `during ${nameOf(this.#begun)}` : "before the handshake";
  }

  #connect(sampleRate: number): Connection {
    const { now, send } = this.#options;
    const acknowledge = (id: string): void => send({ kind: "marker", id, latency: null });
    return {
      sampleRate,
      listener: new Listener({ ...this.#options, sampleRate, acknowledge }),
      microphone: new Microphone(sampleRate, now()),
    };
  }

  #followUtterance(listener: Listener, utterance: Utterance & { ended: boolean }): void {
    const nowMs = this.#options.now();
    if (!utterance.ended && nowMs >= utterance.voiceStartsAtMs) {
      listener.voiceStarted(utterance.voiceStartsAtMs);
    }
    if (!utterance.ended && nowMs >= utterance.voiceEndsAtMs) {
      listener.voiceEnded(utterance.voiceStartsAtMs, utterance.voiceEndsAtMs);
      utterance.ended = true;
    }
    if (utterance.ended && nowMs >= utterance.endsAtMs) this.#utterance = null;
  }

  #considerSpeaking(line: Connection): void {
    const { listener } = line;
    const { now, scenario } = this.#options;
    const current = scenario.turns[this.#begun - 1];
    const next = scenario.turns[this.#begun];
    const sinceLineMs = now() - listener.reply.inputEndedAtMs;
    const silenceMs = current?.line.mode === "silence" ? current.line.durationMs : 0;
    if (sinceLineMs < silenceMs) return;
    if (next && next.bargeInMs !== null) {
      if (sinceLineMs >= silenceMs + next.bargeInMs) this.#speak(line, next);
      return;
    }
    const wait = this.#waitingFor(listener);
    const idleMs = Math.min(now() - listener.soundAtMs, sinceLineMs - silenceMs);
    const timedOut = idleMs > scenario.timeoutMs;
    if (wait === null) {
      if (next) this.#speak(line, next);
      // The agent hangs up only once its goodbye is acknowledged, and may take a moment over it.
      else if (!current?.expect.hang_up || timedOut) this.#end(null);
    } else if (sinceLineMs > silenceMs + scenario.timeoutMs + LONGEST_REPLY_MS) {
      this.#end(`${nameOf(this.#begun)}: the reply was still going after 3 minutes`);
    } else if (timedOut && wait !== "playback" && wait !== "quiet") {
      const timeout = `${nameOf(this.#begun)}: ${TIMED_OUT[wait]} within ${scenario.timeoutMs} ms`;
      if (next?.evenIfSilent) {
        this.#timeouts.push(timeout);
        this.#speak(line, next);
      } else this.#end(timeout);
    }
  }

  #waitingFor(listener: Listener): Wait | null {
    const { now, tracked } = this.#options;
    const lostTracker = tracked && this.#events() === null;
    const quietMs = Math.max(this.#options.quietMs, lostTracker ? QUIET_WITHOUT_TRACKER_MS : 0);
    const greeting = this.#begun === 0;
    const floor = {
      owed: listener.reply.sequence !== null,
      messages: listener.reply.messages.length,
      ended: listener.ended,
      drained: listener.drained,
      quietForMs: now() - listener.activeAtMs,
      // A greeting's messages cannot be counted, since none of its markers is known to be an end.
      events: greeting ? null : this.#events(),
    };
    const unprompted = greeting || !floor.owed;
    return waitingFor(floor, unprompted ? Math.min(quietMs, UNPROMPTED_QUIET_MS) : quietMs);
  }

  #events(): readonly TrackerEvent[] | null {
    const readable = this.#options.tracked && this.tracker.problem === null;
    return readable ? this.tracker.eventsOf(this.#begun) : null;
  }

  #speak(
    { listener, microphone }: Connection,
    { line, bargeInMs, evenIfSilent }: ScriptedTurn,
  ): void {
    const nowMs = this.#options.now();
    if (line.mode !== "silence" && !evenIfSilent && this.#mayOweAYes(listener)) {
      this.#end(
        `turn ${this.#begun + 1} was not spoken, as it could be a yes to a question that never played`,
      );
      return;
    }
    this.#begun += 1;
    this.tracker.beginReply(line.mode !== "silence", bargeInMs !== null);
    if (line.mode === "audio") this.#utterance = { ...microphone.say(line.clip), ended: false };
    else if (line.mode === "silence") listener.silenceBegan(nowMs);
    else {
      this.#options.send({ kind: "text", text: line.text });
      listener.voiceEnded(nowMs, nowMs);
    }
  }

  /** Any line can be a yes, in some language or some recording, so all are held back alike. */
  #mayOweAYes({ replies }: Listener): boolean {
    const position = replies.findLastIndex(
      ({ messages, sequence }) => messages.length > 0 || sequence !== null,
    );
    if (position === 0 && !awaitsConfirmation(this.tracker.eventsOf(0))) return false;
    return lastMessageNeverPlayed(replies[position] as Reply);
  }
}

export function nameOf(reply: number): string {
  return reply === 0 ? "the greeting" : `turn ${reply}`;
}
