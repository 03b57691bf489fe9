import { StringCache, spanIdAt } from "../../processor/model/string-cache.js";
import type { Batch } from "../batch.js";
import { InputError } from "../input-error.js";
import {
  Attributes,
  checkSpan,
  type HandlerFor,
  type LogHandler,
  type LogRecord,
  nanosToMs,
  type Span,
  type SpanEvent,
  STATUS_ERROR,
  type Value,
  ValueBudget,
} from "./span.js";
import type { Vocabulary } from "./vocabulary.js";

// A selective reader of OTLP protobuf: it steps over whatever is not wanted without building it,
// which is several times quicker than a full decoder. otlp.proto gives the field numbers.

const VARINT = 0;
const FIXED64 = 1;
const DELIMITED = 2;
const FIXED32 = 5;

function tag(field: number, wireType: number): number {
  return (field << 3) | wireType;
}

/** Traces and logs are wrapped alike: a request of groups, each a header and its members. */
const REQUEST_GROUP = tag(1, DELIMITED);
const GROUP_HEADER = tag(1, DELIMITED);
const GROUP_MEMBER = tag(2, DELIMITED);
/** OTLP 0.15 to 0.18 kept scopes here too, as "instrumentation libraries". */
const OLD_SCOPE = tag(1000, DELIMITED);
const RESOURCE_ATTRIBUTE = tag(1, DELIMITED);
const SCOPE_NAME = tag(1, DELIMITED);
const SPAN_TRACE_ID = tag(1, DELIMITED);
const SPAN_ID = tag(2, DELIMITED);
const SPAN_PARENT_ID = tag(4, DELIMITED);
const SPAN_NAME = tag(5, DELIMITED);
const SPAN_START = tag(7, FIXED64);
const SPAN_END = tag(8, FIXED64);
const SPAN_ATTRIBUTE = tag(9, DELIMITED);
const SPAN_EVENT = tag(11, DELIMITED);
const SPAN_DROPPED_EVENTS = tag(12, VARINT);
const SPAN_STATUS = tag(15, DELIMITED);
const STATUS_CODE = tag(3, VARINT);
const EVENT_TIME = tag(1, FIXED64);
const EVENT_NAME = tag(2, DELIMITED);
const EVENT_ATTRIBUTE = tag(3, DELIMITED);
const LOG_TIME = tag(1, FIXED64);
const LOG_BODY = tag(5, DELIMITED);
const LOG_ATTRIBUTE = tag(6, DELIMITED);
const LOG_OBSERVED_TIME = tag(11, FIXED64);
const PAIR_KEY = tag(1, DELIMITED);
const PAIR_VALUE = tag(2, DELIMITED);
const VALUE_STRING = tag(1, DELIMITED);
const VALUE_BOOL = tag(2, VARINT);
const VALUE_INT = tag(3, VARINT);
const VALUE_DOUBLE = tag(4, FIXED64);
const VALUE_LIST = tag(5, DELIMITED);
const VALUE_MAP = tag(6, DELIMITED);
const VALUE_BYTES = tag(7, DELIMITED);
const LIST_ITEM = tag(1, DELIMITED);

const NO_EVENTS: SpanEvent[] = [];
const TEXTS = new StringCache("utf8");
const TRACE_IDS = new StringCache("hex");

export function decodeProtobufTraces(body: Buffer, handlerFor: HandlerFor, batch: Batch): void {
  const reader = new Reader(body);
  reader.eachScope((scope, resource, start, end) => {
    const handler = handlerFor(scope, resource);
    reader.each(GROUP_MEMBER, start, end, (spanEnd) => {
      try {
        batch.count(handler?.read(reader.span(spanEnd, handler.vocabulary)) ?? false);
      } catch (error) {
        batch.reject(error, handler?.ignoresMalformed);
      }
    });
  });
}

export function decodeProtobufLogs(body: Buffer, handler: LogHandler, batch: Batch): void {
  const reader = new Reader(body);
  reader.eachScope((_scope, _resource, start, end) => {
    reader.each(GROUP_MEMBER, start, end, (recordEnd) => {
      try {
        batch.count(handler(reader.logRecord(recordEnd)));
      } catch (error) {
        batch.reject(error);
      }
    });
  });
}

/** A file does not say which it holds, but only a log record has its times in these fields. */
export function holdsLogs(body: Buffer): boolean {
  const reader = new Reader(body);
  let found: boolean | undefined;
  reader.eachScope((_scope, _resource, start, end) => {
    reader.each(GROUP_MEMBER, start, end, (recordEnd) => {
      found ??= reader.hasAny([LOG_TIME, LOG_OBSERVED_TIME], recordEnd);
    });
  });
  return found ?? false;
}

function corrupt(): InputError {
  return new InputError("not valid OTLP protobuf");
}

/** Each method starts at `at`, and never uses a byte at or past the `end` that it is given. */
class Reader {
  private at = 0;
  private readonly bytes: Buffer;
  private readonly view: DataView;
  private readonly budget = new ValueBudget();

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Fields may come in any order, so each header is looked for before its members are read. */
  eachScope(
    visit: (scope: string, resource: Attributes, start: number, end: number) => void,
  ): void {
    this.each(REQUEST_GROUP, 0, this.bytes.length, (groupEnd) => {
      const groupStart = this.at;
      const pairs: Value[] = [];
      this.budget.reset();
      this.each(GROUP_HEADER, groupStart, groupEnd, (end) => {
        this.each(RESOURCE_ATTRIBUTE, this.at, end, (pairEnd) =>
          this.pair(pairEnd, null, pairs, 0),
        );
      });
      const resource = new Attributes(pairs);
      this.at = groupStart;
      const scopeTag = this.hasAny([GROUP_MEMBER], groupEnd) ? GROUP_MEMBER : OLD_SCOPE;
      this.each(scopeTag, groupStart, groupEnd, (scopeEnd) => {
        const scopeStart = this.at;
        let scope = "";
        this.each(GROUP_HEADER, scopeStart, scopeEnd, (end) => {
          this.each(SCOPE_NAME, this.at, end, (nameEnd) => {
            scope = this.text(this.at, nameEnd);
          });
        });
        visit(scope, resource, scopeStart, scopeEnd);
      });
    });
  }

  /** Calls `visit` at the start of each delimited field that has the tag `wanted`. */
  each(wanted: number, start: number, end: number, visit: (fieldEnd: number) => void): void {
    this.at = start;
    while (this.at < end) {
      const field = this.uint(end);
      if (field === wanted) {
        const fieldEnd = this.delimited(end);
        visit(fieldEnd);
        this.at = fieldEnd;
      } else this.skip(field, end);
    }
  }

  hasAny(wanted: readonly number[], end: number): boolean {
    while (this.at < end) {
      const field = this.uint(end);
      if (wanted.includes(field)) return true;
      this.skip(field, end);
    }
    return false;
  }

  span(end: number, vocabulary: Vocabulary | null): Span {
    let traceId: string | null = null;
    let spanId: string | null = null;
    let parentId: string | null = null;
    let name = "";
    let startMs: number | null = null;
    let endMs: number | null = null;
    let failed = false;
    const pairs: Value[] = [];
    let events = NO_EVENTS;
    let droppedEvents = 0;
    this.budget.reset();
    while (this.at < end) {
      const field = this.uint(end);
      if (field === SPAN_START) startMs = this.timeMs(this.fixed(8, end));
      else if (field === SPAN_END) endMs = this.timeMs(this.fixed(8, end));
      else if ((field & 7) === DELIMITED) {
        const fieldEnd = this.delimited(end);
        if (field === SPAN_ATTRIBUTE) {
          if (!vocabulary || !this.plainPair(fieldEnd, vocabulary, pairs)) {
            this.pair(fieldEnd, vocabulary, pairs, 0);
          }
        } else if (field === SPAN_EVENT) {
          const event = this.event(fieldEnd, vocabulary);
          if (event && events === NO_EVENTS) events = [event];
          else if (event) events.push(event);
        } else if (field === SPAN_TRACE_ID) traceId = this.traceId(fieldEnd);
        else if (field === SPAN_ID) spanId = this.spanId(fieldEnd);
        else if (field === SPAN_PARENT_ID) parentId = this.spanId(fieldEnd);
        else if (field === SPAN_STATUS) failed = this.failed(fieldEnd, failed);
        else if (field === SPAN_NAME) {
          name = this.name(fieldEnd, vocabulary) ?? this.text(this.at, fieldEnd);
        }
        this.at = fieldEnd;
      } else if (field === SPAN_DROPPED_EVENTS) droppedEvents = this.int64(end);
      else this.skip(field, end);
    }
    const attributes = new Attributes(pairs);
    return checkSpan({
      traceId,
      spanId,
      parentId,
      name,
      startMs,
      endMs,
      failed,
      attributes,
      events,
      droppedEvents,
    });
  }

  logRecord(end: number): LogRecord {
    let atMs: number | null = null;
    let observedAtMs: number | null = null;
    let body: Value = null;
    const pairs: Value[] = [];
    this.budget.reset();
    while (this.at < end) {
      const field = this.uint(end);
      if (field === LOG_TIME) atMs = this.timeMs(this.fixed(8, end));
      else if (field === LOG_OBSERVED_TIME) observedAtMs = this.timeMs(this.fixed(8, end));
      else if (field === LOG_BODY) body = this.value(this.delimited(end), 0);
      else if (field === LOG_ATTRIBUTE) this.pair(this.delimited(end), null, pairs, 0);
      else this.skip(field, end);
    }
    return { atMs, observedAtMs, body, attributes: new Attributes(pairs) };
  }

  private event(end: number, vocabulary: Vocabulary | null): SpanEvent | null {
    let name = vocabulary ? null : "";
    let timeStart = -1;
    let pairs: Value[] | null = null;
    while (this.at < end) {
      const field = this.uint(end);
      if (field === EVENT_TIME) timeStart = this.fixed(8, end);
      else if (field === EVENT_NAME) {
        const nameEnd = this.delimited(end);
        name = this.name(nameEnd, vocabulary);
        this.at = nameEnd;
      } else if (field === EVENT_ATTRIBUTE) {
        pairs ??= [];
        this.pair(this.delimited(end), vocabulary, pairs, 0);
      } else this.skip(field, end);
    }
    if (name === null) return null;
    this.budget.spend(0);
    const atMs = timeStart < 0 ? null : this.timeMs(timeStart);
    return { name, atMs, attributes: pairs ? new Attributes(pairs) : Attributes.NONE };
  }

  /** The shortcut for how encoders write nearly every attribute: a short key, then a short value. */
  private plainPair(end: number, vocabulary: Vocabulary, pairs: Value[]): boolean {
    const { bytes, at } = this;
    const keyEnd = at + 2 + (bytes[at + 1] as number);
    const valueStart = keyEnd + 2;
    if (end - at > 0x7f || valueStart + 2 > end || bytes[at] !== PAIR_KEY) return false;
    if (bytes[keyEnd] !== PAIR_VALUE || bytes[keyEnd + 1] !== end - valueStart) return false;
    const key = vocabulary.find(this.view, at + 2, keyEnd);
    if (key === null) return true;
    if (bytes[valueStart] === VALUE_STRING && bytes[valueStart + 1] === end - valueStart - 2) {
      this.budget.spend(0);
      pairs.push(key, this.text(valueStart + 2, end));
    } else {
      this.at = valueStart;
      pairs.push(key, this.value(end, 0));
    }
    return true;
  }

  private pair(end: number, vocabulary: Vocabulary | null, pairs: Value[], depth: number): void {
    let key = vocabulary ? null : "";
    let valueStart = end;
    let valueEnd = end;
    while (this.at < end) {
      const field = this.uint(end);
      if (field === PAIR_KEY) {
        const keyEnd = this.delimited(end);
        key = this.name(keyEnd, vocabulary);
        this.at = keyEnd;
      } else if (field === PAIR_VALUE) {
        valueEnd = this.delimited(end);
        valueStart = this.at;
        this.at = valueEnd;
      } else this.skip(field, end);
    }
    if (key === null) return;
    this.at = valueStart;
    pairs.push(key, this.value(valueEnd, depth));
    this.at = end;
  }

  private value(end: number, depth: number): Value {
    this.budget.spend(depth);
    let value: Value = null;
    while (this.at < end) {
      const field = this.uint(end);
      if (field === VALUE_STRING) {
        const textEnd = this.delimited(end);
        value = this.text(this.at, textEnd);
        this.at = textEnd;
      } else if (field === VALUE_INT) value = this.int64(end);
      else if (field === VALUE_DOUBLE) value = this.view.getFloat64(this.fixed(8, end), true);
      else if (field === VALUE_BOOL) value = this.int64(end) !== 0;
      else if (field === VALUE_LIST) value = this.list(this.delimited(end), depth + 1);
      else if (field === VALUE_MAP) value = this.map(this.delimited(end), depth + 1);
      else {
        if (field === VALUE_BYTES) value = null;
        this.skip(field, end);
      }
    }
    return value;
  }

  private list(end: number, depth: number): Value {
    const items: Value[] = [];
    this.each(LIST_ITEM, this.at, end, (itemEnd) => items.push(this.value(itemEnd, depth)));
    return items;
  }

  private map(end: number, depth: number): Value {
    const pairs: Value[] = [];
    this.each(LIST_ITEM, this.at, end, (pairEnd) => this.pair(pairEnd, null, pairs, depth));
    return new Attributes(pairs).toObject();
  }

  private failed(end: number, earlier: boolean): boolean {
    let failed = earlier;
    while (this.at < end) {
      const field = this.uint(end);
      if (field === STATUS_CODE) failed = this.int64(end) === STATUS_ERROR;
      else this.skip(field, end);
    }
    return failed;
  }

  private name(end: number, vocabulary: Vocabulary | null): string | null {
    return vocabulary ? vocabulary.find(this.view, this.at, end) : this.text(this.at, end);
  }

  private text(start: number, end: number): string {
    return TEXTS.get(this.bytes, this.view, start, end);
  }

  private traceId(end: number): string | null {
    const { at } = this;
    if (end - at !== 16 || (this.isZero(at) && this.isZero(at + 8))) return null;
    return TRACE_IDS.get(this.bytes, this.view, at, end);
  }

  private spanId(end: number): string | null {
    return end - this.at !== 8 || this.isZero(this.at) ? null : spanIdAt(this.view, this.at);
  }

  private isZero(start: number): boolean {
    return this.view.getInt32(start) === 0 && this.view.getInt32(start + 4) === 0;
  }

  private timeMs(start: number): number | null {
    const { view } = this;
    return nanosToMs(view.getUint32(start + 4, true) * 2 ** 32 + view.getUint32(start, true));
  }

  private skip(field: number, end: number): void {
    const wireType = field & 7;
    if (field < tag(1, VARINT)) throw corrupt();
    if (wireType === DELIMITED) this.at = this.delimited(end);
    else if (wireType === VARINT) this.int64(end);
    else if (wireType === FIXED64) this.fixed(8, end);
    else if (wireType === FIXED32) this.fixed(4, end);
    else throw corrupt();
  }

  /** Steps over `length` bytes, and returns where they start. */
  private fixed(length: number, end: number): number {
    const start = this.at;
    if (start + length > end) throw corrupt();
    this.at = start + length;
    return start;
  }

  /** Reads a field's length, and returns where the field ends. */
  private delimited(end: number): number {
    const length = this.uint(end);
    if (length > end - this.at) throw corrupt();
    return this.at + length;
  }

  /** A tag or a length. Nearly all fit one byte. */
  private uint(end: number): number {
    const byte = this.bytes[this.at] as number;
    if (byte < 0x80 && this.at < end) {
      this.at += 1;
      return byte;
    }
    const value = this.int64(end);
    if (value < 0 || value > 0xffff_ffff) throw corrupt();
    return value;
  }

  private int64(end: number): number {
    let low = 0;
    let high = 0;
    for (let shift = 0; shift < 70 && this.at < end; shift += 7) {
      const byte = this.bytes[this.at++] as number;
      const bits = byte & 0x7f;
      if (shift < 32) low |= bits << shift;
      if (shift === 28) high = bits >> 4;
      else if (shift > 28) high |= bits << (shift - 32);
      if (byte < 0x80) return high === 0 && low >= 0 ? low : high * 2 ** 32 + (low >>> 0);
    }
    throw corrupt();
  }
}
