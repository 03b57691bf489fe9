import { writeFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { type SimulatedCall, toOtlpJson } from "../../simulator/simulate.js";
import { PATIENT } from "../store/support.js";
import { acceptedOf, deliver, expectTurns } from "../store/traffic.js";
import { deadair, scratchDir } from "../support/cli.js";
import { type Kafka, type Postgres, startKafka, startPostgres } from "../support/programs/index.js";
import { type RunningServer, startServer } from "../support/server.js";

export const PARTITIONS = 6;
export const PASSWORD = "pa55-w0rd";

export interface Programs {
  kafka: Kafka;
  postgres: Postgres;
}

/** One broker and one PostgreSQL for the enclosing suite. */
export function usePrograms(kafkaOptions?: Parameters<typeof startKafka>[0]) {
  const programs = {} as Programs;
  beforeAll(async () => {
    [programs.kafka, programs.postgres] = await Promise.all([
      startKafka(kafkaOptions),
      startPostgres({ fsync: "off" }),
    ]);
  }, 240_000);
  afterAll(() => Promise.all([programs.kafka?.close(), programs.postgres?.close()]));
  return programs;
}

/** A database and a topic that no other test has used. */
export async function newCluster({ kafka, postgres }: Programs) {
  const url = (await postgres.createDatabase()).replace("postgres@", `postgres:${PASSWORD}@`);
  const topic = new URL(url).pathname.slice(1);
  const flags = ["--postgres", url, "--kafka-topic", topic, "--kafka-partitions", `${PARTITIONS}`];

  async function startNode(...args: string[]) {
    const brokers = args.includes("--kafka") ? [] : ["--kafka", kafka.broker];
    const node = await startServer([...flags, ...brokers, ...args]);
    onTestFinished(async () => {
      await node.stop("SIGKILL");
      expect(node.output()).not.toContain(PASSWORD);
    });
    return node;
  }

  return {
    url,
    topic,
    startNode,
    async startNodes(count: number, ...args: string[]) {
      const nodes = await Promise.all(Array.from({ length: count }, () => startNode(...args)));
      await expectSharedOut(nodes);
      return nodes as [RunningServer, RunningServer, ...RunningServer[]];
    },
    async connect() {
      const client = new pg.Client(url);
      await client.connect();
      onTestFinished(() => client.end());
      return client;
    },
  };
}

export const partitionsOf = (node: RunningServer): number[] =>
  node.logs().findLast((line) => line.partitions)?.partitions ?? [];

/** Waits until every node has some partitions, and every partition has one node. */
export const expectSharedOut = (nodes: RunningServer[], partitions = PARTITIONS) =>
  expect
    .poll(() => {
      const shares = nodes.map(partitionsOf);
      return shares.every((share) => share.length > 0) && shares.flat().sort((a, b) => a - b);
    }, PATIENT)
    .toEqual([...Array(partitions).keys()]);

/** Sends a part of every call, in batches that each go to another node. */
export async function scatter(nodes: RunningServer[], calls: SimulatedCall[], from = 0, to = 1) {
  const parts = calls.map(({ spans }) =>
    spans.slice(Math.floor(from * spans.length), Math.floor(to * spans.length)),
  );
  for (let batch = 0; parts.some((part) => part.length > 0); batch++) {
    const spans = parts.flatMap((part) => part.splice(0, 5));
    await deliver(nodes[batch % nodes.length] as RunningServer, spans);
  }
}

export async function summed(nodes: RunningServer[], name: string) {
  const values = await Promise.all(nodes.map((node) => node.metric(name)));
  return values.reduce((sum: number, value) => sum + (value ?? 0), 0);
}

export function traceFile(calls: SimulatedCall[]) {
  const file = join(scratchDir(), "calls.jsonl");
  writeFileSync(file, calls.map(({ spans }) => `${JSON.stringify(toOtlpJson(spans))}\n`).join(""));
  return file;
}

/** Every call has the verdicts that `audit` gives it, and the nodes together count each once. */
export async function expectAudited(nodes: RunningServer[], calls: SimulatedCall[]) {
  const audit = JSON.parse((await deadair(["audit", "--format=json", traceFile(calls)])).stdout);
  for (const [index, { traceId }] of calls.entries()) {
    const ofCall = (verdicts: any[]) => verdicts.filter(({ trace_id }) => trace_id === traceId);
    const node = nodes[index % nodes.length] as RunningServer;
    await expect
      .poll(async () => {
        const { turns, confirmations } = await node.json(`/api/calls/${traceId}`);
        return { turns, confirmations };
      }, PATIENT)
      .toEqual({ turns: ofCall(audit.turns), confirmations: ofCall(audit.confirmations) });
  }
  await expectTurns(nodes, calls);
  expect(await summed(nodes, "deadair_calls_total")).toBe(calls.length);
  expect(acceptedOf(calls)).toBeGreaterThan(0);
  expect(await summed(nodes, "deadair_accepted_undelivered_total")).toBe(acceptedOf(calls));
}
