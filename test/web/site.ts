import { once } from "node:events";
import { request as httpRequest } from "node:http";
import type { AddressInfo } from "node:net";
import express from "express";
import { onTestFinished } from "vitest";
import { encodeReport } from "../../caller/meter/index.js";
import { readParsedTraces } from "../../collector/otlp/traces.js";
import { CoverageTally } from "../../processor/coverage.js";
import { byConversation, judge } from "../../processor/judge.js";
import type { Evidence } from "../../processor/model/evidence.js";
import { findingsOf } from "../../processor/model/finding.js";
import { currentVerdicts, keyOf } from "../../processor/model/revision.js";
import { SECTIONS, type Verdict, type Verdicts } from "../../processor/model/verdict.js";
import { meterCall } from "../../simulator/client.js";
import { Random } from "../../simulator/random.js";
import { type SimulatedCall, toOtlpJson } from "../../simulator/simulate.js";
import { seal } from "../../store/codec/index.js";
import { openEmbedded } from "../../store/sqlite/index.js";
import { createWebRouter, type WebOptions } from "../../web/index.js";
import { EPOCH_MS } from "../support/call.js";
import { scratchDir } from "../support/cli.js";

export const BUILD = "1.2.3+abc1234";

export const evidenceOf = (...calls: SimulatedCall[]) =>
  readParsedTraces(toOtlpJson(calls.flatMap((call) => call.spans)), { questions: [] }).evidence;

/** The call with the reports that the playback meter in its caller's browser would send. */
export const meteredEvidenceOf = (call: SimulatedCall) => [
  ...evidenceOf(call),
  ...meterCall(call, new Random(1, 0)).flatMap(
    ({ report }) => readParsedTraces(encodeReport(report), { questions: [] }).evidence,
  ),
];

const keysOf = (verdicts: Verdicts) =>
  SECTIONS.flatMap((section) => verdicts[section].map((verdict) => keyOf(section, verdict)));

/** The web router over a real store, with a clock that the test moves and no grace to wait for. */
export async function startSite(options: Partial<WebOptions> = {}) {
  const clock = { nowMs: EPOCH_MS + 3600e3 };
  const now = () => clock.nowMs;
  const { store, journal } = await openEmbedded(scratchDir(), { now });
  const logged: unknown[] = [];
  const log = { error: (fields: object) => logged.push(fields) };
  const server = express()
    .use(createWebRouter({ store, now, build: BUILD, log, ...options }))
    .listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  let closing: Promise<void> | undefined;
  const closeStore = () => (closing ??= journal.close().then(() => store.close()));
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await closeStore();
  });

  /** Judges each conversation afresh with this further evidence, a second later than before. */
  async function record(fresh: readonly Evidence[]) {
    clock.nowMs += 1000;
    const coverage = new CoverageTally();
    const conversations = [];
    for (const [conversationId, evidence] of byConversation(fresh)) {
      const earlier = (await store.revisions([conversationId])).get(conversationId) ?? [];
      const before = currentVerdicts(earlier);
      const verdicts = judge([...earlier.flatMap((revision) => revision.evidence), ...evidence]);
      const callOf = ({ trace_id }: Verdict) => verdicts.calls.find((c) => c.trace_id === trace_id);
      const findings = findingsOf(verdicts, callOf);
      const standing = new Set([...keysOf(verdicts), ...findings.map(({ id }) => id)]);
      const gone = (key: string) => !standing.has(key);
      coverage.addVerdicts(before, callOf, -1);
      coverage.addVerdicts(verdicts, callOf);
      coverage.addSources(evidence, verdicts.calls[0]?.agent ?? "unknown", now());
      const withdrawn = keysOf(before).filter(gone);
      conversations.push({
        conversationId,
        revision: seal({ judgedAtMs: now(), build: BUILD, evidence, verdicts, withdrawn }),
        open: false,
        findings,
        retractedFindingIds: findingsOf(before, callOf)
          .map(({ id }) => id)
          .filter(gone),
      });
    }
    const from = await store.cursor(0);
    const nothingElse = { from, position: from.position, totals: [], outbox: [] };
    await store.commit({ ...nothingElse, conversations, coverage: coverage.counts });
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
