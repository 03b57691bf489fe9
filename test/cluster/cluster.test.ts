import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Admin, Producer } from "@platformatic/kafka";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { simulateCall } from "../../simulator/simulate.js";
import { partitionOf } from "../../store/partition.js";
import { selfSigned } from "../collector/support/certificate.js";
import { expectOldStoreWhole } from "../server/upgrade.js";
import { restoreOldDatabase } from "../store/old-store.js";
import { PATIENT } from "../store/support.js";
import {
  acceptedOf,
  countedTurns,
  deliver,
  expectTurns,
  post,
  reviewFirstFinding,
  someCalls,
  spansOf,
} from "../store/traffic.js";
import { deadair, scratchDir } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { freePort, programPath, startPrometheus } from "../support/programs/index.js";
import { kafka, postgres, prometheus } from "../support/programs/needs.js";
import { type RunningServer, startServer } from "../support/server.js";
import {
  expectAudited,
  expectSharedOut,
  newCluster,
  PARTITIONS,
  PASSWORD,
  partitionsOf,
  scatter,
  summed,
  traceFile,
  usePrograms,
} from "./support.js";

// Only to end a test that hangs: several of these start three servers, and restart a broker.
vi.setConfig({ testTimeout: 300_000 });

const OPEN = "deadair_accepted_undelivered_open";
const WEBHOOK_RATE = ["--webhook-per-minute", "60000"];

async function startWebhook() {
  const accepted: string[] = [];
  const server = createServer(async (request, response) => {
    const { event, id } = JSON.parse(await text(request));
    if (event === "accepted") accepted.push(id);
    response.end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { accepted, flags: ["--webhook", url, ...WEBHOOK_RATE] };
}

const readiness = async (node: RunningServer) => (await node.get("/readyz")).status;

describe("starting a cluster", () => {
  it.each([
    [["--kafka", "127.0.0.1:1"], "--kafka needs --postgres"],
    [["--postgres", `postgres://u:${PASSWORD}@127.0.0.1:1/d`], "--postgres needs --kafka"],
  ])("refuses %j alone", async (flags, reason) => {
    await expect(startServer(flags)).rejects.toThrow(`exited with 2: deadair: ${reason}`);
  });

  it.each([
    [`postgres://u:${PASSWORD}@127.0.0.1:PORT/d`, /PostgreSQL at 127.0.0.1:\d+\/d: .*ECONNREFUSED/],
    [`postgres://127.0.0.1:PORT/d?password=${PASSWORD}`, /ECONNREFUSED/],
    [`postgres://u:1/${PASSWORD}@127.0.0.1:PORT/d`, /--postgres must look like/],
    [`mysql://u:${PASSWORD}@127.0.0.1:PORT/d`, /--postgres must look like/],
    [`host=127.0.0.1 password=${PASSWORD}`, /--postgres must look like/],
  ])("says what is wrong with %s, without its password", async (url, reason) => {
    const port = String(await freePort());
    const flags = ["--kafka", `127.0.0.1:${port}`, "--postgres", url.replace("PORT", port)];
    const { message } = await startServer(flags).catch((error) => error);
    expect(message).toMatch(reason);
    expect(message).not.toContain(PASSWORD);
  });
});

describeNeeding([kafka, postgres, prometheus], "a cluster", () => {
  const tls = selfSigned();
  const secure = "listener.name.secure";
  const programs = usePrograms({
    secure: "SASL_SSL",
    properties: {
      [`${secure}.ssl.keystore.type`]: "PEM",
      [`${secure}.ssl.keystore.key`]: tls.key,
      [`${secure}.ssl.keystore.certificate.chain`]: tls.cert,
      [`${secure}.sasl.enabled.mechanisms`]: "PLAIN",
      [`${secure}.plain.sasl.jaas.config`]: `org.apache.kafka.common.security.plain.PlainLoginModule required user_deadair="${PASSWORD}";`,
    },
  });

  it.each(["snappy", "zstd"])("reads a topic that the broker compresses with %s", async (value) => {
    const { topic, startNode } = await newCluster(programs);
    const admin = new Admin({ clientId: "test", bootstrapBrokers: [programs.kafka.broker] });
    onTestFinished(() => admin.close());
    const configs = [{ name: "compression.type", value }];
    await admin.createTopics({ topics: [topic], partitions: PARTITIONS, replicas: 1, configs });
    const node = await startNode();
    const calls = someCalls(100, 15);
    await expect.poll(async () => (await post(node, spansOf(calls))).status, PATIENT).toBe(200);
    await expectTurns([node], calls);
  });

  it("goes on judging, and counts nothing twice, while its calls are judged again", async () => {
    const cluster = await newCluster(programs);
    const nodes = await cluster.startNodes(2);
    const calls = someCalls(40, 14);
    await scatter(nodes, calls.slice(0, 20));
    await expectTurns(nodes, calls.slice(0, 20));
    await expect.poll(() => summed(nodes, "deadair_open_conversations"), PATIENT).toBe(0);
    await scatter(nodes, calls.slice(20), 0, 0.5);
    expect(await deadair(["rejudge", "--postgres", cluster.url])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("again: 20\n  revised: 0\n"),
    });
    await scatter(nodes, calls.slice(20), 0.5, 1);
    await expectAudited(nodes, calls);
  });

  it("serves all of a database that 0fa9d98 wrote, and finishes what it left", async () => {
    const cluster = await newCluster(programs);
    await restoreOldDatabase(cluster.url);
    await expectOldStoreWhole(cluster.startNode);
  });

  it("starts as three nodes at once, and is one product whichever is asked", async () => {
    const cluster = await newCluster(programs);
    const webhook = await startWebhook();
    const nodes = await cluster.startNodes(3, "--grace", "2s", ...webhook.flags);
    const calls = someCalls(40, 1);
    await scatter(nodes, calls);
    await expectAudited(nodes, calls);

    await expect.poll(() => new Set(webhook.accepted).size, PATIENT).toBe(acceptedOf(calls));
    const finding = await reviewFirstFinding(nodes[0]);
    expect((await nodes[1].json(`/api/calls/${finding.trace_id}`)).reviews).toHaveLength(1);
    expect(await summed(nodes, OPEN)).toBe(acceptedOf(calls) - 1);

    const report = async (source: string[]) => {
      const { stdout } = await deadair(["report", "--format=json", ...source]);
      const { turns, first_audio_ms, answer_ms, confirmations } = JSON.parse(stdout);
      return { turns, first_audio_ms, answer_ms, confirmations };
    };
    expect(await report(["--postgres", cluster.url])).toEqual(await report([traceFile(calls)]));
    expect(webhook.accepted).toHaveLength(acceptedOf(calls));
  });

  it("judges a killed node's calls elsewhere within 30 s, and keeps its page firing", async () => {
    const nodes = await (await newCluster(programs)).startNodes(3, "--grace", "10s");
    const [doomed, ...survivors] = nodes;
    const targets = nodes.map(({ url }) => new URL(url).host);
    const rules = new URL("../../generated/prometheus/deadair-rules.yml", import.meta.url);
    const monitor = await startPrometheus({
      config: JSON.stringify({
        global: { scrape_interval: "1s" },
        rule_files: ["rules.yml"],
        scrape_configs: [{ job_name: "deadair", static_configs: [{ targets }] }],
      }),
      files: { "rules.yml": readFileSync(rules, "utf8") },
    });
    onTestFinished(monitor.close);
    const valuesOf = async (query: string) =>
      (await monitor.query(query)).map(({ value }) => value);

    const conversationId = Array.from({ length: 99 }, (_, n) => `c${n}`).find((id) =>
      partitionsOf(doomed).includes(partitionOf(id, PARTITIONS)),
    );
    const paging = simulateCall({ conversationId, agent: "paged", question: "silent", turns: 3 });
    const page = 'ALERTS{alertname="DeadairAcceptedUndelivered", agent="paged"}';
    const calls = someCalls(30, 2);
    await deliver(doomed, paging.spans);
    await scatter(nodes, calls, 0, 0.3);
    await expect.poll(() => valuesOf(page), PATIENT).toEqual([1]);
    const pagedAt = await valuesOf(page.replace("ALERTS", "ALERTS_FOR_STATE"));

    await scatter(nodes, calls, 0.3, 0.6);
    const shares = survivors.map(partitionsOf);
    await doomed.stop("SIGKILL");
    await scatter(survivors, calls, 0.6, 1);
    const all = [paging, ...calls];
    await expectTurns(survivors, all, 30_000);
    await expectAudited(survivors, all);
    expect(survivors.map(partitionsOf)).toEqual(shares.map((had) => expect.arrayContaining(had)));
    await expect.poll(() => valuesOf(`sum(${OPEN})`), PATIENT).toEqual([acceptedOf(all)]);
    expect(await valuesOf(page.replace("ALERTS", "ALERTS_FOR_STATE"))).toEqual(pagedAt);
    expect(await summed(survivors, "deadair_rebalances_total")).toBeGreaterThanOrEqual(4);
  });

  it("loses and doubles nothing when a node joins in mid-call, or is stopped", async () => {
    const cluster = await newCluster(programs);
    const [first, second] = await cluster.startNodes(2, "--grace", "2s");
    const calls = someCalls(30, 3);
    await scatter([first, second], calls, 0, 0.3);
    await expect.poll(() => countedTurns(first, second), PATIENT).toBeGreaterThan(0);
    const third = await cluster.startNode("--grace", "2s");
    await scatter([first, second, third], calls, 0.3, 0.6);
    await expectSharedOut([first, second, third]);
    await scatter([first, second, third], calls, 0.6, 0.8);
    expect(await first.stop()).toBe(0);
    await scatter([second, third], calls, 0.8, 1);
    await expectAudited([second, third], calls);
  });

  it("lets a node that froze in mid-commit block nothing, and overwrite nothing on waking", async () => {
    const cluster = await newCluster(programs);
    const [frozen, awake] = await cluster.startNodes(2, "--grace", "2s");
    const [blocker, observer] = [await cluster.connect(), await cluster.connect()];
    const rowsOf = async (sql: string) => (await observer.query(sql)).rows;
    const calls = someCalls(40, 4);
    await blocker.query("BEGIN; LOCK deadair.totals IN EXCLUSIVE MODE");
    await scatter([awake], calls, 0, 0.5);
    await expect
      .poll(() => rowsOf("SELECT 1 FROM pg_locks WHERE NOT granted"), PATIENT)
      .toHaveLength(PARTITIONS);
    frozen.child.kill("SIGSTOP");
    await blocker.query("COMMIT");

    await scatter([awake], calls, 0.5, 1);
    await expectAudited([awake], calls);
    const history = () => rowsOf("SELECT id, md5(body) FROM deadair.revisions ORDER BY id");
    const before = await history();
    frozen.child.kill("SIGCONT");
    await expectSharedOut([frozen, awake]);
    await expectAudited([frozen, awake], calls);
    expect(await history()).toEqual(before);
  });

  it("keeps accepting while PostgreSQL is stopped, and catches up", async () => {
    const nodes = await (await newCluster(programs)).startNodes(2, "--grace", "1s");
    const calls = someCalls(30, 5);
    await scatter(nodes, calls, 0, 0.3);
    await programs.postgres.stop();
    try {
      await scatter(nodes, calls, 0.3, 0.6);
      await expect
        .poll(() => nodes[0].metric("deadair_journal_lag_seconds"), PATIENT)
        .toBeGreaterThan(2);
      await scatter(nodes, calls, 0.6, 1);
      expect(await readiness(nodes[0])).toBe(200);
      expect(await nodes[0].metric("deadair_store_readable")).toBe(0);
    } finally {
      await programs.postgres.start();
    }
    await expectAudited(nodes, calls);
    await expect.poll(() => summed(nodes, "deadair_journal_lag_seconds"), PATIENT).toBe(0);
  });

  it("refuses retryably while Kafka is stopped, and recovers alone", async () => {
    const nodes = await (await newCluster(programs)).startNodes(2, "--grace", "1s");
    const [busy, idle] = nodes;
    const calls = someCalls(30, 6);
    await scatter(nodes, calls, 0, 0.5);
    await programs.kafka.stop();
    try {
      const refusal = await post(busy, spansOf(someCalls(1, 7)));
      expect([refusal.status, refusal.headers.has("retry-after")]).toEqual([503, true]);
      await expect.poll(() => readiness(idle), PATIENT).toBe(503);
      expect((await idle.json("/readyz")).reason).toMatch(/^Kafka: /);
    } finally {
      await programs.kafka.start();
    }
    for (const node of nodes) await expect.poll(() => readiness(node), PATIENT).toBe(200);
    await scatter(nodes, calls, 0.5, 1);
    await expectAudited(nodes, calls);
  });

  it("counts a record that it cannot read, logs only where and why, and goes on", async () => {
    const cluster = await newCluster(programs);
    const [node] = await cluster.startNodes(1);
    const producer = new Producer({ clientId: "test", bootstrapBrokers: [programs.kafka.broker] });
    const values = [Buffer.from("my card number"), Buffer.from("\x01my card number"), undefined];
    await producer.send({
      messages: values.map((value) => ({ topic: cluster.topic, partition: 2, value })),
    });
    await producer.close();
    const calls = someCalls(40, 8);
    await deliver(node, spansOf(calls));
    await expectTurns([node], calls);
    expect(await node.metric("deadair_journal_unreadable_records_total")).toBe(3);
    expect(node.logs().filter(({ msg }) => msg.includes("cannot be read"))).toMatchObject(
      [0, 1, 2].map((position) => ({ partition: 2, position, error: expect.any(String) })),
    );
    expect(node.output()).not.toContain("card number");
  });

  it("reaches Kafka over TLS and SASL, and does not start with a wrong password", async () => {
    const cluster = await newCluster(programs);
    const ca = join(scratchDir(), "ca.pem");
    writeFileSync(ca, tls.cert);
    const flags = ["--kafka", programs.kafka.secureBroker, "--kafka-ca", ca];
    const as = (password: string) => ["--kafka-username=deadair", `--kafka-password=${password}`];
    await expect(cluster.startNode(...flags, ...as("wrong"))).rejects.toThrow(
      /exited with 2: deadair: Kafka: .*authentication/i,
    );
    const node = await cluster.startNode(...flags, ...as(PASSWORD));
    const calls = someCalls(5, 9);
    await deliver(node, spansOf(calls));
    await expectTurns([node], calls);
  });

  it("does not start on another topic than its database's, or on a newer schema", async () => {
    const cluster = await newCluster(programs);
    await (await cluster.startNode()).stop();
    await expect(cluster.startNode("--kafka-topic", "other")).rejects.toThrow(
      `belongs to the topic ${cluster.topic}`,
    );
    await (await cluster.connect()).query("INSERT INTO deadair.schema_versions VALUES (99)");
    await expect(cluster.startNode()).rejects.toThrow(/exited with 2: .*schema version 99, newer/);
  });

  it("judges again from Kafka what a restored database lacks", async () => {
    const [lost, restored] = [await newCluster(programs), await newCluster(programs)];
    const tool = (name: string, args: string[], input?: Buffer) =>
      execFileSync(join(programPath("postgres"), name), args, { input });
    const calls = someCalls(20, 12);
    const before = await lost.startNode();
    await scatter([before], calls, 0, 0.5);
    await expect.poll(() => countedTurns(before), PATIENT).toBeGreaterThan(0);
    const dump = tool("pg_dump", ["--schema", "deadair", lost.url]);
    await scatter([before], calls, 0.5, 1);
    await expectTurns([before], calls);
    await before.stop();
    tool("psql", ["--set=ON_ERROR_STOP=1", restored.url], dump);
    await expectAudited([await restored.startNode("--kafka-topic", lost.topic)], calls);
  });

  it("takes over a migrated store whole, in mid-call", async () => {
    const cluster = await newCluster(programs);
    const data = ["--data", scratchDir()];
    const migrate = () => deadair(["migrate", ...data, "--postgres", cluster.url]);
    const [ended, live] = [someCalls(30, 10), someCalls(20, 11)];
    const unreachable = ["--webhook", `http://127.0.0.1:${await freePort()}`];
    const judging = await startServer([...data, ...unreachable]);
    onTestFinished(() => void judging.stop("SIGKILL"));
    await deliver(judging, [...spansOf(ended), ...live.flatMap(({ spans }) => spans.slice(0, 8))]);
    await expect.poll(() => judging.metric("deadair_calls_total"), PATIENT).toBe(50);
    const { trace_id } = await reviewFirstFinding(judging);
    const call = await judging.json(`/api/calls/${trace_id}`);
    expect((await migrate()).stderr).toContain("in use by another deadair");
    await judging.stop();

    const holding = await startServer([...data, "--grace", "1h"]);
    onTestFinished(() => void holding.stop("SIGKILL"));
    await deliver(
      holding,
      live.flatMap(({ spans }) => spans.slice(8, 12)),
    );
    await holding.stop("SIGKILL");
    expect((await migrate()).stdout).toMatch(/calls: 50\n.*\n.*reviews: 1\n.*\n.*to judge: 1\n/);
    expect((await migrate()).stderr).toContain("already holds a deadair store");

    const webhook = await startWebhook();
    const flags = ["--grace", "2s", ...webhook.flags];
    const nodes = [await cluster.startNode(...flags), await cluster.startNode(...flags)] as const;
    await expectSharedOut([...nodes], 12);
    const { rows } = await (await cluster.connect()).query(
      "SELECT name, part FROM deadair.conversations WHERE id IN (SELECT conversation FROM deadair.calls WHERE is_open = 1)",
    );
    expect(rows.length).toBeGreaterThan(10);
    expect(rows.map(({ part }) => part)).toEqual(rows.map(({ name }) => partitionOf(name, 12)));
    // An `as_of` counts a store's own commits, which begin again.
    const findings = call.findings.map((one: object) => ({ ...one, as_of: expect.any(String) }));
    expect(await nodes[1].json(`/api/calls/${trace_id}`)).toEqual({ ...call, findings });

    await deliver(
      nodes[0],
      live.flatMap(({ spans }) => spans.slice(12)),
    );
    const all = [...ended, ...live];
    await expectAudited([...nodes], all);
    expect(await summed([...nodes], OPEN)).toBe(acceptedOf(all) - 1);
    await expect.poll(() => new Set(webhook.accepted).size, PATIENT).toBe(acceptedOf(all));
  });
});
