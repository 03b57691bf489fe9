import { setTimeout as sleep } from "node:timers/promises";
import {
  Consumer,
  GenericError,
  ListOffsetTimestamps,
  type Message,
  type MessagesStream,
  MultipleErrors,
  type Offsets,
} from "@platformatic/kafka";
import type { Logger } from "pino";
import { Batch } from "../../batch.js";
import { InputError } from "../../input-error.js";
import { parseJson } from "../../json.js";
import type { Sink } from "../../sink.js";
import { readEvents } from "../../sources/rasa/events.js";
import { deliver } from "../ingest.js";
import { installCodecs } from "./compression.js";
import { clientOptions, describeKafkaError, type KafkaSettings } from "./connection.js";

export interface EventSourceOptions {
  readonly kafka: KafkaSettings;
  readonly topic: string;
  readonly group: string;
  readonly confirmTools?: readonly string[];
  readonly sink: Sink;
  readonly log: Pick<Logger, "info" | "warn">;
  /** Told false at the start, and then of each change. */
  readonly onConnected: (connected: boolean) => void;
}

export interface EventSource {
  close(): Promise<void>;
}

type KafkaRecord = Message<Buffer, Buffer | undefined, Buffer, Buffer>;
type Records = MessagesStream<Buffer, Buffer, Buffer, Buffer>;

const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 10_000;
const RECORDS_PER_COMMIT = 1000;
const CLOSE_WITHIN_MS = 3000;
const NO_OFFSET = -1n;
const NO_EPOCH = -1;
/** Ends a session that has not failed. */
const REPARTITIONED = Symbol("repartitioned");

const CONSUMER_OPTIONS = {
  autocommit: false,
  // The loop below retries for ever. The client's own retries would only hide an outage from it.
  retries: 1,
  retryDelay: FIRST_BACKOFF_MS,
  maxWaitTime: 500,
  // Also how long a broker that has hung goes unnoticed. Joining may take a whole rebalance.
  requestTimeout: 25_000,
  heartbeatInterval: 1000,
  // How long added partitions go unnoticed.
  metadataMaxAge: 5000,
  // How long the partitions of a killed server wait for the one that replaces it.
  sessionTimeout: 10_000,
  rebalanceTimeout: 20_000,
} as const;

/**
 * Reads tracker events from Rasa's event broker until closed. An offset is committed only after its
 * evidence is durable, so a crash repeats records and loses none. It never throws for a broker that
 * is down: it retries with backoff.
 */
export function startEventSource(options: EventSourceOptions): EventSource {
  const { topic, log, onConnected } = options;
  const client = { ...clientOptions(options.kafka), ...CONSUMER_OPTIONS, groupId: options.group };
  const closing = new AbortController();
  const { signal } = closing;

  async function run(): Promise<void> {
    let failures = 0;
    let lastCause: string | null = null;
    while (!signal.aborted) {
      const consumer = new Consumer(client);
      const session = new Session(consumer, options, signal);
      const error = await session.run(() => {
        lastCause = null;
        onConnected(true);
        log.info({ topic }, "reading tracker events from Kafka");
      });
      if (session.connected) onConnected(false);
      // Connecting alone proves little: a group that may not commit would fail again at once.
      if (session.committed) failures = 0;
      const cause = describeKafkaError(error);
      if (error === REPARTITIONED) log.info({ topic }, "the topic's partitions changed; rejoining");
      else if (!signal.aborted && cause !== lastCause) {
        log.warn({ topic, cause }, "cannot read tracker events from Kafka; retrying");
      }
      lastCause = cause;
      await session.close();
      await backOff(failures++, signal);
    }
  }

  installCodecs();
  onConnected(false);
  const running = run();
  return {
    close(): Promise<void> {
      closing.abort();
      return running;
    },
  };
}

/** One consumer's life. After any failure a new one starts, from the committed offsets. */
class Session {
  connected = false;
  committed = false;
  readonly #consumer: Consumer;
  readonly #options: EventSourceOptions;
  readonly #ended = new AbortController();
  readonly #closing: AbortSignal;
  #records: Records | undefined;

  constructor(consumer: Consumer, options: EventSourceOptions, closing: AbortSignal) {
    this.#consumer = consumer;
    this.#options = options;
    this.#closing = closing;
  }

  /** Resolves with whatever ended it. */
  run(onConnected: () => void): Promise<unknown> {
    return new Promise((end) => {
      this.#closing.addEventListener("abort", end, { signal: this.#ended.signal });
      this.#consumer.on("error", end);
      // A member with no partition fetches nothing, so only its heartbeat can miss the broker.
      this.#consumer.on("consumer:heartbeat:error", ({ error }) => {
        if (!holds(error, "needsRejoin", true)) end(error);
      });
      this.#watchPartitions(end)
        .then(() => this.#consume(onConnected))
        .then(() => end(new Error("the stream of records ended")), end);
    });
  }

  async close(): Promise<void> {
    this.#ended.abort();
    this.#records?.destroy();
    const closed = new Promise((resolve) => this.#consumer.close(true, resolve));
    // Leaving the group needs the broker, which may be the thing that has failed.
    await Promise.race([closed, sleep(CLOSE_WITHIN_MS, undefined, { ref: false })]);
  }

  /** A group shares out partitions only when a member joins, so added ones need a new session. */
  async #watchPartitions(end: (cause: unknown) => void): Promise<void> {
    const { topic } = this.#options;
    const count = async (): Promise<number> =>
      (await this.#consumer.metadata({ topics: [topic] })).topics.get(topic)?.partitionsCount ?? 0;
    const known = await count();
    this.#consumer.on("consumer:heartbeat:end", () => {
      count().then((now) => now !== known && end(REPARTITIONED), end);
    });
    // Another member may see them first. The client throws, uncaught, on one that it does not know.
    this.#consumer.on("consumer:group:join", () => {
      const assigned = this.#consumer.assignments?.flatMap(({ partitions }) => partitions) ?? [];
      if (assigned.some((partition) => partition >= known)) end(REPARTITIONED);
    });
  }

  async #consume(onConnected: () => void): Promise<void> {
    this.#ended.signal.throwIfAborted();
    const records = await new Promise<Records>((resolve, reject) => {
      const from = { mode: "committed", fallbackMode: "earliest" } as const;
      this.#consumer.consume({ topics: [this.#options.topic], ...from }, (error, stream) => {
        // If the session ended while it joined, the stream fails before a promise could hand it over.
        if (stream) resolve(stream.on("error", reject));
        else reject(error);
      });
    });
    this.#records = records;
    if (this.#ended.signal.aborted) return void records.destroy();
    this.connected = true;
    onConnected();
    try {
      await this.#read(records);
    } catch (error) {
      if (holds(error, "apiId", "OFFSET_OUT_OF_RANGE")) await this.#rewind();
      throw error;
    }
  }

  async #read(records: Records): Promise<void> {
    let taken: KafkaRecord[] = [];
    for await (const record of records) {
      taken.push(record);
      if (records.readableLength > 0 && taken.length < RECORDS_PER_COMMIT) continue;
      await this.#keep(taken);
      const latest = new Map(taken.map((each) => [each.partition, each]));
      await Promise.all([...latest.values()].map((each) => each.commit()));
      this.committed = true;
      taken = [];
    }
  }

  /**
   * The topic's retention passed the committed offset, or the topic was made anew. The client would
   * ask for that offset for ever, so it is moved to the oldest record that there is.
   */
  async #rewind(): Promise<void> {
    const { topic, log } = this.#options;
    const consumer = this.#consumer;
    const assigned = consumer.assignments ?? [];
    const bound = (timestamp: bigint): Promise<Offsets> =>
      consumer.listOffsets({ topics: [topic], timestamp });
    const committed = (await consumer.listCommittedOffsets({ topics: assigned })).get(topic);
    const oldest = (await bound(ListOffsetTimestamps.EARLIEST)).get(topic);
    const next = (await bound(ListOffsetTimestamps.LATEST)).get(topic);
    for (const partition of assigned.flatMap(({ partitions }) => partitions)) {
      const [at = NO_OFFSET, offset = 0n, end = 0n] = [committed, oldest, next].map(
        (offsets) => offsets?.[partition],
      );
      if (at === NO_OFFSET || (at >= offset && at <= end)) continue;
      await consumer.commit({ offsets: [{ topic, partition, offset, leaderEpoch: NO_EPOCH }] });
      const place = { topic, partition, committed: String(at), oldest: String(offset) };
      log.warn(place, "tracker events left Kafka unread; going on from the oldest that remain");
    }
  }

  /** A store that cannot write is no fault of the broker's, so the same records wait for it. */
  async #keep(records: readonly KafkaRecord[]): Promise<void> {
    const { sink, log, topic } = this.#options;
    const batch = new Batch();
    for (const { value, partition, offset } of records) {
      const known = batch.problem;
      readRecord(value, batch, this.#options.confirmTools);
      if (batch.problem === known) continue;
      const place = { topic, partition, offset: String(offset), cause: batch.problem };
      log.warn(place, "skipped a broken tracker event");
    }
    for (let failures = 0; ; failures += 1) {
      this.#ended.signal.throwIfAborted();
      try {
        return await deliver(batch, "events", sink);
      } catch {
        await backOff(failures, this.#ended.signal);
      }
    }
  }
}

/** Whether any of the errors that the client has wrapped has this property. */
function holds(error: unknown, property: string, value: unknown): boolean {
  const searchable = error instanceof MultipleErrors || error instanceof GenericError;
  return searchable && Boolean((error as GenericError).findBy(property, value));
}

function readRecord(
  value: Buffer | undefined,
  batch: Batch,
  confirmTools?: readonly string[],
): void {
  try {
    // A record with no value deletes its key in a compacted topic.
    if (value?.length) readEvents(parseJson(value.toString()), batch, confirmTools);
    else batch.count(false);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // Even a record past a limit is skipped, or it would block its partition for ever.
    batch.malformed += 1;
    batch.problem ??= error.message;
  }
}

async function backOff(failures: number, signal: AbortSignal): Promise<void> {
  const delayMs = Math.min(FIRST_BACKOFF_MS * 2 ** failures, LONGEST_BACKOFF_MS);
  await sleep(delayMs * (0.8 + 0.4 * Math.random()), undefined, { signal }).catch(() => {});
}
