import { HOOK_SCOPE } from "../collector/sources/hook/names.js";
import {
  ATTRIBUTE,
  SPAN,
  SPAN_EVENT,
  SUPPRESSED_INPUT_TYPE,
  VOICE_SCOPE,
} from "../collector/sources/rasa/names.js";
import { UNREAD_ATTRIBUTE, UNREAD_EVENT } from "../collector/sources/rasa/unread-names.js";
import type { Attributes, PlainEvent, PlainSpan } from "./plain-span.js";
import type { Random } from "./random.js";

export interface CallSetting {
  readonly resource: Attributes;
  readonly conversationId: string;
  readonly channel: string;
  readonly ttsProvider: string;
  readonly asrProvider: string;
}

interface SpanDraft {
  readonly name: string;
  readonly startMs: number;
  readonly endMs: number;
  readonly spanId?: string;
  /** The call's root, unless given. */
  readonly parentId?: string;
  readonly attributes?: Attributes;
  readonly events?: readonly PlainEvent[];
  readonly errorType?: string;
}

export const LANGUAGE = "en";
export const LOCALE = "en-US";

/** Writes one simulated call's spans, but for speech. Each step moves `nowMs` to its own end. */
export class CallTrace {
  readonly traceId: string;
  readonly spans: PlainSpan[] = [];
  nowMs: number;
  readonly #rootId: string;
  readonly #callId: string;

  constructor(
    readonly setting: CallSetting,
    readonly random: Random,
    readonly startMs: number,
  ) {
    this.traceId = random.hex(32);
    this.#rootId = random.hex(16);
    this.#callId = `CA${random.hex(16)}`;
    this.nowMs = startMs;
  }

  /** Moves the clock on, and returns the new time. */
  pass(durationMs: number): number {
    this.nowMs = Math.round((this.nowMs + durationMs) * 10) / 10;
    return this.nowMs;
  }

  add(draft: SpanDraft, scope: string = VOICE_SCOPE): void {
    const { name, startMs, endMs, errorType, spanId = this.random.hex(16) } = draft;
    this.spans.push({
      resource: this.setting.resource,
      scope,
      traceId: this.traceId,
      spanId,
      parentId: spanId === this.#rootId ? undefined : (draft.parentId ?? this.#rootId),
      name,
      startMs,
      endMs,
      attributes: {
        [ATTRIBUTE.conversationId]: this.setting.conversationId,
        [ATTRIBUTE.callId]: scope === VOICE_SCOPE ? this.#callId : undefined,
        [ATTRIBUTE.errorType]: errorType,
        ...draft.attributes,
      },
      events: draft.events ?? [],
      failed: errorType !== undefined,
    });
  }

  hook(name: string, turnId: string, attributes: Attributes, startMs = this.nowMs): void {
    this.add({ name, startMs, endMs: this.nowMs, parentId: turnId, attributes }, HOOK_SCOPE);
  }

  connect(name: string, reconnect: boolean, errorType?: string): void {
    const attributes = { [UNREAD_ATTRIBUTE.reconnect]: reconnect };
    const startMs = this.nowMs;
    this.add({ name, startMs, endMs: this.pass(this.random.around(220)), attributes, errorType });
  }

  /** With an `errorType`, recognition fails and there is no transcript. */
  utterance(durationMs: number, errorType?: string): void {
    const startMs = this.nowMs;
    const endMs = this.pass(durationMs);
    const attributes = {
      [ATTRIBUTE.asrProvider]: this.setting.asrProvider,
      [UNREAD_ATTRIBUTE.asrModel]: "general",
      [UNREAD_ATTRIBUTE.asrLanguage]: LANGUAGE,
      [ATTRIBUTE.locale]: LOCALE,
      [UNREAD_ATTRIBUTE.partialTranscripts]: Math.ceil(durationMs / 400),
    };
    const name = errorType ? SPAN_EVENT.asrError : SPAN_EVENT.finalTranscript;
    const events = [{ name, atMs: endMs }];
    this.add({ name: SPAN.transcribe, startMs, endMs, attributes, events, errorType });
  }

  keypadEntry(digits: number): void {
    const startMs = this.nowMs;
    const events: PlainEvent[] = [{ name: UNREAD_EVENT.dtmfStarted, atMs: startMs }];
    for (let digit = 1; digit < digits; digit += 1) {
      events.push({ name: UNREAD_EVENT.dtmfDigit, atMs: this.pass(this.random.around(450)) });
    }
    events.push({ name: SPAN_EVENT.dtmfAccepted, atMs: this.pass(400) });
    this.add({ name: SPAN.dtmf, startMs, endMs: this.nowMs, events });
  }

  silenceTimeout(): void {
    const atMs = this.pass(6000);
    const events = [UNREAD_EVENT.silenceDetected, SPAN_EVENT.silenceAccepted].map((name) => ({
      name,
      atMs,
    }));
    this.add({ name: SPAN.silence, startMs: atMs, endMs: atMs, events });
  }

  /** One that is not accepted is a backchannel such as "mm-hm", whose words are suppressed. */
  bargeIn(accepted: boolean): void {
    const startMs = this.nowMs;
    const atMs = this.pass(2);
    const events: PlainEvent[] = [
      { name: UNREAD_EVENT.bargeInAttempted, atMs: startMs },
      {
        name: accepted ? SPAN_EVENT.bargeInAccepted : SPAN_EVENT.bargeInIgnored,
        atMs,
        attributes: {
          [UNREAD_ATTRIBUTE.bargeInReason]: accepted ? "word_threshold_reached" : "backchannel",
          [ATTRIBUTE.audioWasActive]: true,
        },
      },
    ];
    if (!accepted) {
      const attributes = { [ATTRIBUTE.turnEventType]: SUPPRESSED_INPUT_TYPE };
      events.push({ name: SPAN_EVENT.turnEventEnqueued, atMs, attributes });
    }
    this.add({ name: SPAN.bargeIn, startMs, endMs: atMs, events });
  }

  /** The caller hangs up, and Rasa runs one more turn to end the session. */
  hangUp(turnIndex: number): void {
    const disconnectMs = this.nowMs;
    const attributes = { [ATTRIBUTE.turnIndex]: turnIndex };
    this.add({ name: SPAN.turn, startMs: this.pass(5), endMs: this.pass(120), attributes });
    for (const name of [SPAN.disconnectTts, SPAN.disconnectAsr]) {
      this.add({ name, startMs: this.nowMs, endMs: this.pass(this.random.around(30)) });
    }
    this.add({
      name: SPAN.call,
      spanId: this.#rootId,
      startMs: this.startMs,
      endMs: this.pass(10),
      attributes: {
        [ATTRIBUTE.channel]: this.setting.channel,
        [ATTRIBUTE.asrProvider]: this.setting.asrProvider,
        [ATTRIBUTE.ttsProvider]: this.setting.ttsProvider,
        [ATTRIBUTE.locale]: LOCALE,
      },
      events: [
        { name: UNREAD_EVENT.callStarted, atMs: this.startMs },
        { name: SPAN_EVENT.disconnect, atMs: disconnectMs },
        { name: UNREAD_EVENT.callEnded, atMs: this.nowMs },
      ],
    });
  }
}
