import { ProduceAcks, Producer } from "@platformatic/kafka";
import type { Evidence } from "../../processor/model/evidence.js";
import { packRecords } from "../codec/records.js";
import { pause, RETRY_MS } from "../follow.js";
import { partitionOf } from "../partition.js";
import { type ClientOptions, discard, kafkaError, QUICK_RETRIES, within } from "./client.js";
import type { Topic } from "./topic.js";

/** Under the 1 MiB that a broker takes by default. */
const MAX_SEND_BYTES = 900_000;
/** A sender has to hear of a failure while it still has time to try again. */
const SEND_TIMEOUT_MS = 5000;

interface Append {
  readonly evidence: readonly Evidence[];
  readonly arrivedAtMs: number;
  resolve(): void;
  reject(error: Error): void;
}

/**
 * Writes evidence to the topic, one send at a time. Requests that come during a send share the
 * next one, in as few records as can be: the client's cost is by the record.
 */
export class TopicWriter {
  fault: string | null = null;

  readonly #client: ClientOptions;
  readonly #topic: Topic;
  readonly #now: () => number;
  readonly #closing = new AbortController();
  #producer: Producer | undefined;
  #waiting: Append[] = [];
  #isInDoubt = false;
  #sending: Promise<void> | undefined;

  constructor(client: ClientOptions, topic: Topic, now: () => number) {
    this.#client = client;
    this.#topic = topic;
    this.#now = now;
  }

  async append(evidence: readonly Evidence[], arrivedAtMs: number): Promise<void> {
    if (this.#closing.signal.aborted) throw new Error("The journal is closed.");
    if (this.fault !== null) throw new Error(this.fault);
    if (evidence.length === 0) return;
    await new Promise<void>((resolve, reject) => {
      this.#waiting.push({ evidence, arrivedAtMs, resolve, reject });
      this.#sending ??= this.#sendAll();
    });
  }

  /** Finds out whether writing works, so that `fault` is true even while nobody appends. */
  check(): void {
    if (this.#closing.signal.aborted) return;
    this.#isInDoubt = true;
    this.#sending ??= this.#sendAll();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#sending;
    if (this.#producer) await discard(this.#producer);
  }

  async #sendAll(): Promise<void> {
    const { signal } = this.#closing;
    do {
      const appends = this.#waiting.splice(0);
      try {
        await this.#send(appends);
        this.fault = null;
        this.#isInDoubt = false;
        for (const { resolve } of appends) resolve();
      } catch (cause) {
        const error = kafkaError(cause);
        this.fault = error.message;
        this.#isInDoubt = true;
        for (const { reject } of [...appends, ...this.#waiting.splice(0)]) reject(error);
        if (this.#producer) void discard(this.#producer);
        this.#producer = undefined;
        await pause(RETRY_MS, signal);
      }
    } while (this.#waiting.length > 0 || (this.#isInDoubt && !signal.aborted));
    this.#sending = undefined;
  }

  /** With nothing to send, it writes an empty record to every partition, as a test. */
  async #send(appends: readonly Append[]): Promise<void> {
    const { name: topic, partitions } = this.#topic;
    const records = byPartition(appends, partitions).map((evidence) =>
      evidence.length > 0 || appends.length === 0 ? toRecords(evidence) : [],
    );
    const timestamp = BigInt(Math.round(appends.at(-1)?.arrivedAtMs ?? this.#now()));
    this.#producer ??= new Producer({ ...this.#client, ...QUICK_RETRIES });
    while (records.some((values) => values.length > 0)) {
      const messages = records.flatMap((values, partition) =>
        takeOneSend(values).map((value) => ({ topic, partition, value, timestamp })),
      );
      await within(SEND_TIMEOUT_MS, this.#producer.send({ messages, acks: ProduceAcks.ALL }));
    }
  }
}

function byPartition(appends: readonly Append[], partitions: number): Evidence[][] {
  const shares = Array.from({ length: partitions }, (): Evidence[] => []);
  let lastId: string | undefined;
  let share: Evidence[] | undefined;
  for (const { evidence } of appends) {
    for (const piece of evidence) {
      const { conversationId } = piece.origin;
      if (conversationId !== lastId) share = shares[partitionOf(conversationId, partitions)];
      lastId = conversationId;
      share?.push(piece);
    }
  }
  return shares;
}

function toRecords(pieces: readonly Evidence[]): Buffer[] {
  const records: Buffer[] = [];
  for (const { body, evidence } of packRecords(pieces)) {
    const large = body.length > MAX_SEND_BYTES ? evidence.flatMap((packed) => packed.unpack()) : [];
    const half = large.length >> 1;
    if (half === 0) records.push(body);
    else records.push(...toRecords(large.slice(0, half)), ...toRecords(large.slice(half)));
  }
  return records;
}

/** The broker's limit is on all that one send has for a partition. */
function takeOneSend(records: Buffer[]): Buffer[] {
  let byteCount = 0;
  const tooMany = records.findIndex(({ length }) => {
    byteCount += length;
    return byteCount > MAX_SEND_BYTES;
  });
  return records.splice(0, tooMany < 0 ? records.length : Math.max(1, tooMany));
}
