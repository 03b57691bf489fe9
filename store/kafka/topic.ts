import { setTimeout as sleep } from "node:timers/promises";
import { Admin } from "@platformatic/kafka";
import { type ClientOptions, discard, isAnswer, kafkaError, QUICK_RETRIES } from "./client.js";

export interface Topic {
  readonly name: string;
  /** Kafka's own id, which tells a topic from an earlier one of the same name. */
  readonly id: string;
  readonly partitions: number;
}

const REPLICAS = 3;
/** How long the nodes or PostgreSQL can be away before unjudged evidence is lost. */
const RETENTION_MS = 7 * 86_400_000;
const APPEAR_ATTEMPTS = 50;
const APPEAR_PAUSE_MS = 200;

/** Describes the topic, first creating it if no one has. */
export async function ensureTopic(
  client: ClientOptions,
  name: string,
  partitions: number,
): Promise<Topic> {
  const admin = new Admin({ ...client, ...QUICK_RETRIES });
  try {
    if (!(await admin.listTopics()).includes(name)) await create(admin, name, partitions);
    // A new topic takes a moment to reach every broker.
    for (let attempt = 1; ; attempt++) {
      try {
        const { topics } = await admin.metadata({ topics: [name], forceUpdate: true });
        const topic = topics.get(name);
        if (topic === undefined) throw new Error(`${name} is one of Kafka's own topics.`);
        return { name, id: topic.id, partitions: topic.partitionsCount };
      } catch (error) {
        if (attempt === APPEAR_ATTEMPTS) throw error;
        await sleep(APPEAR_PAUSE_MS);
      }
    }
  } catch (error) {
    throw kafkaError(error);
  } finally {
    await discard(admin);
  }
}

async function create(admin: Admin, name: string, partitions: number): Promise<void> {
  const { brokers } = await admin.metadata({ topics: [] });
  const replicas = Math.min(REPLICAS, brokers.size);
  const configs = Object.entries({
    "cleanup.policy": "delete",
    "retention.ms": RETENTION_MS,
    "min.insync.replicas": Math.max(1, replicas - 1),
  }).map(([key, value]) => ({ name: key, value: String(value) }));
  try {
    await admin.createTopics({ topics: [name], partitions, replicas, configs });
  } catch (error) {
    if (!isAnswer(error, "TOPIC_ALREADY_EXISTS")) throw error;
  }
}
