import { describe, expect, it } from "vitest";
import type { CoverageCount } from "../../processor/coverage.js";
import { keyOf } from "../../processor/model/revision.js";
import { NO_VERDICTS } from "../../processor/model/verdict.js";
import { ALL_TIME } from "../../processor/publish/stored.js";
import { MAX_COVERAGE_AGENTS, MAX_COVERAGE_ROWS } from "../../store/sql/coverage.js";
import { type FindingQuery, StaleCursorError } from "../../store/store.js";
import { EPOCH_MS } from "../support/call.js";
import { describeStores, now } from "./engines.js";
import {
  ALL,
  asRead,
  commit,
  DAY_MS,
  findingOf,
  healthyCall,
  judged,
  outline,
  raised,
  revision,
  save,
  scan,
  silentCall,
  unboundReply,
  update,
} from "./support.js";

const FAR_MS = Date.UTC(2100, 0);
const OPEN = { outline: outline({ isOpen: true }) };

describeStores("the store", ({ store }) => {
  const listed = async (query: FindingQuery = {}) =>
    (await store.findings(query, ALL)).items.map((finding) => finding.conversation_id);
  const review = (finding_id: string, reviewed_at_ms: number, note = "Called back.") => ({
    finding_id,
    reviewer: "on-call",
    note,
    disposition: null,
    ticket: null,
    reviewed_at_ms,
  });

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
        expect(await store.totals(0)).toEqual([
          { series: "a", amount: round, addedAtMs: expect.any(Number) },
        ]);
      }
    });

    it("stores nothing of a commit that fails part of the way through", async () => {
      const outbox = [{ channel: "webhook", body: null }] as any;
      const failing = commit(store, { updates: [judged(silentCall("c1"))], outbox });
      await expect(failing).rejects.toThrow(/null/i);
      expect((await store.cursor(0)).commits).toBe(0);
      expect((await store.revisions("c1")).revisions).toEqual([]);
      expect(await listed()).toEqual([]);
    });

    it("gives back each conversation's revisions exactly, oldest first", async () => {
      const [first, second] = [judged(healthyCall("c1")), judged(silentCall("c1"))];
      await save(store, first, update("only-opened", OPEN));
      await save(store, second, judged(healthyCall("c2")));
      expect(await store.revisions("c1")).toEqual({
        revisions: [first, second].map(asRead),
        unreadable: 0,
      });
      for (const id of ["only-opened", "unknown"]) {
        expect(await store.revisions(id)).toEqual({ revisions: [], unreadable: 0 });
      }
    });

    it("takes thousands of conversations in one commit", async () => {
      const ids = Array.from({ length: 6000 }, (_, n) => `c${n}`);
      const finding = findingOf(silentCall("c"));
      const updates = ids.map((id) =>
        update(id, { revision: revision({ moved: [id] }), findings: [raised({ ...finding, id })] }),
      );
      await commit(store, { updates });
      const stored = await store.history(
        ids.map((conversationId) => ({ conversationId, traceId: "t", ...ALL_TIME })),
      );
      expect(stored.map((steps: any) => steps[0].moved[0])).toEqual(ids);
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
      await save(store, { ...judged(call), ...OPEN });
      await store.addReview(review(findingOf(call).id, EPOCH_MS, id));
      expect((await store.revisions(id, `call ${id}`)).revisions).toHaveLength(1);
      expect(await store.history([{ ...update(call), ...ALL_TIME }])).toMatchObject([
        [{ moved: [] }],
      ]);
      expect(await store.findConversations(`call ${id}`)).toEqual([id]);
      expect(await store.openConversations(0)).toEqual([id]);
      expect(await listed({ agent: id })).toEqual([id]);
      expect(await store.reviews(id)).toMatchObject([{ note: id }]);
    });

    it("lists the conversations that each partition has open", async () => {
      await save(store, update("a", OPEN), update("b", OPEN));
      await commit(store, { updates: [update("c", OPEN)] }, 1);
      await save(store, update("a"));
      expect(await store.openConversations(0)).toEqual(["b"]);
      expect(await store.openConversations(1)).toEqual(["c"]);
    });

    it("adds to each partition's totals, exactly", async () => {
      const one = { series: "a", amount: 1 };
      await commit(store, { totals: [{ series: "a", amount: 2 ** 52 }] });
      await commit(store, { totals: [one, one] });
      await commit(store, { totals: [one] }, 1);
      expect(await store.totals(0)).toEqual([
        { series: "a", amount: 2 ** 52 + 2, addedAtMs: expect.any(Number) },
      ]);
      expect(await store.totals(1)).toEqual([{ ...one, addedAtMs: expect.any(Number) }]);
    });

    it("keeps outbox messages in order until they are removed, and never reuses an id", async () => {
      const webhook = (body: string) => ({ channel: "webhook" as const, body });
      const spans = { channel: "verdict-spans" as const, body: "s" };
      await commit(store, { outbox: [spans, webhook("1"), webhook("2")] });
      const queued = await store.peekOutbox("webhook", 5);
      expect(queued).toMatchObject([{ body: "1", queuedAtMs: now() }, { body: "2" }]);
      expect(await store.peekOutbox("webhook", 1)).toHaveLength(1);
      const ids = queued.map(({ id }) => id);
      expect(await store.outboxIds("webhook")).toEqual(ids);
      expect(await store.peekOutbox("webhook", 5, ids[0])).toMatchObject([{ body: "2" }]);
      expect(await store.outboxDepth("webhook", ids[0])).toBe(1);
      await store.removeFromOutbox(ids);
      await commit(store, { outbox: [webhook("3")] });
      await store.removeFromOutbox(ids);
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

    it("forgets the agents that have been unseen for a day, when another needs the room", async () => {
      const gone = Array.from({ length: MAX_COVERAGE_AGENTS - 1 }, (_, n) =>
        count({ agent: `old${n}`, lastSeenAtMs: 0 }),
      );
      await commit(store, { coverage: [...gone, count({ agent: "live", lastSeenAtMs: FAR_MS })] });
      await commit(store, { coverage: [count({ agent: "new", lastSeenAtMs: FAR_MS })] });
      expect((await store.coverage()).map(({ agent }) => agent)).toEqual(["live", "new"]);
    });

    it("never forgets a scheduled test call for the room, until it is retired", async () => {
      const old = (agent: string, kind: CoverageCount["kind"], conversationId: string) =>
        count({ agent, kind, conversationId, lastSeenAtMs: 0 });
      const coverage = [
        old("overdue", "test_result", "failed"),
        old("overdue", "test_schedule", "60000"),
        old("retired", "test_schedule", "retired"),
        ...Array.from({ length: MAX_COVERAGE_AGENTS - 2 }, (_, n) =>
          old(`by hand ${n}`, "test_result", "failed"),
        ),
      ];
      await commit(store, { coverage });
      await commit(store, { coverage: [count({ agent: "new", lastSeenAtMs: FAR_MS })] });
      const agents = (await store.coverage()).map(({ agent }) => agent);
      expect(agents).toEqual(["new", "overdue", "overdue"]);
    });

    it.each([
      ["agent", MAX_COVERAGE_AGENTS],
      ["name", MAX_COVERAGE_ROWS],
    ] as const)("counts too many values of %s under one overflow row", async (field, limit) => {
      for (const round of ["a", "b"]) {
        const coverage = Array.from({ length: limit }, (_, n) =>
          count({ [field]: round + n, lastSeenAtMs: FAR_MS }),
        );
        await commit(store, { coverage });
      }
      await commit(store, { coverage: [count({ [field]: "a0", lastSeenAtMs: FAR_MS })] });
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
      await save(
        store,
        update(call, { revision: revision({ verdicts, withdrawn }), outline: null }),
      );
      expect((await scan(store)).turns).toEqual([kept, revised]);
    });

    it("lists unbound events newest first, until they are withdrawn", async () => {
      const replies = [1, 3, 2].map((n) => unboundReply(`c${n}`, EPOCH_MS + n));
      await save(store, ...replies.map((reply) => judged(reply)));
      const [c1, c3, c2] = replies.map((reply) => reply.judge().unbound_events[0] as any);
      const first = await store.unboundEvents({ limit: 2 });
      expect(first.items).toEqual([c3, c2]);
      const second = await store.unboundEvents({ limit: 2, after: first.next as string });
      expect(second).toEqual({ items: [c1], next: null });
      const withdrawn = [keyOf("unbound_events", c3)];
      await save(store, update("c3", { traceId: null, revision: revision({ withdrawn }) }));
      expect((await store.unboundEvents(ALL)).items).toEqual([c2, c1]);
    });
  });

  describe("findings", () => {
    const base = findingOf(silentCall("base"));
    const found = (id: string, fields = {}, judgedAtMs = EPOCH_MS, isRaised = true) => {
      const finding = { ...base, id, conversation_id: id, accepted_undelivered: false, ...fields };
      return update(id, {
        revision: revision({ judgedAtMs }),
        findings: [{ ...raised(finding), isRaised }],
      });
    };
    const retracted = (id: string) =>
      update(id, { findings: [{ event: "retracted", finding: { ...base, id }, isRaised: false }] });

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
        environments: [],
        providers: ["p2", "voice"],
        tools: [base.tool],
      });
    });

    it("keeps a finding reviewed through a revision, until a yes reopens it", async () => {
      await save(store, found("f", {}, 100));
      expect(await store.addReview(review("f", 150))).toBe(true);
      await save(store, found("f", { reason: "Revised." }, 200, false));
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

    it("reopens a finding that is raised again, though its review's clock was ahead", async () => {
      await save(store, found("f", {}, 100));
      await store.addReview(review("f", 900));
      await save(store, found("f", {}, 300), found("f", { reason: "Revised." }, 400, false));
      expect(await store.findingsOf("f")).toMatchObject([
        { reason: "Revised.", judged_at_ms: 300, reviewed: false },
      ]);
    });

    it("takes one commit's changes to a finding in order", async () => {
      await save(store, found("gone"), retracted("gone"), retracted("back"), found("back"));
      expect(await listed()).toEqual(["back"]);
    });

    it("keeps every review of a finding that is retracted, and takes no more", async () => {
      await save(store, found("f"));
      const reviews = [review("f", EPOCH_MS + 1), review("f", EPOCH_MS + 2, "Closed.")];
      for (const each of reviews) await store.addReview(each);
      await save(store, retracted("f"));
      expect(await listed()).toEqual([]);
      expect(await store.addReview(review("f", EPOCH_MS + 3))).toBe(false);
      expect(await store.reviews("f")).toEqual(reviews);
    });

    it("counts recent unreviewed confirmation findings by partition and sort", async () => {
      const yes = { accepted_undelivered: true };
      const updates = [
        found("a", yes, 100),
        found("b", yes, 200),
        found("old", yes, 99),
        found("message", { role: "answer" }, 100),
      ];
      await commit(store, { updates }, 4);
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

    it("counts a yes and its call on one partition, which the page pairs them by", async () => {
      await commit(store, { updates: [found("a", { accepted_undelivered: false }, 100)] }, 2);
      await commit(store, { updates: [found("a", { accepted_undelivered: true }, 200)] }, 4);
      const counted = [{ partition: 2, count: 1 }];
      expect(await store.acceptedCalls(100)).toMatchObject(counted);
      expect(await store.openFindings(100)).toMatchObject(counted);
    });
  });
});
