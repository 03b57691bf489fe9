import { entriesOf, inBatches } from "./follow.js";
import type { ClientOptions } from "./kafka/client.js";
import { KafkaJournal, type KafkaJournalEvents } from "./kafka/journal.js";
import { ensureTopic, type Topic } from "./kafka/topic.js";
import { closingOnFailure, connectAndUpgrade, lockSetup } from "./postgres/index.js";
import { type Database, insert, query, type Work } from "./sql/database.js";
import { createStore } from "./sql/store.js";
import type { Journal, JournalEntry, Store } from "./store.js";

export interface ClusterOptions extends KafkaJournalEvents {
  readonly kafka: ClientOptions;
  readonly postgresUrl: string;
  /** Also the name of the consumer group. */
  readonly topic: string;
  /** Counts only at the first start, and only if the topic does not exist. */
  readonly partitions: number;
  readonly now?: () => number;
}

type Binding = [name: string | null, id: string | null, partitions: number];

const READ_BINDING = "SELECT name, id, partitions FROM topic";
const ENTRIES_PER_HANDOVER = 100;

/** Opens one node's store and journal. Close the journal first, then the store. */
export async function openClusterStore(
  options: ClusterOptions,
): Promise<{ store: Store; journal: Journal }> {
  const { kafka, postgresUrl, topic: name, now = Date.now } = options;
  const database = await connectAndUpgrade(postgresUrl);
  const store = createStore(database, now);
  return closingOnFailure(store, async () => {
    const [binding] = await database.read(query<Binding>(READ_BINDING));
    refuseOtherTopic(binding, name);
    const partitions = binding?.[2] ?? options.partitions;
    const topic = await database.write(bindTopic(await ensureTopic(kafka, name, partitions)));
    const journal = new KafkaJournal({
      ...options,
      client: kafka,
      topic,
      cursor: store.cursor,
      now,
    });
    await closingOnFailure(journal, () => handOverMigrated(database, journal, options, now));
    return { store, journal };
  });
}

/** Nodes on two topics would overwrite each other's cursors. */
function refuseOtherTopic(binding: Binding | undefined, name: string): void {
  const bound = binding?.[0] ?? name;
  if (bound === name) return;
  throw new Error(`This database belongs to the topic ${bound}, but --kafka-topic is ${name}.`);
}

/**
 * Ties the database to the topic. The number of partitions in use is fixed from then on, since a
 * change would move conversations in mid-call.
 */
function* bindTopic(topic: Topic): Work<Topic> {
  yield* lockSetup();
  const [binding] = yield* query<Binding>(READ_BINDING);
  refuseOtherTopic(binding, topic.name);
  const [, id, partitions] = binding ?? [null, null, topic.partitions];
  if (topic.partitions < partitions) {
    throw new Error(
      `The topic ${topic.name} has ${topic.partitions} partitions, and this database needs ${partitions}.`,
    );
  }
  if (id !== topic.id) {
    yield* query("DELETE FROM topic");
    yield* insert("topic (name, id, partitions)", [[topic.name, topic.id, partitions]]);
    // A topic that was made again counts its offsets from zero.
    yield* query("UPDATE cursors SET position = -1, commit_count = commit_count + 1");
  }
  return { ...topic, partitions };
}

/**
 * Moves evidence that `deadair migrate` found unjudged into Kafka. Nodes that start together may
 * each send it, which is harmless: duplicates change no verdict.
 */
async function handOverMigrated(
  database: Database,
  journal: Journal,
  events: KafkaJournalEvents,
  now: () => number,
): Promise<void> {
  function* entriesIn(rows: readonly [number, Buffer][]): Iterable<JournalEntry> {
    for (const [position, body] of rows) {
      yield* entriesOf(body, { partition: 0, position, arrivedAtMs: 0 }, events);
    }
  }
  for (;;) {
    const sql = "SELECT position, body FROM journal ORDER BY position LIMIT ?";
    const rows = await database.read(query<[number, Buffer]>(sql, ENTRIES_PER_HANDOVER));
    const [last] = rows.at(-1) ?? [];
    if (last === undefined) return;
    for (const { entries } of inBatches(entriesIn(rows), () => false)) {
      const evidence = entries.flatMap((entry) =>
        entry.evidence.flatMap((packed) => packed.unpack()),
      );
      // Kafka's retention runs by this time, so an old one could have the records deleted at once.
      await journal.append(evidence, now());
    }
    await database.write(query("DELETE FROM journal WHERE position <= ?", last));
  }
}
