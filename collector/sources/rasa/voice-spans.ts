import type {
  BargeIn,
  Drift,
  Evidence,
  Failure,
  Input,
  Origin,
} from "../../../processor/model/evidence.js";
import { heartbeat } from "../../heartbeat.js";
import { toId, toName, UNNAMED } from "../../names.js";
import type { Span, SpanEvent, SpanHandler } from "../../otlp/span.js";
import { Vocabulary } from "../../otlp/vocabulary.js";
import { GEN_AI, operationOf, toWork } from "../gen-ai.js";
import type { Origins } from "../origins.js";
import { ATTRIBUTE, SPAN, SPAN_EVENT, SUPPRESSED_INPUT_TYPE, TEXT_ATTRIBUTE } from "./names.js";
import {
  hasLostEvents,
  toFailure,
  toRoot,
  toSynthesis,
  toTransmission,
  toTurn,
} from "./span-pieces.js";

const NAMES = [SPAN, ATTRIBUTE, SPAN_EVENT, GEN_AI].flatMap((names) => Object.values(names));
const WITHOUT_TEXT = new Vocabulary(NAMES);
const WITH_TEXT = new Vocabulary([...NAMES, ...Object.values(TEXT_ATTRIBUTE)]);

/** Turns the spans of Rasa's voice scope into evidence. */
export class VoiceSpans implements SpanHandler {
  readonly vocabulary: Vocabulary;
  readonly #origins: Origins;
  readonly #evidence: Evidence[];
  readonly #isQuestion: ((text: string) => boolean) | null;
  /** Where the current span's evidence starts. */
  #first = 0;

  constructor(
    origins: Origins,
    evidence: Evidence[],
    isQuestion: ((text: string) => boolean) | null,
  ) {
    this.vocabulary = isQuestion ? WITH_TEXT : WITHOUT_TEXT;
    this.#origins = origins;
    this.#evidence = evidence;
    this.#isQuestion = isQuestion;
  }

  read(span: Span): boolean {
    const origin = this.#origins.of(span);
    this.#first = this.#evidence.length;
    this.#readSpan(span, origin);
    for (const event of span.events) this.#readEvent(event, span, origin);
    if (
      origin.conversationId === span.traceId &&
      this.#evidence.length > this.#first &&
      toId(span.attributes.get(ATTRIBUTE.conversationId)) === null
    ) {
      this.#drift(span, origin, "missing_attribute", ATTRIBUTE.conversationId);
    }
    if (hasLostEvents(span)) this.#drift(span, origin, "lost_events", toName(span.name) ?? UNNAMED);
    // Last, so that no other piece's id depends on the questions.
    this.#matchWording(span, origin);
    return true;
  }

  #readSpan(span: Span, origin: Origin): void {
    switch (span.name) {
      case SPAN.synthesize:
      case SPAN.play: {
        const piece =
          span.name === SPAN.play ? toTransmission(span, origin) : toSynthesis(span, origin);
        this.#evidence.push(piece);
        // A span that was cut short may never have reached its count.
        const cutShort =
          piece.errorType !== null || (piece.kind === "transmission" && piece.stopped);
        if (piece.bytes === null && !cutShort) {
          this.#drift(span, origin, "missing_attribute", ATTRIBUTE.bytes);
        }
        break;
      }
      case SPAN.turn: {
        const turn = toTurn(span, origin);
        this.#evidence.push(turn);
        if (turn.index === null)
          this.#drift(span, origin, "missing_attribute", ATTRIBUTE.turnIndex);
        break;
      }
      case SPAN.call:
        this.#evidence.push(toRoot(span, origin));
        break;
      case SPAN.transcribe:
      case SPAN.connectAsr:
        this.#failure(span, origin, "recognition");
        break;
      case SPAN.connectTts:
        this.#failure(span, origin, "synthesis");
        break;
      case SPAN.channelMessage:
      case SPAN.composeEvent:
        this.#failure(span, origin, "channel");
        break;
      case SPAN.bargeIn:
      case SPAN.dtmf:
      case SPAN.silence:
      case SPAN.disconnectAsr:
      case SPAN.disconnectTts:
      case SPAN.storeRecording:
        break;
      default: {
        const operation = operationOf(span);
        if (operation) this.#evidence.push(toWork(span, origin, operation));
        else this.#drift(span, origin, "unknown_span", toName(span.name) ?? UNNAMED);
      }
    }
  }

  /** These count on whichever span they are found: Rasa puts some on the span that is current. */
  #readEvent(event: SpanEvent, span: Span, origin: Origin): void {
    switch (event.name) {
      case SPAN_EVENT.finalTranscript:
        this.#input(event, span, origin, "speech");
        break;
      case SPAN_EVENT.dtmfAccepted:
        this.#input(event, span, origin, "dtmf");
        break;
      case SPAN_EVENT.silenceAccepted:
        this.#input(event, span, origin, "silence");
        break;
      case SPAN_EVENT.bargeInAccepted:
        this.#bargeIn(event, span, origin, "accepted");
        break;
      case SPAN_EVENT.bargeInIgnored:
        this.#bargeIn(event, span, origin, "ignored");
        break;
      case SPAN_EVENT.bargeInFailed:
        this.#bargeIn(event, span, origin, "failed");
        break;
      case SPAN_EVENT.turnEventEnqueued:
        if (event.attributes.get(ATTRIBUTE.turnEventType) !== SUPPRESSED_INPUT_TYPE) break;
        this.#evidence.push({
          kind: "suppressed-input",
          id: this.#nextId(span),
          origin,
          atMs: event.atMs ?? span.endMs,
        });
    }
  }

  #matchWording(span: Span, origin: Origin): void {
    if (this.#isQuestion === null) return;
    if (span.name !== SPAN.synthesize && span.name !== SPAN.play) return;
    const { attributes } = span;
    const text =
      attributes.text(TEXT_ATTRIBUTE.synthesized) ?? attributes.text(TEXT_ATTRIBUTE.played);
    if (!text) return;
    if (this.#isQuestion(text)) {
      this.#evidence.push({
        kind: "question",
        id: span.spanId,
        origin,
        atMs: span.startMs,
        source: "wording",
        parentId: span.parentId,
        tool: null,
      });
    }
    this.#evidence.push(heartbeat("wording", origin, span.startMs));
  }

  #input(event: SpanEvent, span: Span, origin: Origin, via: Input["via"]): void {
    this.#evidence.push({
      kind: "input",
      id: this.#nextId(span),
      origin,
      atMs: event.atMs ?? span.endMs,
      via,
      beganAtMs: span.startMs,
    });
  }

  #bargeIn(event: SpanEvent, span: Span, origin: Origin, decision: BargeIn["decision"]): void {
    this.#evidence.push({
      kind: "barge-in",
      id: this.#nextId(span),
      origin,
      atMs: event.atMs ?? span.endMs,
      decision,
      audioWasActive: event.attributes.flag(ATTRIBUTE.audioWasActive),
    });
  }

  #failure(span: Span, origin: Origin, stage: Failure["stage"]): void {
    const failure = toFailure(span, origin, stage);
    if (failure) this.#evidence.push(failure);
  }

  #drift(span: Span, origin: Origin, problem: Drift["problem"], name: string): void {
    const id = this.#nextId(span);
    this.#evidence.push({ kind: "drift", id, origin, atMs: span.startMs, problem, name });
  }

  #nextId(span: Span): string {
    const position = this.#evidence.length - this.#first;
    return position === 0 ? span.spanId : `${span.spanId}.${position}`;
  }
}
