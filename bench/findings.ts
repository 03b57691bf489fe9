// The summary, the Findings page and the bulk review, over HTTP, on an incident of 10,000 findings.

import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import express from "express";
import type { BulkReviewResult, FindingSummary } from "../store/findings.js";
import { openPostgres } from "../store/postgres/index.js";
import { openEmbedded } from "../store/sqlite/index.js";
import type { CallUpdate, Store } from "../store/store.js";
import { findingOf, raised, save, silentCall, update } from "../test/store/support.js";
import { startPostgres } from "../test/support/programs/index.js";
import { createWebRouter } from "../web/index.js";
import { using } from "./support/contenders.js";
import { demand, round } from "./support/figures.js";

const MATCHES = 10_000;
/** Each has that many findings, and is reviewed in its turn. */
const TOOLS = ["transfer_money", "file_dispute", "block_card"];
const CALLS_PER_COMMIT = 1000;
const MOST_MS = 1000;

/** The slowest over the tools. */
type Times = Record<"summaryMs" | "pageMs" | "bulkReviewMs", number>;

export async function run(): Promise<void> {
  const figures = {
    SQLite: await onSqlite(),
    PostgreSQL: await using(startPostgres(), async ({ url }) => {
      const store = await openPostgres(url);
      return measure(store).finally(store.close);
    }),
  };
  console.log(
    `${MATCHES} matches of ${MATCHES * TOOLS.length}; load average ${round(loadavg()[0] ?? 0, 1)}`,
  );
  console.table(figures);
  const all = Object.values(figures);
  demand({
    [`the summary within ${MOST_MS} ms`]: all.every(({ summaryMs }) => summaryMs < MOST_MS),
    [`the bulk review within ${MOST_MS} ms`]: all.every(
      ({ bulkReviewMs }) => bulkReviewMs < MOST_MS,
    ),
  });
}

async function onSqlite(): Promise<Times> {
  const dataDir = mkdtempSync(join(tmpdir(), "deadair-bench-"));
  const { store, journal } = await openEmbedded(dataDir);
  try {
    return await measure(store);
  } finally {
    await journal.close().then(store.close);
    rmSync(dataDir, { recursive: true });
  }
}

/** Stores copies of one judged finding, each in a call of its own. */
async function fill(store: Store): Promise<void> {
  const model = findingOf(silentCall("model"));
  const updates: CallUpdate[] = [];
  for (let call = 0; call < MATCHES * TOOLS.length; call++) {
    const id = crypto.randomUUID();
    const tool = TOOLS[call % TOOLS.length] ?? null;
    const finding = { ...model, id, conversation_id: id, tool, at_ms: model.at_ms + call };
    updates.push(update(id, { findings: [raised(finding)] }));
    if (updates.length === CALLS_PER_COMMIT) await save(store, ...updates.splice(0));
  }
}

async function measure(store: Store): Promise<Times> {
  await fill(store);
  const intake = (): never => {
    throw new Error("Only Set-up asks where evidence comes in.");
  };
  const server = express()
    .use(createWebRouter({ store, now: Date.now, build: "bench", intake }))
    .listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const times: Times = { summaryMs: 0, pageMs: 0, bulkReviewMs: 0 };

  async function timed(name: keyof Times, path: string, init?: RequestInit): Promise<string> {
    const startMs = performance.now();
    const response = await fetch(url + path, init);
    const text = await response.text();
    times[name] = Math.max(times[name], round(performance.now() - startMs));
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${text}`);
    return text;
  }

  try {
    for (const tool of TOOLS) {
      const query = `?tool=${tool}&accepted=true&review=open`;
      const summary: FindingSummary = JSON.parse(
        await timed("summaryMs", `/api/findings/summary${query}`),
      );
      await timed("pageMs", `/findings${query}`);
      const review = { reviewer: "on call", disposition: "reversed", as_of: summary.as_of };
      const result: BulkReviewResult = JSON.parse(
        await timed("bulkReviewMs", `/api/findings/reviews${query}`, {
          method: "POST",
          headers: { "content-type": "application/json" },
          body: JSON.stringify(review),
        }),
      );
      demand({
        "a summary of every match": summary.findings === MATCHES && summary.calls === MATCHES,
        "every match reviewed": result.reviewed === MATCHES && result.still_open === 0,
      });
    }
    return times;
  } finally {
    server.close().closeAllConnections();
  }
}
