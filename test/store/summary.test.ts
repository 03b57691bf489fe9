import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, it, onTestFinished } from "vitest";
import { readTraces } from "../../collector/otlp/traces.js";
import { byConversation, judgeConversation, rulesOf } from "../../processor/judge.js";
import { summariesOf } from "../../processor/summary.js";
import { simulateCalls, toOtlpJson } from "../../simulator/simulate.js";
import { decodeSummary, encode, encodeRevision, encodeSummary } from "../../store/codec/index.js";
import { valuesOfSummary } from "../../store/codec/summary.js";
import { migrationsFrom } from "../../store/sql/schema.js";
import { STORE_FILE } from "../../store/sqlite/folder.js";
import { openEmbedded } from "../../store/sqlite/index.js";
import { scratchDir } from "../support/cli.js";
import { healthyCall, revision, scan, scanSummaries, summarised } from "./support.js";

const pick = (from: object, keys: string) =>
  Object.fromEntries(keys.split(/\s+/).map((key) => [key, from[key]]));

it("reads back all that a report takes of a call", () => {
  const spans = [...simulateCalls(60, { seed: 3, work: true })].flatMap((call) => call.spans);
  const { evidence } = readTraces(Buffer.from(JSON.stringify(toOtlpJson(spans))), "json");
  const summaries = [...byConversation(evidence).values()].flatMap((own) =>
    summariesOf(judgeConversation(own, rulesOf({}))),
  );
  expect(summaries).toHaveLength(60);
  for (const summary of summaries) {
    const { id, call_id, ended_at_ms, speech_failed, ...call } = summary.call;
    expect(decodeSummary(encodeSummary(summary))).toEqual({
      ...summary,
      call,
      turns: summary.turns.map((turn) => ({
        ...turn,
        answer_stages_ms:
          turn.answer_stages_ms && pick(turn.answer_stages_ms, "tools model speech"),
        tools: turn.tools.map((run) => pick(run, "name waited_ms")),
        models: turn.models.map((run) => pick(run, "name waited_ms")),
      })),
      confirmations: summary.confirmations.map((one) =>
        pick(one, "id delivery accepted_undelivered guard"),
      ),
    });
  }
});

it("does not read a summary of another version", () => {
  const [version, ...values] = valuesOfSummary(summariesOf(healthyCall("c1").judge())[0]);
  expect(decodeSummary(encode([version, ...values]))).not.toBeInstanceOf(Error);
  expect(decodeSummary(encode([version + 1, ...values]))).toBeInstanceOf(Error);
});

it("keeps each call's revisions when the calls are numbered", async () => {
  const dir = scratchDir();
  const old = new Sqlite(join(dir, STORE_FILE));
  for (const { script } of migrationsFrom(0, dir).slice(0, 6)) old.exec(script("sqlite"));
  old.exec(`PRAGMA user_version = 6;
    INSERT INTO conversations (id, name, part, is_open) VALUES (7, 'c1', 0, 0)`);
  const calls = [1e12, 2e12].map((startMs) => healthyCall("c1", startMs));
  for (const call of calls.toReversed()) {
    const { traceId } = call.origin;
    const body = encodeRevision(revision({ evidence: call.evidence, verdicts: call.judge() }));
    old.prepare("INSERT INTO revisions VALUES (NULL, 7, ?, 0, 9e12, 0, ?)").run(traceId, body);
    old
      .prepare("INSERT INTO calls (conversation, trace_id, at_ms) VALUES (7, ?, ?)")
      .run(traceId, call.startMs);
  }
  old.close();

  const { store, journal } = await openEmbedded(dir);
  onTestFinished(() => journal.close().then(store.close));
  expect(await scan(store, 2e12)).toEqual(calls[1].judge());
  expect(await scanSummaries(store)).toEqual(calls.flatMap((call) => summarised(call.judge())));
});
