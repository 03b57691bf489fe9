import { Random } from "../simulator/random.js";
import {
  type SimulatedCall,
  type SimulationOptions,
  simulateCall,
  toOtlpJson,
} from "../simulator/simulate.js";
import { encodeTraces } from "../test/support/encode-otlp.js";

export const SPANS_PER_BATCH = 512;

export interface LoadOptions {
  /** Calls in one copy of the load. */
  readonly calls: number;
  /** By default each call has 3 to 9. */
  readonly turns?: number;
  /** How far apart the calls begin, which sets how many are in progress at once. */
  readonly spacingMs: number;
  readonly startMs?: number;
  /** Calls of another seed have other trace ids. */
  readonly seed?: number;
  /** How many callers take turns to make the calls. By default each call has its own. */
  readonly callers?: number;
  /** Sends all the calls as if they had begun together, whatever their timestamps. */
  readonly inStep?: boolean;
  /** Further options for the call that begins at this time. */
  readonly optionsAt?: (startMs: number) => SimulationOptions;
}

/** Where one call's ids stand in an encoded batch. */
interface Stamp {
  readonly prefix: number;
  readonly traceOffsets: readonly number[];
  readonly conversationOffsets: readonly number[];
}

interface Template {
  readonly body: Buffer;
  readonly stamps: readonly Stamp[];
}

/**
 * Seeded calls as OTLP protobuf, in the order of export. Encoding costs more than the server under
 * test does, so it is done once, and each further copy is the same bytes under fresh ids.
 */
export class Load {
  readonly calls: readonly SimulatedCall[];
  readonly spansPerCopy: number;
  readonly #templates: Template[] = [];

  constructor(options: LoadOptions) {
    const {
      calls,
      turns,
      spacingMs,
      inStep,
      seed,
      optionsAt,
      callers = calls,
      startMs = Date.now() - 86_400_000,
    } = options;
    const random = new Random(1, -1);
    const ids = Array.from({ length: callers }, () => random.hex(32));
    this.calls = Array.from({ length: calls }, (_, index) => {
      const atMs = startMs + index * spacingMs;
      const options = { seed, turns, startMs: atMs, conversationId: ids[index % callers] };
      return simulateCall({ ...options, ...optionsAt?.(atMs) }, index);
    });
    const spans = this.calls
      .flatMap((call, index) =>
        call.spans.map((span) => ({
          call,
          span,
          sentAtMs: span.endMs - (inStep ? index * spacingMs : 0),
        })),
      )
      .sort((left, right) => left.sentAtMs - right.sentAtMs);
    this.spansPerCopy = spans.length;
    for (let start = 0; start < spans.length; start += SPANS_PER_BATCH) {
      const batch = spans.slice(start, start + SPANS_PER_BATCH);
      const body = Buffer.from(encodeTraces(toOtlpJson(batch.map(({ span }) => span))));
      const stamps = [...new Set(batch.map(({ call }) => call))].map((call) => stampOf(call, body));
      this.#templates.push({ body, stamps });
    }
  }

  get turnsPerCopy(): number {
    return this.calls.reduce((sum, { turns }) => sum + turns.length, 0);
  }

  /** One copy after another. */
  *inSequence(copies: number, firstCopy = 0): Generator<Buffer> {
    for (let copy = firstCopy; copy < firstCopy + copies; copy++) {
      for (const template of this.#templates) yield stamped(template, copy);
    }
  }

  /** All copies at once, so that their calls are in progress together. */
  *inParallel(copies: number, firstCopy = 0): Generator<Buffer> {
    for (const template of this.#templates) {
      for (let copy = firstCopy; copy < firstCopy + copies; copy++) yield stamped(template, copy);
    }
  }

  /** A call's conversation id in one copy. */
  conversationId({ expected }: SimulatedCall, copy: number): string {
    const id = expected.conversation_id;
    return hex(prefixIn(copy, prefixOf(id))) + id.slice(8);
  }
}

function prefixOf(conversationId: string): number {
  return Number.parseInt(conversationId.slice(0, 8), 16);
}

/** Scattered, as real ids are, so that an index on them gets no unfair help. */
function prefixIn(copy: number, prefix: number): number {
  return (prefix ^ Math.imul(copy, 0x9e3779b1)) >>> 0;
}

function hex(value: number): string {
  return value.toString(16).padStart(8, "0");
}

function stampOf({ traceId, expected }: SimulatedCall, body: Buffer): Stamp {
  const offsetsOf = (needle: Buffer): number[] => {
    const offsets: number[] = [];
    for (let at = body.indexOf(needle); at >= 0; at = body.indexOf(needle, at + 1))
      offsets.push(at);
    return offsets;
  };
  return {
    prefix: prefixOf(expected.conversation_id),
    traceOffsets: offsetsOf(Buffer.from(traceId, "hex")),
    conversationOffsets: offsetsOf(Buffer.from(expected.conversation_id)),
  };
}

function stamped({ body, stamps }: Template, copy: number): Buffer {
  const bytes = Buffer.from(body);
  for (const { prefix, traceOffsets, conversationOffsets } of stamps) {
    const value = prefixIn(copy, prefix);
    const text = hex(value);
    for (const offset of traceOffsets) bytes.writeUInt32BE(value, offset);
    for (const offset of conversationOffsets) bytes.write(text, offset, "latin1");
  }
  return bytes;
}
