import { randomBytes } from "node:crypto";

/** One thing that the agent does in a turn, `at` ms after its input if it is free by then. */
export type Step = { at?: number } & (
  | Speech
  | { tool: string; status: string; resumed?: boolean }
  | { hangUp: true }
);

export interface Speech {
  /** Its length in ms. With 0 the provider returns nothing: two markers and no audio. */
  say: number;
  filler?: boolean;
  /** Lost after it was sent: the spans count it, and the client gets its markers or not even those. */
  drop?: "audio" | "everything";
  /** How long after its start the audio up to each position is sent. Ten times real time by default. */
  pace?: (positionMs: number) => number;
}

export interface Script {
  sampleRate?: number;
  greeting?: Step[];
  replies?: Step[][];
  interruptions?: boolean;
  silence?: { after: number; steps: Step[] };
  /** The recogniser takes nothing for speech. */
  deaf?: boolean;
  /** How far the agent's clock is ahead. */
  skewMs?: number;
}

export interface Wire {
  now(): number;
  send(text: string): void;
  close(): void;
}

const ENDPOINTING_MS = 300;
const hex = (bytes: number) => randomBytes(bytes).toString("hex");

/**
 * A `browser_audio` agent as Rasa's source describes one, with its spans and its tracker. It shares
 * no code with the caller that it tests, and runs on whichever clock `wire` has.
 */
export class StandIn {
  readonly tracker: object[] = [];
  readonly inputs: { text: string; atMs: number; overPlayback: boolean }[] = [];
  readonly acknowledged: string[] = [];
  readonly markers: string[] = [];
  readonly #spans: { scope: string; span: object }[] = [];
  readonly #traceId = hex(16);
  readonly #rootId = hex(8);
  readonly #pending = new Set<string>();
  readonly #rate: number;
  readonly #startedAt: number;
  #work: Generator<number>[] = [];
  #wakeAt = 0;
  #turns = 0;
  #idleSince = 0;
  #voice: { from: number; until: number } | null = null;
  #lastMessage = { endedAt: Number.NEGATIVE_INFINITY, pause: 0, latency: undefined as unknown };
  #processingMs: number | null = null;
  #bargeIns = 0;
  #hangingUp = false;

  constructor(
    readonly script: Script,
    readonly conversationId: string,
    readonly wire: Wire,
  ) {
    this.#rate = script.sampleRate ?? 16_000;
    this.#startedAt = wire.now();
    this.#send({ type: "handshake", sample_rate: this.#rate });
    this.tracker.push({ event: "user", text: "/session_start" });
    this.#work.push(this.#turn(script.greeting ?? [{ at: 50, say: 300 }], null));
  }

  receive(text: string) {
    const frame = JSON.parse(text);
    if (frame.audio) {
      const bytes = Buffer.from(frame.audio, "base64");
      const now = this.wire.now();
      if (bytes.some((byte) => byte !== 0))
        this.#voice = { from: this.#voice?.from ?? now, until: now };
    } else if (frame.text) this.#input(frame.text);
    else if (this.#pending.delete(frame.marker)) this.acknowledged.push(frame.marker);
  }

  tick() {
    const now = this.wire.now();
    if (this.#voice && now - this.#voice.until >= ENDPOINTING_MS) {
      this.#span("transcribe audio", this.#voice.from, {}, [["voice.final_transcript", now]]);
      this.#voice = null;
      this.#input("spoken words");
    }
    while (this.#work[0] && this.#wakeAt <= now) {
      const step = this.#work[0].next();
      if (step.done) this.#work.shift();
      else this.#wakeAt = step.value;
    }
    const { silence } = this.script;
    if (this.#work.length > 0 || this.#pending.size > 0 || this.#voice) this.#idleSince = now;
    else if (this.#hangingUp) this.wire.close();
    else if (silence && now - this.#idleSince >= silence.after) {
      this.#span("handle silence", now, {}, [["voice.silence_accepted", now]]);
      this.#work.push(this.#turn(silence.steps, null));
    }
  }

  /** Ends the call, and gives its spans as an OTLP/JSON request. */
  finish() {
    const root = { spanId: this.#rootId, parentSpanId: undefined };
    this.#span("voice call", this.#startedAt, { "voice.channel.name": "browser_audio" }, [], root);
    const scopeSpans = this.#spans.map(({ scope, span }) => ({
      scope: { name: scope },
      spans: [span],
    }));
    const resource = { attributes: keyValues({ "service.name": "stand-in" }) };
    return { resourceSpans: [{ resource, scopeSpans }] };
  }

  #input(text: string) {
    if (this.script.deaf) return;
    const now = this.wire.now();
    const overPlayback = this.#pending.size > 0;
    if (this.script.interruptions && (overPlayback || this.#work.length > 0)) {
      const details = { "voice.barge_in.audio_was_active": overPlayback };
      this.#span("handle barge-in", now, {}, [["voice.barge_in_accepted", now, details]]);
      this.#send({ interruptPlayback: true });
      this.#pending.clear();
      this.#bargeIns += 1;
      this.#wakeAt = now;
    }
    const steps = this.script.replies?.[this.inputs.length] ?? [];
    this.inputs.push({ text, atMs: now, overPlayback });
    this.#work.push(this.#turn(steps, text));
  }

  *#turn(steps: Step[], text: string | null): Generator<number> {
    const startedAt = this.wire.now();
    const bargeIns = this.#bargeIns;
    const cut = () => this.#bargeIns > bargeIns;
    const spanId = hex(8);
    const events: SpanEvent[] = [];
    if (text !== null) this.tracker.push({ event: "user", text });
    for (const step of steps) {
      yield startedAt + (step.at ?? 0);
      if (cut()) break;
      if ("hangUp" in step) this.#hangingUp = true;
      else if ("tool" in step) this.#runTool(step, spanId);
      else {
        if (text !== null) this.#processingMs = this.wire.now() - startedAt;
        const metadata = { mantle_response_source: step.filler ? "filler" : "llm" };
        this.tracker.push({
          event: "bot",
          text: `${step.filler ? "Filler" : "Answer"} ${step.say}`,
          metadata,
        });
        yield* this.#speak(step, spanId, cut);
        if (step.filler) events.push(["voice.filler_sent", this.wire.now()]);
      }
    }
    this.tracker.push({ event: "bot_turn_ended" });
    this.#turns += 1;
    const attributes = { "voice.turn.index": this.#turns, "voice.latency.user_perceived_ms": 1 };
    this.#span("handle turn", startedAt, attributes, events, { spanId });
  }

  #runTool(
    { tool, status, resumed }: { tool: string; status: string; resumed?: boolean },
    turnId: string,
  ) {
    const metadata = resumed ? { source: "tool_confirmation" } : {};
    this.tracker.push({
      event: "tool_executed",
      tool_name: tool,
      result: JSON.stringify({ status }),
      metadata,
    });
    const hook = (name: string, attributes: object) =>
      this.#span(name, this.wire.now(), attributes, [], { parentSpanId: turnId }, "deadair.hook");
    if (status === "awaiting_confirmation")
      hook("request confirmation", { "gen_ai.tool.name": tool });
    if (resumed) hook("resolve confirmation", { "deadair.confirmed": status !== "declined" });
  }

  *#speak(speech: Speech, turnId: string, cut: () => boolean): Generator<number> {
    const { say, drop, pace = (positionMs) => positionMs / 10 } = speech;
    const last = this.#lastMessage;
    const pacingMs = Math.max(0, last.pause - (this.wire.now() - last.endedAt));
    if (pacingMs > 0) this.#sendAudio(new Int16Array(Math.round((pacingMs * this.#rate) / 1000)));
    if (pacingMs >= 1000) this.#mark(last.latency);
    const mark = (latency?: unknown) => this.#mark(latency, drop === "everything");
    const startedAt = this.wire.now();
    mark();
    const total = (say * this.#rate) / 1000;
    const piece = this.#rate === 8000 ? 2048 : 1024;
    const events: SpanEvent[] = [];
    let sent = 0;
    let unmarked = 0;
    while (sent < total) {
      yield startedAt + pace((sent * 1000) / this.#rate);
      if (cut()) break;
      if (sent === 0) events.push(["voice.playback_start", this.wire.now()]);
      const samples = tone(Math.min(piece, total - sent), this.#rate, sent);
      if (!drop) this.#sendAudio(samples);
      sent += samples.length;
      unmarked += samples.length;
      if (unmarked < this.#rate) continue;
      unmarked = 0;
      mark();
    }
    yield this.wire.now() + 1;
    const endedAt = this.wire.now();
    const figures = {
      rasa_processing_latency_ms: this.#processingMs,
      tts_first_byte_latency_ms: pace(0),
      tts_complete_latency_ms: endedAt - startedAt,
    };
    const latency = sent > 0 && this.#processingMs !== null ? figures : undefined;
    mark(latency);
    this.#lastMessage = { endedAt, pause: speech.filler ? 800 : 1000, latency };
    // At 8 kHz the trace counts μ-law, half of what goes on the wire.
    const attributes = { "audio.bytes.total": this.#rate === 8000 ? sent : sent * 2 };
    this.#span("play audio", startedAt, attributes, events, { parentSpanId: turnId });
    this.#span("synthesize speech", startedAt, attributes, [], { parentSpanId: turnId });
  }

  #mark(latency: unknown, lost = false) {
    const marker = hex(16);
    this.markers.push(marker);
    this.#pending.add(marker);
    if (!lost) this.#send({ marker, latency });
  }

  #sendAudio(samples: Int16Array) {
    this.#send({ audio: Buffer.from(samples.buffer).toString("base64") });
  }

  #send(frame: object) {
    this.wire.send(JSON.stringify(frame));
  }

  #span(
    name: string,
    from: number,
    attributes: object,
    events: SpanEvent[],
    ids = {},
    scope = "rasa.voice",
  ) {
    const nanos = (ms: number) => `${Math.round((ms + (this.script.skewMs ?? 0)) * 1000)}000`;
    const span = {
      traceId: this.#traceId,
      spanId: hex(8),
      parentSpanId: this.#rootId,
      name,
      startTimeUnixNano: nanos(from),
      endTimeUnixNano: nanos(this.wire.now()),
      attributes: keyValues({ "rasa.conversation.id": this.conversationId, ...attributes }),
      events: events.map(([name, at, details = {}]) => ({
        name,
        timeUnixNano: nanos(at),
        attributes: keyValues(details),
      })),
      ...ids,
    };
    this.#spans.push({ scope, span });
  }
}

type SpanEvent = [name: string, atMs: number, attributes?: object];

function keyValues(values: object) {
  const types: any = { string: "stringValue", boolean: "boolValue", number: "intValue" };
  return Object.entries(values).map(([key, value]) => ({
    key,
    value: { [types[typeof value]]: value },
  }));
}

export function tone(count: number, sampleRate: number, from = 0, hertz = 440) {
  return new Int16Array(count).map(
    (_, at) => 8000 * Math.cos((2 * Math.PI * hertz * (from + at)) / sampleRate),
  );
}

const ASK: Step = { tool: "file_dispute", status: "awaiting_confirmation" };

/** A turn that asks for confirmation, and one that takes a yes. */
export function confirmation(
  question: Partial<Speech & { at: number }> = {},
  before: Step[] = [],
): Step[][] {
  return [
    [...before, ASK, { at: 200, say: 650, ...question }],
    [
      { at: 50, tool: "file_dispute", status: "succeeded", resumed: true },
      { at: 200, say: 450 },
    ],
  ];
}
