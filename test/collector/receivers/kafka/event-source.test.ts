import { statSync } from "node:fs";
import { join } from "node:path";
import { Admin, Connection, deleteRecordsV2, Producer } from "@platformatic/kafka";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import {
  clientOptions,
  type KafkaSettings,
} from "../../../../collector/receivers/kafka/connection.js";
import { startEventSource } from "../../../../collector/receivers/kafka/event-source.js";
import { parseBroker } from "../../../../config/values.js";
import { describeNeeding } from "../../../support/needs.js";
import { freePort, type Kafka, startKafka } from "../../../support/programs/index.js";
import { kafkaTools, produceLines } from "../../../support/programs/kafka.js";
import { kafka } from "../../../support/programs/needs.js";
import { selfSigned } from "../../support/certificate.js";
import { json, SECRET } from "../../support/otlp.js";
import { asked, envelope } from "../../support/rasa.js";
import { MemorySink } from "../../support/sink.js";

const PATIENT = { timeout: 90_000 };
const PASSWORD = "pa55word";
const FIRST_SEGMENT = `${"0".repeat(20)}.log`;

function start(settings: KafkaSettings, topic: string, sink = new MemorySink()) {
  const states: boolean[] = [];
  const warnings: any[] = [];
  const log: any = { info: () => {}, warn: (fields: object) => warnings.push(fields) };
  const onConnected = (connected: boolean) => states.push(connected);
  const source = startEventSource({
    kafka: settings,
    topic,
    group: `${topic}-group`,
    sink,
    log,
    onConnected,
  });
  onTestFinished(() => source.close());
  const conversations = () => sink.evidence.map(({ origin }) => origin.conversationId).sort();
  return { source, sink, states, warnings, conversations };
}

const question = (sender_id: string) => json(envelope(asked(1, { sender_id })));

it("keeps trying a broker that is not there, says why, and still closes", async () => {
  const { source, states, warnings } = start(
    { brokers: [{ host: "127.0.0.1", port: await freePort() }] },
    "absent",
  );
  await expect
    .poll(() => warnings, PATIENT)
    .toEqual([{ topic: "absent", cause: expect.stringContaining("ECONNREFUSED") }]);
  await source.close();
  expect(states).toEqual([false]);
});

describeNeeding([kafka], "Rasa's event broker", () => {
  const tls = selfSigned();
  let broker: Kafka;
  let plain: KafkaSettings;

  beforeAll(async () => {
    const secure = "listener.name.secure";
    const modules = "org.apache.kafka.common.security";
    const scram = `${modules}.scram.ScramLoginModule required;`;
    broker = await startKafka({
      secure: "SASL_SSL",
      formatArgs: [256, 512].map(
        (bits) => `--add-scram=SCRAM-SHA-${bits}=[name=rasa,password=${PASSWORD}]`,
      ),
      properties: {
        "auto.create.topics.enable": false,
        [`${secure}.ssl.keystore.type`]: "PEM",
        [`${secure}.ssl.keystore.key`]: tls.key,
        [`${secure}.ssl.keystore.certificate.chain`]: tls.cert,
        [`${secure}.sasl.enabled.mechanisms`]: "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        [`${secure}.plain.sasl.jaas.config`]: `${modules}.plain.PlainLoginModule required user_rasa="${PASSWORD}";`,
        [`${secure}.scram-sha-256.sasl.jaas.config`]: scram,
        [`${secure}.scram-sha-512.sasl.jaas.config`]: scram,
      },
    });
    plain = { brokers: [parseBroker(broker.broker)] };
  }, 240_000);
  afterAll(() => broker?.close());

  const patientClient = () => ({ ...clientOptions(plain), retries: 60, retryDelay: 500 });

  async function createTopic(topic: string) {
    const admin = new Admin(patientClient());
    await admin.createTopics({ topics: [topic], partitions: 2, replicas: 1 });
    await admin.close();
  }

  async function addPartitions(topic: string, count: number) {
    const admin = new Admin(patientClient());
    await admin.createPartitions({ topics: [{ name: topic, count, assignments: null }] });
    const seen = async () =>
      (await admin.metadata({ topics: [topic], forceUpdate: true })).topics.get(topic);
    await expect.poll(seen, PATIENT).toMatchObject({ partitionsCount: count });
    await admin.close();
  }

  async function publish(
    topic: string,
    values: (Buffer | undefined)[],
    partitions = 2,
    options = {},
  ) {
    const producer = new Producer({ ...patientClient(), ...options });
    // A send is retried whole, so one partition that is not ready yet would double another's records.
    for (let partition = 0; partition < Math.min(partitions, values.length); partition++) {
      const share = values.filter((_value, at) => at % partitions === partition);
      await producer.send({ messages: share.map((value) => ({ topic, value, partition })) });
    }
    await producer.close();
  }

  /** How many of the topic's records the group has committed. */
  async function committed(topic: string) {
    const admin = new Admin(patientClient());
    const [group] = await admin.listConsumerGroupOffsets({ groups: [`${topic}-group`] });
    await admin.close();
    return group.topics
      .flatMap(({ partitions }) => partitions)
      .reduce((sum, { committedOffset }) => sum + Number(committedOffset), 0);
  }

  it("reads from the start, past broken records, and resumes where it stopped", async () => {
    await createTopic("resume");
    const broken = [Buffer.from(`{"a": ${SECRET}`), json([]), Buffer.alloc(0)];
    await publish("resume", [question("a"), ...broken, json(asked(1, { sender_id: "b" }))], 1);
    const first = start(plain, "resume");
    await expect.poll(() => committed("resume"), PATIENT).toBe(5);
    expect(first.conversations()).toEqual(["a", "b"]);
    expect(first.sink.counts).toEqual({
      "events accepted": 2,
      "events malformed": 2,
      "events ignored": 1,
    });
    expect(first.warnings).toContainEqual({
      topic: "resume",
      partition: 0,
      offset: "1",
      cause: "not valid JSON",
    });
    await first.source.close();

    await publish("resume", [question("c"), question("d")]);
    const second = start(plain, "resume");
    await expect.poll(second.conversations, PATIENT).toEqual(["c", "d"]);
  });

  it("commits nothing that the store has not kept", async () => {
    await createTopic("durable");
    await publish("durable", [question("a"), question("b")]);
    const failing = new MemorySink();
    failing.fail();
    const first = start(plain, "durable", failing);
    await expect.poll(() => failing.attempts, PATIENT).toBeGreaterThan(2);
    expect(first.states.at(-1)).toBe(true);
    await first.source.close();
    expect(await committed("durable")).toBe(0);

    const recovering = new MemorySink();
    recovering.fail(2);
    const second = start(plain, "durable", recovering);
    await expect.poll(() => committed("durable"), PATIENT).toBe(2);
    expect(second.conversations()).toEqual(["a", "b"]);
  });

  it("reads a backlog whole, in far fewer writes than records", async () => {
    await createTopic("backlog");
    const ids = Array.from({ length: 5000 }, (_, at) => `c${at}`).sort();
    await publish("backlog", ids.map(question), 2, { compression: "gzip" });
    const { sink, conversations } = start(plain, "backlog");
    await expect.poll(() => committed("backlog"), PATIENT).toBe(5000);
    expect(conversations()).toEqual(ids);
    expect(sink.attempts).toBeLessThan(100);
  });

  describeNeeding([kafkaTools], "with batches from Kafka's console producer", () => {
    it.each(["gzip", "snappy", "lz4", "zstd"])("reads %s", async (codec) => {
      await createTopic(codec);
      const ids = Array.from({ length: 5000 }, (_, at) => `c${at}`).sort();
      const lines = ids.map((id) => String(question(id)));
      await produceLines(broker, codec, codec, lines);
      const { conversations } = start(plain, codec);
      await expect.poll(() => committed(codec), PATIENT).toBe(5000);
      expect(conversations()).toEqual(ids);
      const stored = [0, 1].map((at) => join(broker.dir, "data", `${codec}-${at}`, FIRST_SEGMENT));
      const storedBytes = stored.reduce((sum, path) => sum + statSync(path).size, 0);
      expect(storedBytes).toBeLessThan(lines.join("").length / 2);
    });
  });

  it.each([1, 3])("reads partitions that are added while %i servers read", async (count) => {
    const topic = `grown-${count}`;
    await createTopic(topic);
    const servers = Array.from({ length: count }, () => start(plain, topic));
    const all = () => [...new Set(servers.flatMap((server) => server.conversations()))].sort();
    await publish(topic, [question("a"), question("b")]);
    await expect.poll(() => committed(topic), PATIENT).toBe(2);
    await expect.poll(() => servers.every(({ states }) => states.at(-1)), PATIENT).toBe(true);

    await addPartitions(topic, 5);
    await publish(topic, [..."cdefg"].map(question), 5);
    await expect.poll(all, PATIENT).toEqual([..."abcdefg"]);
  });

  it("goes on, with a warning, when retention has passed its offset", async () => {
    await createTopic("expired");
    await publish("expired", [question("a"), question("b")]);
    const first = start(plain, "expired");
    await expect.poll(() => committed("expired"), PATIENT).toBe(2);
    await first.source.close();
    await publish("expired", ["lost", "c", "d"].map(question));
    const { host, port } = parseBroker(broker.broker);
    const connection = new Connection("test");
    await connection.connect(host, port);
    const partitions = [{ partitionIndex: 0, offset: 2n }];
    await deleteRecordsV2.api.async(connection, [{ name: "expired", partitions }], 30_000);
    await connection.close();

    const { conversations, warnings } = start(plain, "expired");
    await expect.poll(conversations, PATIENT).toEqual(["c", "d"]);
    expect(warnings).toContainEqual({
      topic: "expired",
      partition: 0,
      committed: "1",
      oldest: "2",
    });
  });

  it("waits for a topic that Rasa has not made yet", async () => {
    const { warnings, states, conversations } = start(plain, "late");
    await expect.poll(() => warnings.map(({ cause }) => cause).join(), PATIENT).toMatch(/topic/i);
    expect(states).toEqual([false]);
    await createTopic("late");
    await publish("late", [question("a")]);
    await expect.poll(conversations, PATIENT).toEqual(["a"]);
  });

  it("shares a topic with a second server, and takes it back", async () => {
    await createTopic("shared");
    const [first, second] = [start(plain, "shared"), start(plain, "shared")];
    const all = () => [...new Set([...first.conversations(), ...second.conversations()])].sort();
    await expect
      .poll(() => [first.states.at(-1), second.states.at(-1)], PATIENT)
      .toEqual([true, true]);
    await publish("shared", [question("a"), question("b")]);
    await expect.poll(all, PATIENT).toEqual(["a", "b"]);
    await second.source.close();
    await publish("shared", [question("c"), question("d")]);
    await expect.poll(all, PATIENT).toEqual(["a", "b", "c", "d"]);
  });

  const secured = (mechanism: any, password = PASSWORD, ca: string = tls.cert) => ({
    brokers: [parseBroker(broker.secureBroker)],
    tls: { ca },
    sasl: { mechanism, username: "rasa", password },
  });

  it.each(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])(
    "signs in over TLS with %s",
    async (mechanism) => {
      await createTopic(mechanism);
      await publish(mechanism, [question("a")]);
      await expect.poll(start(secured(mechanism), mechanism).conversations, PATIENT).toEqual(["a"]);
    },
  );

  it("names a wrong password or an unknown certificate, and never logs the password", async () => {
    const wrong = start(secured("PLAIN", "wr0ng"), "PLAIN");
    const untrusted = start(secured("PLAIN", PASSWORD, selfSigned().cert), "PLAIN");
    await expect.poll(() => JSON.stringify(wrong.warnings), PATIENT).toMatch(/authentication/i);
    await expect.poll(() => JSON.stringify(untrusted.warnings), PATIENT).toMatch(/certificate/i);
    expect(JSON.stringify([wrong.warnings, untrusted.warnings])).not.toMatch(/wr0ng|pa55word/);
    expect([wrong.states, untrusted.states]).toEqual([[false], [false]]);
  });

  it("shows a broker that dies, and reads on when it is back", { timeout: 240_000 }, async () => {
    await createTopic("outage");
    await publish("outage", [question("a")]);
    const { states, conversations } = start(plain, "outage");
    await expect.poll(() => committed("outage"), PATIENT).toBe(1);
    await broker.stop("SIGKILL");
    await expect.poll(() => states.at(-1), PATIENT).toBe(false);
    await broker.start();
    await publish("outage", [question("b")]);
    await expect.poll(conversations, PATIENT).toEqual(["a", "b"]);
    expect(states.at(-1)).toBe(true);
  });
});
