import { Admin, Producer } from "@platformatic/kafka";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { type ClusterOptions, openClusterStore } from "../../store/cluster.js";
import { shareOut } from "../../store/kafka/share-out.js";
import { partitionOf } from "../../store/partition.js";
import { formatOneRecord } from "../store/format.js";
import { restoreOldDatabase } from "../store/old-store.js";
import { commit, healthyCall, PATIENT, record } from "../store/support.js";
import { describeNeeding } from "../support/needs.js";
import { consumerGroups, kafkaTools } from "../support/programs/kafka.js";
import { kafka, postgres } from "../support/programs/needs.js";
import { newCluster, usePrograms } from "./support.js";

describe("a conversation's partition", () => {
  it("is what it was in the first release", () => {
    const ids = ["", "a", "c1", "8f14e45f-ceea-467f-a8d5-91f4c1c2a3b7", "é😀"];
    expect(ids.map((id) => partitionOf(id, 1000))).toMatchInlineSnapshot(`
      [
        257,
        192,
        864,
        406,
        445,
      ]
    `);
  });

  it("is spread evenly over ids that differ little", () => {
    const counts = new Array(16).fill(0);
    for (let n = 0; n < 16_000; n++) counts[partitionOf(`+1555${n * 16}`, 16)] += 1;
    expect(Math.max(...counts) / Math.min(...counts)).toBeLessThan(1.25);
  });
});

describe("sharing out partitions", () => {
  it("gives each to one member, evenly, whatever the members claim to have had", () => {
    const claims = fc.array(fc.array(fc.nat(40)), { minLength: 1 });
    fc.assert(
      fc.property(fc.integer({ min: 1, max: 30 }), claims, (count, had) => {
        const shares = [...shareOut(count, new Map(had.map((each, n) => [`${n}`, each]))).values()];
        expect(shares.flat().sort((a, b) => a - b)).toEqual([...Array(count).keys()]);
        const sizes = shares.map(({ length }) => length);
        expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
      }),
      { seed: 9 },
    );
  });

  it.each([
    ["leaves", { a: [0, 3], b: [2, 5] }, { a: [0, 3, 1], b: [2, 5, 4] }],
    ["joins", { c: [], a: [0, 2, 4], b: [1, 3, 5] }, { a: [0, 2], b: [1, 3], c: [4, 5] }],
  ])("moves only what it must when a member %s", (_change, before, after) => {
    expect(Object.fromEntries(shareOut(6, new Map(Object.entries(before))))).toEqual(after);
  });
});

describeNeeding([kafka, kafkaTools, postgres], "the Kafka journal", () => {
  const programs = usePrograms();
  const { evidence } = healthyCall("c1");

  async function prepare() {
    const { url, topic } = await newCluster(programs);
    const client = { clientId: "test", bootstrapBrokers: [programs.kafka.broker] };
    const admin = new Admin(client);
    onTestFinished(() => admin.close());
    async function open(options: Partial<ClusterOptions> = {}) {
      const settings = { kafka: client, postgresUrl: url, topic, partitions: 1, ...options };
      const { store, journal } = await openClusterStore(settings);
      const close = () => journal.close().then(store.close);
      onTestFinished(close);
      return { store, journal, close };
    }
    return { topic, url, client, admin, open };
  }

  const arrivals = (readers: Awaited<ReturnType<typeof record>>) =>
    readers.at(-1)?.entries.map(({ arrivedAtMs }) => arrivedAtMs);

  it("is set up once by many nodes that start at the same moment", async () => {
    const { admin, topic, open } = await prepare();
    await Promise.all(Array.from({ length: 6 }, () => open({ partitions: 3 })));
    const { topics } = await admin.metadata({ topics: [topic] });
    expect(topics.get(topic)?.partitionsCount).toBe(3);
  });

  it("shows Kafka's lag tool what the store lacks, and goes by the store after a reset", async () => {
    const { topic, open } = await prepare();
    const groups = (...args: string[]) => consumerGroups(programs.kafka, "--group", topic, ...args);
    async function described() {
      const lines = (await groups("--describe")).trim().split("\n");
      const [names, values = []] = lines.map((line) => line.split(/\s+/));
      return Object.fromEntries(names.map((name, column) => [name, values[column]]));
    }
    const first = await open();
    const readers = await record(first.journal);
    for (const atMs of [1000, 2000, 3000]) await first.journal.append(evidence, atMs);
    await expect.poll(() => arrivals(readers), PATIENT).toHaveLength(3);
    await commit(first.store, { position: 0 });
    await expect.poll(described, { ...PATIENT, interval: 3000 }).toMatchObject({
      TOPIC: topic,
      "CURRENT-OFFSET": "1",
      LAG: "2",
      "CLIENT-ID": "test",
    });

    await first.close();
    expect(await groups("--reset-offsets", "--all-topics", "--to-latest", "--execute")).toMatch(
      / 0 +3\s*$/,
    );
    const resumed = await record((await open()).journal);
    await expect.poll(() => arrivals(resumed), PATIENT).toEqual([2000, 3000]);
  });

  it("takes a request that is larger than a Kafka record, in order", async () => {
    const { journal } = await (await prepare()).open();
    const large = Array.from({ length: 6000 }, (_, n) =>
      evidence.map((piece, index) => ({ ...piece, id: `span ${n} of ${index}` })),
    ).flat();
    const readers = await record(journal);
    await journal.append(large, Date.now());
    const ids = () => readers[0]?.entries.flatMap((entry) => entry.evidence.map(({ id }) => id));
    await expect.poll(() => ids()?.length, PATIENT).toBe(large.length);
    expect(ids()?.join()).toBe(large.map(({ id }) => id).join());
    expect(readers[0]?.entries.length).toBeGreaterThan(2);
  });

  it("takes a few pieces that together are larger than a Kafka record", async () => {
    const { journal } = await (await prepare()).open();
    const large = Array.from({ length: 20 }, (_, n) => ({
      ...evidence[0],
      id: `${n}`.padEnd(60_000),
    }));
    const readers = await record(journal);
    await journal.append(large, Date.now());
    await expect
      .poll(
        () => readers[0]?.entries.flatMap((entry) => entry.evidence.map(({ id }) => Number(id))),
        PATIENT,
      )
      .toEqual([...large.keys()]);
  });

  it("reads an earlier release's oversized record in parts, and passes it only with the last", async () => {
    const { topic, client, open } = await prepare();
    const { journal } = await open();
    const calls = Array.from({ length: 1200 }, (_, n) => healthyCall(`c${n}`).evidence.slice(0, 1));
    const producer = new Producer(client);
    onTestFinished(() => producer.close());
    await producer.send({ messages: [{ topic, partition: 0, value: formatOneRecord(calls) }] });
    const readers = await record(journal);
    await expect
      .poll(() => readers[0]?.entries.map(({ position }) => position), PATIENT)
      .toEqual([-1, -1, 0]);
    expect(readers[0].entries.flatMap((entry) => entry.evidence)).toEqual(calls.flat());
  });

  it("takes over what an earlier release migrated unjudged", async () => {
    const { url, open } = await prepare();
    await restoreOldDatabase(url);
    const readers = await record((await open()).journal);
    const pieces = () =>
      readers.flatMap(({ entries }) => entries.flatMap((entry) => entry.evidence));
    await expect
      .poll(() => pieces().find(({ kind }) => kind === "root")?.origin.conversationId, PATIENT)
      .toBe("unjudged");
  });

  it("reads from the store's cursor, and again from there when asked to", async () => {
    const { journal, store } = await (await prepare()).open();
    const times = [3, 2, 1].map((ago) => Date.now() - ago);
    for (const atMs of times) await journal.append(evidence, atMs);
    await commit(store, { position: 0 });
    const readers = await record(journal);
    await expect.poll(() => arrivals(readers), PATIENT).toEqual(times.slice(1));
    await commit(store, { position: 1 });
    readers[0]?.reopen();
    await expect.poll(() => arrivals(readers), PATIENT).toEqual(times.slice(2));
    expect(readers).toMatchObject([{ isClosed: true }, { isClosed: false, atHead: true }]);
  });

  it("gives up its partitions while the broker is frozen, and takes them back", async () => {
    const { journal } = await (await prepare()).open();
    const readers = await record(journal);
    await expect.poll(() => readers[0]?.atHead, PATIENT).toBe(true);
    expect(journal.stalledMs).toBe(0);
    process.kill(programs.kafka.pid(), "SIGSTOP");
    try {
      await expect(journal.append(evidence, Date.now())).rejects.toThrow(/^Kafka: /);
      await expect.poll(() => readers[0]?.isClosed, PATIENT).toBe(true);
      await expect.poll(() => journal.stalledMs, PATIENT).toBeGreaterThan(0);
    } finally {
      process.kill(programs.kafka.pid(), "SIGCONT");
    }
    await expect.poll(() => journal.fault, PATIENT).toBeNull();
    const atMs = Date.now();
    await journal.append(evidence, atMs);
    await expect.poll(() => arrivals(readers), PATIENT).toContain(atMs);
    expect(journal.stalledMs).toBe(0);
  });

  it("says so when Kafka has deleted what it had yet to read, and goes on", async () => {
    const { admin, topic, open } = await prepare();
    const onGap = vi.fn();
    const { journal } = await open({ onGap });
    const times = [3, 2, 1].map((ago) => Date.now() - ago);
    for (const atMs of times) await journal.append(evidence, atMs);
    await admin.deleteRecords({
      topics: [{ name: topic, partitions: [{ partition: 0, offset: 2n }] }],
    });
    const readers = await record(journal);
    await expect.poll(() => arrivals(readers), PATIENT).toEqual(times.slice(2));
    expect(onGap.mock.calls).toEqual([[{ partition: 0, expected: 0, resumedAt: 2 }]]);
  });

  it("skips nothing of a topic that was deleted and made again", async () => {
    const { admin, topic, open } = await prepare();
    const first = await open();
    await commit(first.store, { position: 0 });
    await first.close();
    await admin.deleteTopics({ topics: [topic] });
    await expect.poll(() => admin.listTopics(), PATIENT).not.toContain(topic);
    const { journal } = await open();
    const times = [2, 1].map((ago) => Date.now() - ago);
    for (const atMs of times) await journal.append(evidence, atMs);
    const readers = await record(journal);
    await expect.poll(() => arrivals(readers), PATIENT).toEqual(times);
  });

  it("keeps conversations where they were when partitions are added to the topic", async () => {
    const { admin, topic, open } = await prepare();
    await (await open()).close();
    await admin.createPartitions({ topics: [{ name: topic, count: 5, assignments: null }] });
    const { journal } = await open({ partitions: 5 });
    const readers = await record(journal);
    const many = ["a", "b", "c", "d"].flatMap((id) => healthyCall(id).evidence);
    await journal.append(many, Date.now());
    await expect
      .poll(() => readers.map(({ entries }) => entries[0]?.evidence), PATIENT)
      .toEqual([many]);
  });
});
