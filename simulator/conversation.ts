import { HOOK_ATTRIBUTE, HOOK_SPAN } from "../collector/sources/hook/names.js";
import { ATTRIBUTE, SPAN, SPAN_EVENT } from "../collector/sources/rasa/names.js";
import { UNREAD_ATTRIBUTE } from "../collector/sources/rasa/unread-names.js";
import type { Cache } from "../processor/model/evidence.js";
import { type ConfirmationVerdict, isFault, type Trigger } from "../processor/model/verdict.js";
import type { CallTrace } from "./call-trace.js";
import type { PlainEvent } from "./plain-span.js";
import { type Fate, type SimulatedMessage, speak } from "./speech.js";
import { LOOK_UPS, type LookUp, TurnWork } from "./work.js";

export interface Plot {
  /** The greeting counts. */
  readonly turns: number;
  /** The share of replies whose speech fails. Recognition and connections fail in proportion. */
  readonly faultShare: number;
  /** Multiplies the time that the agent takes to think. */
  readonly slowness: number;
  /** Makes turn 2 a question with this fate, and turn 3 a yes. */
  readonly question?: Exclude<Fate, "hang-up">;
  /** Adds the hook's spans for model and tool calls. It changes the rest of the call too. */
  readonly work?: boolean;
  /** With `work`, this tool takes three times as long as usual. */
  readonly slowTool?: LookUp["name"];
  /** The guard is on, but only watches, so a silent question still pages. */
  readonly guardWatches?: boolean;
}

export interface SimulatedTurn {
  readonly turn: number;
  readonly trigger: Trigger;
  readonly inputStartedAtMs: number;
  readonly inputEndedAtMs: number;
  readonly messages: readonly SimulatedMessage[];
  readonly work?: TurnWork;
}

export type SimulatedConfirmation = Pick<
  ConfirmationVerdict,
  "confirmation_turn" | "tool" | "delivery" | "resolution" | "accepted_undelivered" | "tool_outcome"
>;

type Asked = Pick<SimulatedConfirmation, "confirmation_turn" | "delivery"> & {
  readonly tool: string;
};

const TOOLS = ["file_dispute", "block_card", "send_payment", "change_address"] as const;
const FAULTS = ["silent", "silent", "provider-error", "fallback", "never-sent", "cut-off"] as const;
const CACHES = ["hit", "miss", "streamed", "streamed", "streamed"] as const;
/** Any sooner after an input, and the turn that a hang-up adds would pass for its answer. */
const EARLIEST_HANG_UP_MS = 2500;
/** What the engine itself takes before each piece of work. */
const ENGINE_MS = 12;

/** Plays out one call turn by turn, noting the verdicts that it must be given. */
export class Conversation {
  readonly turns: SimulatedTurn[] = [];
  readonly confirmations: SimulatedConfirmation[] = [];
  readonly #trace: CallTrace;
  readonly #plot: Plot;
  #asked: Asked | null = null;
  #lastFate: Fate = "sent";
  #playingUntilMs = 0;

  constructor(trace: CallTrace, plot: Plot) {
    this.#trace = trace;
    this.#plot = plot;
  }

  play(): void {
    const trace = this.#trace;
    trace.connect(SPAN.connectAsr, false);
    const retried = trace.random.chance(this.#plot.faultShare / 4);
    if (retried) trace.connect(SPAN.connectTts, false, "ClientConnectorError");
    trace.connect(SPAN.connectTts, retried);
    for (let turn = 1; turn <= this.#plot.turns; turn += 1) this.#turn(turn);
    if (this.#lastFate !== "hang-up") this.#listen(2500);
    trace.hangUp(this.#plot.turns + 1);
  }

  /** The caller waits for the agent to finish, and now and then murmurs along. */
  #listen(pauseMs: number): void {
    const trace = this.#trace;
    if (this.#playingUntilMs - trace.nowMs > 1500 && trace.random.chance(0.08)) {
      trace.pass(1000);
      trace.bargeIn(false);
    }
    trace.pass(Math.max(0, this.#playingUntilMs - trace.nowMs) + pauseMs);
  }

  #input(turn: number): { trigger: Trigger; inputStartedAtMs: number } {
    const trace = this.#trace;
    const { random } = trace;
    if (turn === 1) return { trigger: "greeting", inputStartedAtMs: trace.nowMs };
    const cuttingIn = this.#lastFate === "barge-in";
    if (cuttingIn) trace.pass(300);
    else this.#listen(random.between(600, this.#lastFate === "sent" ? 1500 : 5000));

    const mustSpeak = cuttingIn || this.#asked !== null || this.#isScripted(turn);
    if (!mustSpeak && random.chance(0.04)) {
      trace.silenceTimeout();
      return { trigger: "silence", inputStartedAtMs: trace.nowMs };
    }
    if (!mustSpeak && random.chance(this.#plot.faultShare / 4)) {
      trace.utterance(random.around(900), "ConnectionClosedError");
      trace.connect(SPAN.connectAsr, true);
      trace.pass(1500);
    }
    const inputStartedAtMs = trace.nowMs;
    if (!mustSpeak && random.chance(0.07)) {
      trace.keypadEntry(4);
      return { trigger: "dtmf", inputStartedAtMs };
    }
    trace.utterance(400 + random.around(this.#asked ? 400 : 1800));
    return { trigger: "speech", inputStartedAtMs };
  }

  #turn(turn: number): void {
    const trace = this.#trace;
    const { random } = trace;
    const { trigger, inputStartedAtMs } = this.#input(turn);
    const timed = trigger === "speech" || trigger === "dtmf";
    const inputEndedAtMs = trace.nowMs;
    const spanId = random.hex(16);
    const startMs = trace.pass(random.between(5, 30));
    const messages: SimulatedMessage[] = [];
    const events: PlainEvent[] = [];

    const work = timed && this.#plot.work ? new TurnWork(trace, spanId) : undefined;
    const thoughtAtMs = trace.pass(100 + random.around(timed ? 620 * this.#plot.slowness : 60));
    work?.model(startMs + ENGINE_MS);
    const replying = this.#asked !== null;
    if (this.#asked) this.#resolve(this.#asked, spanId, this.#isScripted(turn - 1), work);
    if (work) {
      if (!replying) this.#lookUp(work, messages, events);
      // The model is called again, to put a tool's result into words.
      if (work.tools.length > 0) {
        const fromMs = trace.pass(ENGINE_MS);
        trace.pass(random.around(480 * this.#plot.slowness));
        work.model(fromMs);
      }
    } else if (timed && random.chance(0.3)) {
      messages.push(this.#filler(spanId, events));
      trace.pass(800 + random.around(2200 * this.#plot.slowness, 0.5));
    }

    const last = turn === this.#plot.turns;
    const asks = timed && !last && !replying && (this.#isScripted(turn) || random.chance(0.25));
    const tool = asks ? random.pick(TOOLS) : null;
    if (tool) trace.hook(HOOK_SPAN.request, spanId, { [HOOK_ATTRIBUTE.tool]: tool });
    const fate = timed ? this.#fate(turn, last) : "sent";
    if (fate === "hang-up") trace.pass(EARLIEST_HANG_UP_MS);
    trace.pass(3);
    const cache = fate === "sent" ? this.#cache(timed) : "streamed";
    const role = tool ? "confirmation" : "answer";
    const lengthMs = 1500 + random.around(2500);
    const answer = this.#played(speak(trace, spanId, { role, fate, cache, lengthMs }));
    messages.push(answer);
    if (tool) this.#asked = { confirmation_turn: turn, tool, delivery: answer.delivery };
    this.#lastFate = fate;

    // Rasa's own figure ends at the filler, and with no audio at all falls back to the first text.
    const firstTextAtMs = work ? (messages[0] ?? answer).startMs : thoughtAtMs;
    const perceivedMs = (messages[0]?.firstByteAtMs ?? firstTextAtMs) - inputEndedAtMs;
    const attributes = {
      [ATTRIBUTE.turnIndex]: turn,
      [ATTRIBUTE.processingMs]: turn > 1 ? firstTextAtMs - inputEndedAtMs : undefined,
      [ATTRIBUTE.userPerceivedMs]: turn > 1 ? perceivedMs : undefined,
      [ATTRIBUTE.interrupted]: fate === "hang-up" || undefined,
    };
    trace.add({ name: SPAN.turn, spanId, startMs, endMs: trace.pass(2), attributes, events });

    this.turns.push({ turn, trigger, inputStartedAtMs, inputEndedAtMs, messages, work });
  }

  #isScripted(turn: number): boolean {
    return turn === 2 && this.#plot.question !== undefined;
  }

  #fate(turn: number, last: boolean): Fate {
    const { random } = this.#trace;
    if (this.#isScripted(turn)) return this.#plot.question ?? "sent";
    if (random.chance(this.#plot.faultShare)) return random.pick(FAULTS);
    if (random.chance(0.06)) return last ? "hang-up" : "barge-in";
    return "sent";
  }

  #cache(timed: boolean): Cache {
    return timed ? this.#trace.random.pick(CACHES) : "hit";
  }

  #lookUp(work: TurnWork, messages: SimulatedMessage[], turnEvents: PlainEvent[]): void {
    const trace = this.#trace;
    let draw = trace.random.between(0, 1);
    const tool = LOOK_UPS.find(({ share }) => {
      draw -= share;
      return draw < 0;
    });
    if (!tool) return;
    const startMs = trace.pass(ENGINE_MS);
    if (tool.filler) {
      messages.push(this.#filler(work.turnId, tool.filler === "marked" ? turnEvents : []));
    }
    trace.pass(trace.random.around(tool.medianMs) * (tool.name === this.#plot.slowTool ? 3 : 1));
    work.tool(tool.name, startMs);
  }

  #filler(turnId: string, turnEvents: PlainEvent[]): SimulatedMessage {
    const trace = this.#trace;
    const cache = trace.random.pick(["hit", "hit", "miss", "streamed"] as const);
    const lengthMs = trace.random.between(700, 1400);
    const filler = speak(trace, turnId, { role: "filler", fate: "sent", cache, lengthMs });
    // A streamed filler is announced while it is being sent, and a whole one just after.
    const atMs = cache === "streamed" ? trace.nowMs - 40 : trace.pass(2);
    const attributes = { [UNREAD_ATTRIBUTE.fillerName]: "utter_one_moment" };
    turnEvents.push({ name: SPAN_EVENT.fillerSent, atMs, attributes });
    return this.#played(filler);
  }

  #played(message: SimulatedMessage): SimulatedMessage {
    const fromMs = Math.max(this.#playingUntilMs, message.firstAudioAtMs ?? this.#trace.nowMs);
    const cut = message.delivery === "interrupted";
    this.#playingUntilMs = cut ? this.#trace.nowMs : fromMs + message.sentMs;
    return message;
  }

  #resolve(asked: Asked, turnId: string, mustConfirm: boolean, work?: TurnWork): void {
    const trace = this.#trace;
    const { random } = trace;
    const confirmed = mustConfirm || random.chance(isFault(asked.delivery) ? 0.5 : 0.88);
    const ran = mustConfirm || random.chance(0.97) ? "succeeded" : "failed";
    const outcome = confirmed ? ran : "not_run";
    const startMs = trace.nowMs;
    if (work && confirmed) {
      trace.pass(random.around(650));
      work.tool(asked.tool, startMs, outcome);
    }
    const reply = { [HOOK_ATTRIBUTE.confirmed]: confirmed, [HOOK_ATTRIBUTE.toolOutcome]: outcome };
    const decision = asked.delivery === "sent" ? "allowed" : "would_refuse";
    const watched = confirmed && this.#plot.guardWatches && { [HOOK_ATTRIBUTE.guard]: decision };
    trace.hook(HOOK_SPAN.resolve, turnId, { ...reply, ...watched }, startMs);
    this.confirmations.push({
      ...asked,
      resolution: confirmed ? "confirmed" : "declined",
      accepted_undelivered: confirmed && isFault(asked.delivery),
      tool_outcome: outcome,
    });
    this.#asked = null;
  }
}
