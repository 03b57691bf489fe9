import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from "vitest";
import type { CoverageCount } from "../../processor/coverage.js";
import { judge } from "../../processor/judge.js";
import { keyOf } from "../../processor/model/revision.js";
import { NO_VERDICTS } from "../../processor/model/verdict.js";
import { openPostgres } from "../../store/postgres/index.js";
import { MAX_COVERAGE_AGENTS, MAX_COVERAGE_ROWS } from "../../store/sql/coverage.js";
import { openEmbedded } from "../../store/sqlite/index.js";
import { type FindingQuery, StaleCursorError, type Store } from "../../store/store.js";
import { CallScript, EPOCH_MS } from "../support/call.js";
import { scratchDir } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { type Postgres, startPostgres } from "../support/programs/index.js";
import { postgres } from "../support/programs/needs.js";
import {
  ALL,
  commit,
  DAY_MS,
  expireAll,
  findingOf,
  healthyCall,
  judged,
  revision,
  save,
  scan,
  silentCall,
  update,
} from "./support.js";

const now = () => EPOCH_MS + 1;

describe("the SQLite store", () => {
  behavesAsAStore(async () => (await openEmbedded(scratchDir(), { now })).store);
});

describeNeeding([postgres], "the PostgreSQL store", () => {
  let server: Postgres;
  beforeAll(async () => {
    server = await startPostgres({ fsync: "off" });
  });
  afterAll(() => server?.close());
  behavesAsAStore(async () => openPostgres(await server.createDatabase(), now));
});

function behavesAsAStore(open: () => Promise<Store>) {
  let store: Store;
  beforeEach(async () => {
    store = await open();
  });
  afterEach(() => store.close());

  const listed = async (query: FindingQuery = {}) =>
    (await store.findings(query, ALL)).items.map((finding) => finding.conversation_id);
  const review = (finding_id: string, reviewed_at_ms: number, note = "Called back.") => ({
    finding_id,
    reviewer: "on-call",
    note,
    reviewed_at_ms,
  });
  const strayReply = (conversationId: string, atMs: number) =>
    new CallScript({ conversationId }, atMs).reply(0, { source: "events" });

  describe("commits", () => {
    it("keeps a cursor for each partition", async () => {
      expect(await store.cursor(3)).toEqual({ partition: 3, position: -1, commits: 0 });
      const cursor = await commit(store, { position: 2 ** 40 }, 3);
      expect(cursor).toEqual({ partition: 3, position: 2 ** 40, commits: 1 });
      expect(await store.cursor(3)).toEqual(cursor);
      expect((await store.cursor(0)).commits).toBe(0);
    });

    it("lets exactly one of several rivals commit from the same cursor", async () => {
      for (const round of [1, 2]) {
        const fields = { from: await store.cursor(0), totals: [{ series: "a", amount: 1 }] };
        const results = await Promise.allSettled([1, 2, 3].map(() => commit(store, fields)));
        const reasons = results.flatMap((result) => ("reason" in result ? [result.reason] : []));
        expect(reasons).toEqual([expect.any(StaleCursorError), expect.any(StaleCursorError)]);
        expect(await store.totals(0)).toEqual([{ series: "a", amount: round }]);
      }
    });

    it("stores nothing of a commit that fails part of the way through", async () => {
      const outbox = [{ channel: "webhook", body: null }] as any;
      const failing = commit(store, { conversations: [judged(silentCall("c1"))], outbox });
      await expect(failing).rejects.toThrow(/null/i);
      expect((await store.cursor(0)).commits).toBe(0);
      expect((await store.revisions(["c1"])).size).toBe(0);
      expect(await listed()).toEqual([]);
    });

    it("gives back each conversation's revisions exactly, oldest first", async () => {
      const [first, second] = [judged(healthyCall("c1")), judged(silentCall("c1"))];
      await save(store, first, update("only-opened", { open: true }));
      await save(store, second, judged(healthyCall("c2")));
      expect(await store.revisions(["c1", "only-opened", "unknown"])).toEqual(
        new Map([["c1", [first.revision, second.revision]]]),
      );
    });

    it("takes thousands of conversations in one commit", async () => {
      const ids = Array.from({ length: 6000 }, (_, n) => `c${n}`);
      const finding = findingOf(silentCall("c"));
      const conversations = ids.map((id) =>
        update(id, { revision: revision({ build: id }), findings: [{ ...finding, id }] }),
      );
      await commit(store, { conversations });
      const stored = await store.revisions(ids);
      expect(ids.filter((id) => stored.get(id)?.[0]?.build !== id)).toEqual([]);
      expect(await store.openFindings(0)).toMatchObject([{ count: 6000 }]);
    });

    it.each([
      "'; DROP TABLE calls; --",
      'a"b\\c,{}? IN ?',
      "nul\0",
      "half\ud83d",
      "\x01x",
      "1",
      "NULL",
    ])("keeps the id %j as text", async (id) => {
      const call = silentCall(id, EPOCH_MS, { agent: id, callId: `call ${id}` });
      await save(store, { ...judged(call), open: true });
      await store.addReview(review(findingOf(call).id, EPOCH_MS, id));
      expect([...(await store.revisions([id])).keys()]).toEqual([id]);
      expect(await store.findConversations(`call ${id}`)).toEqual([id]);
      expect(await store.openConversations(0)).toEqual([id]);
      expect(await listed({ agent: id })).toEqual([id]);
      expect(await store.reviews(id)).toMatchObject([{ note: id }]);
    });

    it("lists the conversations that each partition has open", async () => {
      await save(store, update("a", { open: true }), update("b", { open: true }));
      await commit(store, { conversations: [update("c", { open: true })] }, 1);
      await save(store, update("a", { open: false }));
      expect(await store.openConversations(0)).toEqual(["b"]);
      expect(await store.openConversations(1)).toEqual(["c"]);
    });

    it("adds to each partition's totals, exactly", async () => {
      const one = { series: "a", amount: 1 };
      await commit(store, { totals: [{ series: "a", amount: 2 ** 52 }] });
      await commit(store, { totals: [one, one] });
      await commit(store, { totals: [one] }, 1);
      expect(await store.totals(0)).toEqual([{ series: "a", amount: 2 ** 52 + 2 }]);
      expect(await store.totals(1)).toEqual([one]);
    });

    it("keeps outbox messages in order until they are removed, and never reuses an id", async () => {
      const webhook = (body: string) => ({ channel: "webhook" as const, body });
      const spans = { channel: "verdict-spans" as const, body: "s" };
      await commit(store, { outbox: [spans, webhook("1"), webhook("2")] });
      const queued = await store.peekOutbox("webhook", 5);
      expect(queued).toMatchObject([{ body: "1", queuedAtMs: now() }, { body: "2" }]);
      expect(await store.peekOutbox("webhook", 1)).toHaveLength(1);
      await store.removeFromOutbox(queued.map(({ id }) => id));
      await commit(store, { outbox: [webhook("3")] });
      await store.removeFromOutbox(queued.map(({ id }) => id));
      expect(await store.peekOutbox("webhook", 5)).toMatchObject([{ body: "3" }]);
      expect(await store.outboxDepth("webhook")).toBe(1);
    });
  });

  describe("coverage", () => {
    const count = (fields: Partial<CoverageCount>): CoverageCount => ({
      agent: "bank",
      kind: "unknown_span",
      name: "",
      count: 1,
      lastSeenAtMs: 1,
      conversationId: "c",
      ...fields,
    });

    it("adds over commits and partitions, and names the latest conversation", async () => {
      const latest = count({ count: 5, lastSeenAtMs: 9, conversationId: "latest" });
      await commit(store, { coverage: [count({})] });
      await commit(store, { coverage: [latest] });
      await commit(store, { coverage: [count({ count: -2 })] });
      await commit(store, { coverage: [count({ count: 3 })] }, 1);
      expect(await store.coverage()).toEqual([{ ...latest, count: 7 }]);
    });

    it.each([
      ["agent", MAX_COVERAGE_AGENTS],
      ["name", MAX_COVERAGE_ROWS],
    ] as const)("counts too many values of %s under one overflow row", async (field, limit) => {
      for (const round of ["a", "b"]) {
        const coverage = Array.from({ length: limit }, (_, n) => count({ [field]: round + n }));
        await commit(store, { coverage });
      }
      await commit(store, { coverage: [count({ [field]: "a0" })] });
      const counts = await store.coverage();
      expect(counts).toHaveLength(limit + 1);
      expect(counts.find((row) => row[field] === "(other)")?.count).toBe(limit);
      expect(counts.find((row) => row[field] === "a0")?.count).toBe(2);
    });
  });

  describe("calls", () => {
    it("finds a conversation by its own id, a trace id or a call id", async () => {
      const call = healthyCall("c1", EPOCH_MS, { callId: "CA1" });
      await save(store, judged(call), judged(healthyCall("c2", EPOCH_MS, { callId: "CA2" })));
      for (const id of ["c1", "CA1", call.origin.traceId as string]) {
        expect(await store.findConversations(id)).toEqual(["c1"]);
      }
      expect(await store.findConversations("c%")).toEqual([]);
    });

    it("scans only the calls that began in the range, though they share a conversation", async () => {
      const calls = [0, 1, 2].map((day) => healthyCall("returning", EPOCH_MS + day * DAY_MS));
      for (const call of calls) await save(store, judged(call));
      expect(await scan(store, EPOCH_MS + DAY_MS, EPOCH_MS + 2 * DAY_MS)).toEqual(
        calls[1]?.judge(),
      );
    });

    it("scans each call once, across batches, equal times and reused conversations", async () => {
      const calls = Array.from({ length: 450 }, (_, n) =>
        healthyCall(n % 3 === 0 ? "reused" : `c${n}`, EPOCH_MS + (n < 250 ? 0 : n)),
      );
      await save(store, ...calls.map((call) => judged(call)));
      const scanned = await scan(store);
      expect(scanned.calls.map((call) => call.trace_id).sort()).toEqual(
        calls.map((call) => call.origin.traceId).sort(),
      );
      expect(scanned.turns).toHaveLength(3 * calls.length);
    });

    it("scans verdicts as they stand after revision", async () => {
      const call = healthyCall("c1");
      const { turns } = call.judge();
      const [gone, kept, old] = turns as any[];
      const revised = { ...old, answer_ms: 1 };
      const verdicts = { ...NO_VERDICTS, turns: [revised] };
      await save(store, judged(call));
      const withdrawn = [keyOf("turns", gone)];
      await save(store, update("c1", { revision: revision({ verdicts, withdrawn }) }));
      expect((await scan(store)).turns).toEqual([kept, revised]);
    });

    it("lists unbound events newest first, until they are withdrawn", async () => {
      const strays = [1, 3, 2].map((n) => strayReply(`c${n}`, EPOCH_MS + n));
      await save(store, ...strays.map((stray) => judged(stray)));
      const [c1, c3, c2] = strays.map((stray) => stray.judge().unbound_events[0] as any);
      const first = await store.unboundEvents({ limit: 2 });
      expect(first.items).toEqual([c3, c2]);
      const second = await store.unboundEvents({ limit: 2, after: first.next as string });
      expect(second).toEqual({ items: [c1], next: null });
      const withdrawn = [keyOf("unbound_events", c3)];
      await save(store, update("c3", { revision: revision({ withdrawn }) }));
      expect((await store.unboundEvents(ALL)).items).toEqual([c2, c1]);
    });
  });

  describe("findings", () => {
    const base = findingOf(silentCall("base"));
    const found = (id: string, fields = {}, judgedAtMs = EPOCH_MS) =>
      update(id, {
        revision: revision({ judgedAtMs }),
        findings: [{ ...base, id, conversation_id: id, accepted_undelivered: false, ...fields }],
      });

    it("pages through accepted ones first, then the newest, while more arrive", async () => {
      const accepted = found("accepted", { at_ms: 1, accepted_undelivered: true });
      await save(store, accepted, ...["a", "b"].map((id) => found(id, { at_ms: 5.25 })));
      await save(store, found("newest", { at_ms: 9 }), found("oldest", { at_ms: 2 }));
      const first = await store.findings({}, { limit: 3 });
      await save(store, found("later", { at_ms: 10 }));
      const second = await store.findings({}, { limit: 2, after: first.next as string });
      const ids = [...first.items, ...second.items].map(({ id }) => id);
      expect(ids).toEqual(["accepted", "newest", "b", "a", "oldest"]);
      expect(second.next).toBeNull();
    });

    it.each(["", "x", "1_2", "0_1_1.5", "0_NaN_1", "7_1_1", "0_1_1e+30"])(
      "refuses the page marker %j",
      (after) => expect(store.findings({}, { limit: 1, after })).rejects.toThrow(RangeError),
    );

    it("filters by each field, and offers the values to filter by", async () => {
      const other = { agent: "shop", role: "filler", delivery: "partial", tts_provider: "p2" };
      await save(
        store,
        found("a", { at_ms: 10, accepted_undelivered: true }),
        found("b", { at_ms: 20, ...other }),
      );
      const onlyB: FindingQuery[] = [
        { agent: "shop" },
        { role: "filler" },
        { delivery: "partial" },
        { provider: "p2" },
        { acceptedUndelivered: false },
        { fromMs: 20 },
      ];
      for (const query of onlyB) expect(await listed(query)).toEqual(["b"]);
      expect(await listed({ toMs: 20 })).toEqual(["a"]);
      expect(await listed({ agent: "shop", toMs: 20 })).toEqual([]);
      expect(await store.findingFacets()).toEqual({
        agents: ["bank", "shop"],
        providers: ["p2", "voice"],
      });
    });

    it("keeps a finding reviewed through a revision, until a yes reopens it", async () => {
      await save(store, found("f", {}, 100));
      expect(await store.addReview(review("f", 150))).toBe(true);
      await save(store, found("f", { reason: "Revised." }, 200));
      expect((await store.findings({ reviewed: true }, ALL)).items).toMatchObject([
        { reason: "Revised.", judged_at_ms: 100, reviewed: true },
      ]);
      expect(await store.openFindings(0)).toEqual([]);
      await save(store, found("f", { accepted_undelivered: true }, 300));
      expect((await store.findings({ reviewed: false }, ALL)).items).toMatchObject([
        { judged_at_ms: 300, reviewed: false },
      ]);
      expect(await listed({ reviewed: true })).toEqual([]);
    });

    it("keeps every review of a finding that is retracted, and takes no more", async () => {
      await save(store, found("f"));
      const reviews = [review("f", EPOCH_MS + 1), review("f", EPOCH_MS + 2, "Closed.")];
      for (const each of reviews) await store.addReview(each);
      await save(store, update("f", { retractedFindingIds: ["f"] }));
      expect(await listed()).toEqual([]);
      expect(await store.addReview(review("f", EPOCH_MS + 3))).toBe(false);
      expect(await store.reviews("f")).toEqual(reviews);
    });

    it("counts recent unreviewed confirmation findings by partition and sort", async () => {
      const yes = { accepted_undelivered: true };
      const conversations = [
        found("a", yes, 100),
        found("b", yes, 200),
        found("old", yes, 99),
        found("message", { role: "answer" }, 100),
      ];
      await commit(store, { conversations }, 4);
      expect(await store.openFindings(100)).toEqual([
        {
          partition: 4,
          agent: "bank",
          synthetic: false,
          delivery: "no_first_audio",
          resolution: "confirmed",
          ttsProvider: "voice",
          acceptedUndelivered: true,
          count: 2,
        },
      ]);
    });
  });

  describe("retention", () => {
    const day = (count: number) => EPOCH_MS + count * DAY_MS;
    const known = async (...ids: string[]) => [...(await store.revisions(ids)).keys()];

    it("runs from arrival, whatever the call's own clock said", async () => {
      await save(store, judged(healthyCall("slow", day(-900)), day(0)));
      await save(store, judged(healthyCall("fast", day(900)), day(0)));
      await expireAll(store, day(35));
      expect(await known("slow", "fast")).toHaveLength(2);
      await expireAll(store, day(35) + 1);
      expect(await known("slow", "fast")).toEqual([]);
      expect(await scan(store)).toEqual(NO_VERDICTS);
    });

    it("keeps a call with a confirmation finding, and its reviews, for longer", async () => {
      const call = silentCall("c1");
      await commit(store, { conversations: [judged(call)], totals: [{ series: "a", amount: 1 }] });
      await store.addReview(review(findingOf(call).id, day(1)));
      await expireAll(store, day(400));
      expect((await store.revisions(["c1"])).get("c1")).toEqual([judged(call).revision]);
      expect(await store.reviews("c1")).toHaveLength(1);
      await expireAll(store, day(401));
      await save(store, update("c1"));
      expect([await known("c1"), await listed(), await store.reviews("c1")]).toEqual([[], [], []]);
      expect(await store.totals(0)).toEqual([{ series: "a", amount: 1 }]);
    });

    it("expires each call of a conversation id that is reused for ever", async () => {
      const silent = silentCall("kiosk", day(0));
      const healthy = Array.from({ length: 12 }, (_, n) => healthyCall("kiosk", day(10 * n + 1)));
      for (const call of [silent, ...healthy]) {
        await save(store, judged(call));
        await expireAll(store, call.startMs);
      }
      const stored = (await store.revisions(["kiosk"])).get("kiosk");
      expect(stored).toEqual([silent, ...healthy.slice(-4)].map((call) => judged(call).revision));
      expect(await store.findConversations(healthy[0]?.origin.traceId as string)).toEqual([]);
      expect(await listed()).toEqual(["kiosk"]);
    });

    it("keeps a call whole until its last arrival has aged", async () => {
      const call = healthyCall("c1");
      const late = revision({ judgedAtMs: day(10), evidence: call.evidence.slice(0, 1) });
      await save(store, judged(call));
      await save(store, update("c1", { revision: late }));
      await expireAll(store, day(40));
      expect((await store.revisions(["c1"])).get("c1")).toHaveLength(2);
      await expireAll(store, day(46));
      expect(await known("c1")).toEqual([]);
    });

    it("splits a revision that two calls share, and keeps events with their call", async () => {
      const silent = new CallScript({ conversationId: "c1" }, day(0))
        .greeting()
        .input(5000)
        .turn(5020, 7010)
        .ask(5990, { source: "events" })
        .say(6000, 7000, { sent: 0 })
        .root(9000);
      const evidence = [...healthyCall("c1", day(-1)).evidence, ...silent.evidence];
      const both = revision({ judgedAtMs: day(0), evidence, verdicts: judge(evidence) });
      await save(store, update("c1", { revision: both }));
      await expireAll(store, day(36));
      expect((await store.revisions(["c1"])).get("c1")).toEqual([judged(silent).revision]);
    });

    it("expires unbound events, alone or beside a call that stays", async () => {
      await save(store, judged(strayReply("alone", day(0))), judged(strayReply("c1", day(0))));
      await save(store, judged(healthyCall("c1", day(20))));
      expect((await store.unboundEvents(ALL)).items).toHaveLength(2);
      await expireAll(store, day(36));
      expect((await store.unboundEvents(ALL)).items).toEqual([]);
      expect(await known("alone", "c1")).toEqual(["c1"]);
    });

    it("works in small steps", async () => {
      await save(store, ...Array.from({ length: 300 }, (_, n) => judged(healthyCall(`c${n}`))));
      expect(await expireAll(store, day(36))).toBeGreaterThan(5);
      expect(await scan(store)).toEqual(NO_VERDICTS);
    });
  });
}
