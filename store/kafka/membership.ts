import { once } from "node:events";
import { Consumer, type GroupPartitionsAssigner } from "@platformatic/kafka";
import { pause, RETRY_MS } from "../follow.js";
import { type ClientOptions, discard, kafkaError, QUICK_RETRIES } from "./client.js";
import { shareOut } from "./share-out.js";
import type { Topic } from "./topic.js";

/** A dead node's calls are judged elsewhere after this and one grace period. */
const SESSION_TIMEOUT_MS = 10_000;
const HEARTBEAT_MS = 1000;
/** By now the broker has given a silent member's partitions to others. */
const LEASE_MS = SESSION_TIMEOUT_MS + 2 * HEARTBEAT_MS;

export interface MembershipEvents {
  onAssignment(partitions: readonly number[]): void;
  /** This node has been out of touch for so long that others may have its partitions. */
  onLapse(): void;
  /** The broker has just confirmed this member's place in the group. */
  onHeartbeat(member: Consumer): void;
  onError(error: Error): void;
}

/** Keeps this node in the consumer group that shares out the topic. */
export function joinGroup(
  client: ClientOptions,
  topic: Topic,
  { onAssignment, onLapse, onHeartbeat, onError }: MembershipEvents,
): { leave(): Promise<void> } {
  const leaving = new AbortController();
  const left = once(leaving.signal, "abort");
  // Each member tells the group's leader what it had, as numbers between commas.
  const protocol = { name: "deadair-sticky", version: 0, metadata: "" };
  let hasLapsed = false;
  const lease = setTimeout(() => {
    hasLapsed = true;
    onLapse();
  }, LEASE_MS);

  function announce({ assignments }: Consumer): void {
    hasLapsed = false;
    lease.refresh();
    const assigned = assignments?.flatMap(({ partitions }) => partitions) ?? [];
    protocol.metadata = assigned.join();
    // A lone member is given the whole topic, with any partitions that were added to it later.
    onAssignment(assigned.filter((partition) => partition < topic.partitions));
  }

  /** Rejects when the membership fails, and otherwise never settles. */
  function takePart(consumer: Consumer): Promise<never> {
    return new Promise((_resolve, reject) => {
      consumer.on("error", reject);
      consumer.on("consumer:heartbeat:error", ({ error }) => reject(error));
      consumer.on("consumer:heartbeat:end", () => {
        // A broker that was itself stalled may have kept this node's place for it.
        if (hasLapsed) announce(consumer);
        lease.refresh();
        onHeartbeat(consumer);
      });
      consumer.on("consumer:group:join", () => announce(consumer));
      consumer.topics.track(topic.name);
      consumer.joinGroup({}).catch(reject);
    });
  }

  async function run(): Promise<void> {
    while (!leaving.signal.aborted) {
      const consumer = new Consumer({
        ...client,
        ...QUICK_RETRIES,
        groupId: topic.name,
        sessionTimeout: SESSION_TIMEOUT_MS,
        rebalanceTimeout: SESSION_TIMEOUT_MS,
        requestTimeout: 2 * SESSION_TIMEOUT_MS,
        heartbeatInterval: HEARTBEAT_MS,
        protocols: [protocol],
        partitionAssigner: assignerOf(topic),
      });
      await Promise.race([takePart(consumer), left]).catch((error) => onError(kafkaError(error)));
      consumer.removeAllListeners("consumer:group:join");
      consumer.removeAllListeners("consumer:heartbeat:end");
      await discard(consumer);
      await pause(RETRY_MS, leaving.signal);
    }
  }

  const finished = run();
  return {
    async leave() {
      leaving.abort();
      await finished;
      clearTimeout(lease);
    },
  };
}

function assignerOf({ name, partitions: count }: Topic): GroupPartitionsAssigner {
  return (_leader, members) => {
    const had = [...members].map(([memberId, { metadata }]) => {
      return [memberId, String(metadata).match(/\d+/g)?.map(Number) ?? []] as const;
    });
    return [...shareOut(count, new Map(had))].map(([memberId, partitions]) => ({
      memberId,
      assignments: new Map([[name, { topic: name, partitions }]]),
    }));
  };
}
