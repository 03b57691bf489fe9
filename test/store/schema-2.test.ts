import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, it, onTestFinished } from "vitest";
import { evidenceByCall, judge } from "../../processor/judge.js";
import { currentVerdicts } from "../../processor/model/revision.js";
import { filterVerdicts, mergeVerdicts, type Verdicts } from "../../processor/model/verdict.js";
import type { Step } from "../../processor/publish/stored.js";
import { ALL_TIME } from "../../processor/publish/stored.js";
import { encodeRevision } from "../../store/codec/index.js";
import { migrate } from "../../store/migrate.js";
import { openPostgres } from "../../store/postgres/index.js";
import { backUp } from "../../store/sqlite/backup.js";
import { STORE_FILE } from "../../store/sqlite/folder.js";
import { openEmbedded, openEmbeddedReader } from "../../store/sqlite/index.js";
import type { Store } from "../../store/store.js";
import { scratchDir } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { startPostgres } from "../support/programs/index.js";
import { postgres } from "../support/programs/needs.js";
import { describeStores } from "./engines.js";
import { OLD_STORE, oldDataDir } from "./old-store.js";
import {
  ALL,
  DAY_MS,
  expireAll,
  healthyCall,
  judged,
  keyOfCall,
  listCalls,
  PATIENT,
  record,
  revision,
  save,
  scan,
} from "./support.js";

// Users have stores in this schema. If one of these fails, change the code and leave the test.

const NAMES = Object.keys(OLD_STORE.verdicts);
const RETURNING = OLD_STORE.verdicts.returning.calls.map(({ trace_id }) => trace_id as string);
const REVIEWS = OLD_STORE.reviews.map((review) => ({ ...review, disposition: null, ticket: null }));
const day = (count: number) => OLD_STORE.writtenAtMs + count * DAY_MS;

const upgraded = (verdicts: Verdicts): Verdicts => ({
  ...verdicts,
  calls: verdicts.calls.map((call) => ({ ...call, framework: "rasa" })),
  turns: verdicts.turns.map((turn) => ({ ...turn, tools: [], models: [], answer_stages_ms: null })),
});

const callsOf = (store: Store, ...names: string[]) =>
  store.calls(names.map((conversationId) => ({ conversationId, traceIds: [], fromMs: 0 })));

const historyOf = (store: Store, ...traceIds: (string | null)[]) =>
  store.history(traceIds.map((traceId) => ({ conversationId: "returning", traceId, ...ALL_TIME })));

async function expectWhole(store: Store) {
  for (const name of NAMES) {
    const { revisions, unreadable } = await store.revisions(name);
    expect(currentVerdicts(revisions)).toEqual(upgraded(OLD_STORE.verdicts[name]));
    expect([revisions.flatMap(({ evidence }) => evidence).length, unreadable]).toEqual([
      OLD_STORE.pieces[name],
      0,
    ]);
    expect(await store.findConversations(name)).toEqual([name]);
  }
  const ofCalls = filterVerdicts(
    upgraded(mergeVerdicts(Object.values(OLD_STORE.verdicts))),
    ({ trace_id }) => trace_id !== null,
  );
  expect(await scan(store)).toEqual(ofCalls);
  const second = ofCalls.calls.find(({ trace_id }) => trace_id === RETURNING[1])?.at_ms as number;
  expect(await scan(store, second, second + 1)).toEqual(
    filterVerdicts(ofCalls, ({ trace_id }) => trace_id === RETURNING[1]),
  );
  expect(
    (await store.revisions("returning", RETURNING[0])).revisions.flatMap(
      ({ verdicts }) => verdicts.calls,
    ),
  ).toMatchObject([{ trace_id: RETURNING[0] }]);
  expect(
    (await listCalls(store)).map((call) => `${call.conversationId}/${call.traceId}`).sort(),
  ).toEqual(
    [
      ...ofCalls.calls.map((call) => `${call.conversation_id}/${call.trace_id}`),
      "returning/null",
      "unbound/null",
    ].sort(),
  );
  expect((await store.findings({}, ALL)).items).toMatchObject(OLD_STORE.findings);
  expect(await store.reviews("reviewed")).toEqual(REVIEWS);
  expect(OLD_STORE).toMatchObject({
    unbound: (await store.unboundEvents(ALL)).items,
    totals: await store.totals(0),
    webhooks: await store.peekOutbox("webhook", 99),
  });
  const open = [...(await store.openConversations(0)), ...(await store.openConversations(1))];
  expect(open.sort()).toEqual(OLD_STORE.open.toSorted());
}

describeStores(
  "a store in schema 2",
  ({ store, sql }) => {
    it("opens whole, and is the same once it has been split by call", async () => {
      await expectWhole(store);
      expect(await sql("SELECT id FROM revisions")).toEqual([]);
      await callsOf(store, ...NAMES);
      expect(await sql("SELECT id FROM unsplit_revisions")).toEqual([]);
      await expectWhole(store);
    });

    it("filters its findings by tool and outcome, and reviews them at once", async () => {
      const confirmations = OLD_STORE.findings.filter(({ tool }) => tool !== null);
      expect(confirmations).not.toEqual([]);
      for (const { id, tool, tool_outcome } of confirmations) {
        const query = { ids: [id], tool: tool as string, toolOutcome: tool_outcome ?? undefined };
        expect((await store.findings(query, ALL)).items).toMatchObject([{ id }]);
      }
      const { items } = await store.findings({ reviewed: true }, ALL);
      expect(items).toMatchObject([{ reviewer: OLD_STORE.reviews[0].reviewer }]);
      const { as_of, open } = await store.findingSummary({});
      const review = {
        reviewer: "a",
        note: "",
        disposition: null,
        ticket: null,
        reviewed_at_ms: 1,
      };
      expect(await store.reviewFindings({ reviewed: false }, review, as_of)).toEqual({
        reviewed: open,
        still_open: 0,
      });
    });

    it("lets no node of the release before move a cursor", async () => {
      await expect(sql("UPDATE cursors SET commits = commits + 1")).rejects.toThrow(/column/);
    });

    it("gives each call a true outline", async () => {
      const [returning, open, unbound] = await callsOf(store, "returning", "open", "unbound");
      expect(returning).toMatchObject([
        { traceId: null, isOpen: false, untraced: "dated" },
        ...RETURNING.map((traceId, n) => ({
          traceId,
          isOpen: false,
          untraced: n === 1 ? "dated" : "none",
        })),
      ]);
      const { at_ms, ended_at_ms } = OLD_STORE.verdicts.returning.calls[0];
      expect(returning[1].range).toEqual({
        fromMs: at_ms - 1000,
        toMs: (ended_at_ms as number) + 1000,
      });
      expect([open, unbound]).toMatchObject([
        [{ isOpen: true }],
        [{ traceId: null, isOpen: true }],
      ]);
    });

    it("files tracker events under their call, and the rest under none", async () => {
      const histories = (await historyOf(store, null, ...RETURNING)) as Step[][];
      const untraced = (steps: Step[]) =>
        steps.flatMap(({ evidence }) => evidence).filter(({ origin }) => origin.traceId === null);
      expect(histories.map((steps) => untraced(steps).map(({ kind }) => kind))).toEqual([
        ["reply"],
        [],
        ["question", "reply"],
        [],
      ]);
    });

    it("splits a conversation whose evidence the judge fails on, and loses none of it", async () => {
      const call = healthyCall("open");
      const report = { ...call.piece("caller-report", 0), atMs: null, segments: null } as any;
      const evidence = [...call.evidence, report];
      expect(() => evidenceByCall(evidence)).toThrow();
      const hex = encodeRevision(revision({ evidence })).toString("hex");
      const isSqlite = await sql("SELECT sqlite_version()").catch(() => null);
      await sql(`INSERT INTO unsplit_revisions (conversation, body)
        SELECT id, ${isSqlite ? `x'${hex}'` : `decode('${hex}', 'hex')`} FROM conversations WHERE name = 'open'`);
      expect((await callsOf(store, "open"))[0]).toHaveLength(3);
      const { revisions } = await store.revisions("open", call.origin.traceId as string);
      expect(revisions.flatMap((each) => each.evidence)).toEqual(evidence);
    });

    it("takes a new call of a conversation that nothing has read", async () => {
      await save(store, judged(healthyCall("returning")));
      expect(currentVerdicts((await store.revisions("returning")).revisions).calls).toHaveLength(4);
    });

    it("expires a revision that two calls share one call at a time", async () => {
      await expireAll(store, day(34));
      await expectWhole(store);
      await expireAll(store, day(36));
      expect(await listCalls(store)).toMatchObject([
        { conversationId: "reviewed" },
        { traceId: RETURNING[1] },
      ]);
      const { revisions } = await store.revisions("returning");
      expect(currentVerdicts(revisions)).toEqual(
        filterVerdicts(
          upgraded(OLD_STORE.verdicts.returning),
          ({ trace_id }) => trace_id === RETURNING[1],
        ),
      );
      expect(
        revisions
          .flatMap(({ evidence }) => evidence)
          .filter(({ origin }) => origin.traceId === null),
      ).toHaveLength(2);
      expect([(await store.unboundEvents(ALL)).items, await store.reviews("reviewed")]).toEqual([
        [],
        REVIEWS,
      ]);
      await expireAll(store, day(401));
      for (const table of [
        "conversations",
        "calls",
        "revisions",
        "unsplit_summaries",
        "findings",
        "reviews",
      ]) {
        expect(await sql(`SELECT 1 FROM ${table}`)).toEqual([]);
      }
    });

    it("keeps a revision that cannot be decoded, and lets it spoil no later call", async () => {
      const [[damaged]] =
        await sql(`UPDATE unsplit_revisions SET body = substr(body, 1, 99) WHERE id = (
        SELECT min(id) FROM unsplit_revisions WHERE conversation = (SELECT id FROM conversations WHERE name = 'returning')) RETURNING body`);
      expect((await store.revisions("returning")).unreadable).toBe(1);
      const later = healthyCall("returning", day(1));
      await save(store, judged(later));
      expect(await historyOf(store, ...RETURNING, keyOfCall(later).traceId)).toMatchObject([
        ...RETURNING.map(() => expect.any(Error)),
        [{ evidence: later.evidence }],
      ]);
      for (const callId of [undefined, ...RETURNING])
        expect((await store.revisions("returning", callId)).unreadable).toBe(1);
      expect(await sql("SELECT body FROM revisions WHERE length(body) = 99")).toEqual([[damaged]]);
      await expireAll(store, day(402));
      expect(await sql("SELECT 1 FROM revisions")).toEqual([]);
    });
  },
  { isOld: true },
);

describe("a data folder in schema 2", () => {
  it("can be read before its upgrade, and by the same reader after it", async () => {
    const dir = oldDataDir();
    new Sqlite(join(dir, STORE_FILE)).exec("PRAGMA journal_mode = WAL").close();
    const reader = await openEmbeddedReader(dir);
    onTestFinished(reader.close);
    const before = await scan(reader);
    expect(await reader.retainedFromMs()).toBeUndefined();
    const { store } = await openEmbedded(dir);
    onTestFinished(store.close);
    await callsOf(store, ...NAMES);
    expect(before.calls).toHaveLength(5);
    expect([await scan(store), await scan(reader)]).toEqual([before, before]);
  });

  it("can be backed up before its upgrade, with its unjudged journal", async () => {
    const backup = scratchDir();
    await backUp(oldDataDir(), backup);
    const { store, journal } = await openEmbedded(backup);
    onTestFinished(() => journal.close().then(store.close));
    await expectWhole(store);
    const readers = await record(journal);
    await expect.poll(() => readers[0]?.atHead, PATIENT).toBe(true);
    const evidence = readers[0].entries.flatMap((entry) => entry.evidence);
    expect(judge(evidence).confirmations).toMatchObject([
      { conversation_id: "unjudged", accepted_undelivered: true },
    ]);
  });
});

describeNeeding([postgres], "migrating a data folder that is partly split", () => {
  it("copies it whole, and can add to it", async () => {
    const server = await startPostgres({ fsync: "off" });
    onTestFinished(() => server.close());
    const dataDir = oldDataDir();
    const embedded = await openEmbedded(dataDir);
    await callsOf(embedded.store, "reviewed", "unbound");
    await embedded.store.close();
    const counts = await migrate({ dataDir, postgresUrl: server.url, partitions: 2 });
    expect(counts).toMatchObject({ calls: 5, findings: 2, reviews: 1, outbox: 2, journal: 1 });
    const store = await openPostgres(server.url);
    onTestFinished(store.close);
    await expectWhole(store);
    await callsOf(store, ...NAMES);
    await expectWhole(store);
  });
});
