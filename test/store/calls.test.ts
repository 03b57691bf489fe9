import { describe, expect, it } from "vitest";
import { keyOf } from "../../processor/model/revision.js";
import { NO_VERDICTS } from "../../processor/model/verdict.js";
import { ALL_TIME, type CallsQuery, LATEST_CALLS } from "../../processor/publish/stored.js";
import { summariesOf } from "../../processor/summary.js";
import { EPOCH_MS } from "../support/call.js";
import { describeStores } from "./engines.js";
import {
  ALL,
  asRead,
  commit,
  DAY_MS,
  expireAll,
  healthyCall,
  judged,
  keyOfCall,
  listCalls,
  outline,
  revision,
  save,
  scan,
  scanSummaries,
  silentCall,
  summarised,
  unboundReply,
  update,
} from "./support.js";

const between = (fromMs: number, toMs: number) => ({ fromMs, toMs });
const CUT_SHORT = "SET body = substr(body, 1, 9)";

describeStores("calls", ({ store, sql }) => {
  const ask = (fields: Partial<CallsQuery> = {}) => ({
    conversationId: "c1",
    traceIds: [],
    fromMs: Infinity,
    ...fields,
  });

  describe("outlines", () => {
    it("lists a conversation's latest calls, and of the others only those that can matter", async () => {
      const at = (n: number, fields = {}) =>
        update("c1", {
          traceId: `t${n}`,
          outline: outline({ range: between(10 * n, 10 * n + 5), ...fields }),
        });
      const calls = Array.from({ length: 20 }, (_, n) => at(n));
      const ofNoCall = { ...at(0, { untraced: "dated" }), traceId: null };
      await save(
        store,
        ...calls,
        ofNoCall,
        at(2, { isOpen: true }),
        at(3, { range: between(30, 155) }),
      );
      const latest = calls.slice(-LATEST_CALLS).map(({ traceId }) => traceId);
      const found = await store.calls([
        ask(),
        ask({ conversationId: "unknown" }),
        ask({ traceIds: ["t7", "t19", "x"], fromMs: 155 }),
      ]);
      expect(found.map((list) => list.map(({ traceId }) => traceId))).toEqual([
        [null, "t2", ...latest],
        [],
        [null, "t2", "t3", "t7", "t15", ...latest],
      ]);
      expect(found[0][0]).toEqual({
        traceId: null,
        storedAtMs: EPOCH_MS + 1,
        ...ofNoCall.outline,
      });
    });

    it("keeps an outline, infinite or not, through an update that has none", async () => {
      await save(store, update("c1", { outline: outline({ isOpen: true }) }));
      await save(store, update("c1", { outline: null, revision: revision() }));
      expect(await store.calls([ask()])).toEqual([
        [{ traceId: "t", storedAtMs: EPOCH_MS + 1, ...outline({ isOpen: true }) }],
      ]);
    });

    it("finds a call that is set aside with no verdict, and only widens its range", async () => {
      const aside = (fromMs: number, toMs: number) =>
        update("c1", { isSetAside: true, outline: outline({ range: between(fromMs, toMs) }) });
      await commit(store, { updates: [aside(10, 20), judged(healthyCall("c2"))] }, 3);
      await commit(store, { updates: [aside(15, 30)] }, 3);
      expect(await store.calls([ask()])).toMatchObject([[{ range: between(10, 30) }]]);
      expect(await store.findConversations("t")).toEqual(["c1"]);
      expect(await listCalls(store, "set-aside")).toEqual([
        { conversationId: "c1", traceId: "t", partition: 3 },
      ]);
      expect([await store.setAsideCount(3), await store.setAsideCount(0)]).toEqual([1, 0]);
      expect((await scan(store)).calls).toHaveLength(1);
      await commit(store, { updates: [update("c1", { outline: null })] }, 3);
      expect([await listCalls(store, "set-aside"), await store.setAsideCount(3)]).toEqual([[], 0]);
    });

    it("lists every call once, a conversation's together", async () => {
      const calls = Array.from({ length: 500 }, (_, n) =>
        update(`c${n % 250}`, { traceId: n < 250 ? null : "t" }),
      );
      await save(store, ...calls);
      const expected = calls
        .slice(0, 250)
        .flatMap(({ conversationId }) =>
          [null, "t"].map((traceId) => ({ conversationId, traceId, partition: 0 })),
        );
      expect(await listCalls(store)).toEqual(expected);
    });
  });

  describe("revisions", () => {
    it("reads back those of one call that meet a range, oldest first", async () => {
      const ranges = [
        between(20, 30),
        between(0, 10),
        ALL_TIME,
        between(10, 20),
        between(31, Infinity),
      ];
      await save(
        store,
        ...ranges.map((range, n) =>
          update("c1", { revision: revision({ range, moved: [`${n}`] }) }),
        ),
      );
      await save(store, update("c1", { traceId: null, revision: revision({ moved: ["none"] }) }));
      const call = { conversationId: "c1", traceId: "t" };
      const histories = await store.history([
        { ...call, ...between(20, 30) },
        { ...call, ...between(10, 30), limit: 2 },
        { ...call, ...ALL_TIME, traceId: null },
        { ...call, ...ALL_TIME, conversationId: "unknown" },
        { ...call, ...between(99, Infinity) },
      ]);
      expect(
        histories.map((steps: any) => steps.flatMap((step: any) => step.moved).join()),
      ).toEqual(["0,2,3", "2,3", "none", "", "2,4"]);
    });

    it("gives one call's with those of no call, by its trace id or its channel's id", async () => {
      const [first, second] = ["CA1", "CA2"].map((callId) =>
        judged(healthyCall("c1", EPOCH_MS, { callId })),
      );
      const unbound = judged(unboundReply("c1", 1));
      await save(store, first, unbound, second);
      for (const id of ["CA2", second.traceId as string]) {
        expect((await store.revisions("c1", id)).revisions).toEqual([unbound, second].map(asRead));
      }
    });

    it("scans a call's summary in their place, until it is revised", async () => {
      const call = healthyCall("c1");
      const withdrawn = [keyOf("turns", call.judge().turns.at(-1))];
      const later = update(call, { revision: revision({ withdrawn }), outline: null });
      const revised = { ...call.judge(), turns: call.judge().turns.slice(0, -1) };
      await save(store, { ...judged(call), summary: summariesOf(call.judge())[0] });
      expect(await scanSummaries(store)).toEqual(summarised(call.judge()));
      await save(store, later);
      expect(await scanSummaries(store)).toEqual(summarised(revised));
      await save(store, update(call, { summary: summariesOf(revised)[0] }));
      await sql("DELETE FROM revisions");
      expect(await scanSummaries(store)).toEqual(summarised(revised));
      expect(summarised(revised)).not.toEqual(summarised(call.judge()));
    });

    it("scans no call whose own verdict is withdrawn", async () => {
      const call = healthyCall("c1");
      const withdrawn = [keyOf("calls", call.judge().calls[0])];
      await save(store, judged(call), update(call, { revision: revision({ withdrawn }) }));
      expect([await scan(store), await store.findConversations("channel-1")]).toEqual([
        NO_VERDICTS,
        [],
      ]);
    });
  });

  describe("rows that cannot be decoded", () => {
    it("costs only their own call its history, and are kept until retention", async () => {
      const [bad, good] = [healthyCall("c1"), healthyCall("c1")];
      await save(store, judged(bad), judged(good));
      await sql(
        `UPDATE revisions ${CUT_SHORT} WHERE call = (SELECT id FROM calls WHERE trace_id = '${bad.origin.traceId}')`,
      );
      expect(
        await store.history([bad, good].map((call) => ({ ...keyOfCall(call), ...ALL_TIME }))),
      ).toMatchObject([expect.any(Error), [{ evidence: good.evidence }]]);
      expect(await scan(store)).toEqual(good.judge());
      await expireAll(store, EPOCH_MS + 35 * DAY_MS);
      expect(await store.revisions("c1")).toEqual({
        revisions: [asRead(judged(good))],
        unreadable: 1,
      });
      await expireAll(store, EPOCH_MS + 36 * DAY_MS);
      expect(await sql("SELECT id FROM revisions")).toEqual([]);
    });

    it("falls back from a summary to the revisions", async () => {
      const call = healthyCall("c1");
      await save(store, { ...judged(call), summary: summariesOf(call.judge())[0] });
      await sql(`UPDATE summaries ${CUT_SHORT}`);
      expect(await scanSummaries(store)).toEqual(summarised(call.judge()));
    });

    it("leaves a finding or an unbound event out of its list", async () => {
      for (const id of ["bad", "good"]) {
        await save(store, judged(silentCall(id)), judged(unboundReply(id, 1)));
        if (id === "bad")
          for (const table of ["findings", "unbound"]) await sql(`UPDATE ${table} ${CUT_SHORT}`);
      }
      for (const { items } of [await store.findings({}, ALL), await store.unboundEvents(ALL)]) {
        expect(items).toMatchObject([{ conversation_id: "good" }]);
      }
      expect(await store.findingsOf("bad")).toEqual([]);
    });
  });
});
