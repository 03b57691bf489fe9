import { once } from "node:events";
import { request as httpRequest } from "node:http";
import type { AddressInfo } from "node:net";
import express from "express";
import { onTestFinished } from "vitest";
import { encodeReport } from "../../caller/meter/index.js";
import { readParsedTraces } from "../../collector/otlp/traces.js";
import { createMetrics } from "../../metrics/index.js";
import { rulesOf } from "../../processor/judge.js";
import type { Evidence } from "../../processor/model/evidence.js";
import { OpenConversations } from "../../server/open-conversations.js";
import { runTogether } from "../../server/reading.js";
import { Round } from "../../server/round.js";
import { meterCall } from "../../simulator/client.js";
import { Random } from "../../simulator/random.js";
import { type SimulatedCall, toOtlpJson } from "../../simulator/simulate.js";
import { packRecords } from "../../store/codec/records.js";
import { openEmbedded } from "../../store/sqlite/index.js";
import { createWebRouter, type WebOptions } from "../../web/index.js";
import { CallScript, EPOCH_MS } from "../support/call.js";
import { scratchDir } from "../support/cli.js";

export const BUILD = "1.2.3+abc1234";

export const INTAKE = {
  host: "127.0.0.1",
  grpcPort: 4317,
  httpPort: 4318,
  usesTls: false,
  needsToken: false,
  arrivals: {},
};

export const evidenceOf = (...calls: SimulatedCall[]) =>
  readParsedTraces(toOtlpJson(calls.flatMap((call) => call.spans)), { questions: [] }).evidence;

/** The call with the reports that the playback meter in its caller's browser would send. */
export const meteredEvidenceOf = (call: SimulatedCall) => [
  ...evidenceOf(call),
  ...meterCall(call, new Random(1, 0)).flatMap(
    ({ report }) => readParsedTraces(encodeReport(report), { questions: [] }).evidence,
  ),
];

/** A call whose one timed turn, its second, is answered after `waitMs`. */
export const answeredCall = (
  conversationId: string,
  startMs: number,
  waitMs: number,
  origin = {},
) =>
  new CallScript({ conversationId, ...origin }, startMs)
    .greeting()
    .input(5000)
    .turn(5020, 6200 + waitMs)
    .say(4800 + waitMs, 6100 + waitMs).evidence;

/** The web router over a real store, with a clock that the test moves and no grace to wait for. */
export async function startSite(options: Partial<WebOptions> = {}) {
  const clock = { nowMs: EPOCH_MS + 3600e3 };
  const now = () => clock.nowMs;
  const { store, journal } = await openEmbedded(scratchDir(), { now });
  const logged: unknown[] = [];
  const log = { error: (fields: object) => logged.push(fields) };
  const server = express()
    .use(createWebRouter({ store, now, build: BUILD, log, intake: () => INTAKE, ...options }))
    .listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  let closing: Promise<void> | undefined;
  const closeStore = () => (closing ??= journal.close().then(() => store.close()));
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await closeStore();
  });

  const context = {
    store,
    now,
    build: BUILD,
    metrics: createMetrics({ read: () => Promise.reject(), now, env: {}, build: BUILD }),
    log: { info() {}, warn() {}, error() {} },
    onFinding() {},
    settings: { graceMs: 0, ...rulesOf({}), retentionMs: 1e12, findingRetentionMs: 1e12 },
  };

  /** Judges this further evidence, a second later than before, as if no more were expected. */
  async function record(fresh: readonly Evidence[]) {
    clock.nowMs += 1000;
    const round = new Round(context);
    const idle = { graceEndedThrough: Infinity, idleIfQuietSinceMs: Infinity, nowMs: now() };
    const open = new OpenConversations();
    const entries = [...packRecords(fresh)].flatMap(({ evidence }) => evidence);
    const touched = new Set(
      entries.map((packed) => open.touch(packed.conversationId, 1, now(), packed)),
    );
    await runTogether(
      [...touched].map((conversation) => conversation.judge(round, idle)),
      store,
    );
    const from = await store.cursor(0);
    await round.commit(from, from.position);
  }

  /** Unlike fetch, this sends exactly the headers that it is given, Host included. */
  function send(path: string, init: { headers?: Record<string, string>; body?: string } = {}) {
    const method = init.body === undefined ? "GET" : "POST";
    return new Promise<{ status: number; headers: any; text: string; json: any }>(
      (resolve, reject) => {
        const request = httpRequest(url + path, { method, headers: init.headers }, (response) => {
          response.toArray().then((chunks) => {
            const { statusCode: status = 0, headers } = response;
            const text = Buffer.concat(chunks).toString();
            const isJson = headers["content-type"]?.startsWith("application/json");
            resolve({ status, headers, text, json: isJson ? JSON.parse(text) : undefined });
          }, reject);
        });
        request.on("error", reject).end(init.body);
      },
    );
  }

  const page = (path: string) => send(path, { headers: { accept: "text/html" } });

  const review = (findingId: string, body: unknown, headers = {}) =>
    send(`/api/findings/${findingId}/reviews`, {
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
    });

  const submit = (path: string, fields: Record<string, string>, headers = {}) =>
    send(path, {
      headers: { "content-type": "application/x-www-form-urlencoded", ...headers },
      body: String(new URLSearchParams(fields)),
    });

  return { url, clock, store, logged, closeStore, record, send, page, review, submit };
}
