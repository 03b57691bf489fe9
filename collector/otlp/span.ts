import { InputError } from "../input-error.js";
import { MAX_VALUE_DEPTH, MAX_VALUES_PER_RECORD } from "../limits.js";
import { toName } from "../names.js";
import type { Vocabulary } from "./vocabulary.js";

// What both OTLP encodings are decoded to, and the rules that they share.

export type Encoding = "protobuf" | "json";

/** An attribute's value. Bytes and empty values are null. */
export type Value = string | number | boolean | null | Value[] | { [key: string]: Value };

export class Attributes {
  static readonly NONE = new Attributes([]);

  /** Keys and values in turn. For a handful of attributes, a scan is quicker than a map. */
  readonly pairs: readonly Value[];

  constructor(pairs: readonly Value[]) {
    this.pairs = pairs;
  }

  /** Where a key is repeated, the last one counts. */
  get(key: string): Value {
    const { pairs } = this;
    for (let at = pairs.length - 2; at >= 0; at -= 2) {
      if (pairs[at] === key) return pairs[at + 1] ?? null;
    }
    return null;
  }

  /** Of any length, and possibly someone's words: not for keeping. */
  text(key: string): string | null {
    const value = this.get(key);
    return typeof value === "string" ? value : null;
  }

  name(key: string): string | null {
    return toName(this.get(key));
  }

  number(key: string): number | null {
    const value = this.get(key);
    return typeof value === "number" && Number.isFinite(value) ? value : null;
  }

  flag(key: string): boolean | null {
    const value = this.get(key);
    return typeof value === "boolean" ? value : null;
  }

  toObject(): Record<string, Value> {
    const entries: [string, Value][] = [];
    for (let at = 0; at < this.pairs.length; at += 2) {
      entries.push([this.pairs[at] as string, this.pairs[at + 1] ?? null]);
    }
    return Object.fromEntries(entries);
  }
}

export interface SpanEvent {
  readonly name: string;
  readonly atMs: number | null;
  readonly attributes: Attributes;
}

export interface Span {
  /** Ids are lower-case hex. */
  readonly traceId: string;
  readonly spanId: string;
  readonly parentId: string | null;
  readonly name: string;
  readonly startMs: number;
  readonly endMs: number;
  /** Its status is ERROR. */
  readonly failed: boolean;
  readonly attributes: Attributes;
  readonly events: readonly SpanEvent[];
  /** How many events its sender says that it left out. */
  readonly droppedEvents: number;
}

export type UncheckedSpan = {
  readonly [Key in keyof Span]: Key extends "traceId" | "spanId" | "startMs" | "endMs"
    ? Span[Key] | null
    : Span[Key];
};

export interface LogRecord {
  readonly atMs: number | null;
  /** When a collector read it, which says nothing about when it was written. */
  readonly observedAtMs: number | null;
  readonly body: Value;
  readonly attributes: Attributes;
}

/** Takes the spans of one scope. */
export interface SpanHandler {
  /** The attributes and events to decode; null for all of them. */
  readonly vocabulary: Vocabulary | null;
  /** The scope is someone else's, so a span that cannot be read is no problem of ours. */
  readonly ignoresMalformed?: boolean;
  /** Returns false for a span that it ignores, and throws an `InputError` for a malformed one. */
  read(span: Span): boolean;
}

/** Returns null to have a scope's spans counted as ignored without being decoded. */
export type HandlerFor = (scope: string, resource: Attributes) => SpanHandler | null;

export type LogHandler = (record: LogRecord) => boolean;

export const STATUS_ERROR = 2;

/**
 * Nanoseconds arrive as two 32-bit halves, as a string or as a JSON number. Each way gives the same
 * nearest double, within 128 ns, so a span has the same time to the microsecond in any encoding.
 */
export function nanosToMs(nanos: number): number | null {
  return nanos >= 1000 && nanos <= 2 ** 64 ? Math.round(nanos / 1000) / 1000 : null;
}

export function checkSpan(span: UncheckedSpan): Span {
  if (span.traceId === null) {
    throw new InputError("a span's trace id is not 16 bytes (32 hex digits), or is all zeros");
  }
  if (span.spanId === null) {
    throw new InputError("a span's id is not 8 bytes (16 hex digits), or is all zeros");
  }
  if (span.startMs === null || span.endMs === null) {
    throw new InputError("a span has no valid start or end time");
  }
  if (span.endMs < span.startMs) throw new InputError("a span ends before it starts");
  return span as Span;
}

/** Bounds what one record can make a decoder build. */
export class ValueBudget {
  #spent = 0;

  reset(): void {
    this.#spent = 0;
  }

  spend(depth: number): void {
    this.#spent += 1;
    if (this.#spent > MAX_VALUES_PER_RECORD) {
      throw new InputError(`a record has more than ${MAX_VALUES_PER_RECORD} values`);
    }
    if (depth > MAX_VALUE_DEPTH) {
      throw new InputError(`a value is nested more than ${MAX_VALUE_DEPTH} deep`);
    }
  }
}
