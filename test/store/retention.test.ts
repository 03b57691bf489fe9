import { expect, it } from "vitest";
import { NO_VERDICTS } from "../../processor/model/verdict.js";
import { EPOCH_MS } from "../support/call.js";
import { describeStores } from "./engines.js";
import {
  ALL,
  asRead,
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
  unboundReply,
  update,
} from "./support.js";

describeStores("retention", ({ store }) => {
  const day = (count: number) => EPOCH_MS + count * DAY_MS;
  const stored = async (id: string) => (await store.revisions(id)).revisions;
  const known = async (...ids: string[]) =>
    (await Promise.all(ids.map(store.findConversations))).flat();
  const listed = async () =>
    (await store.findings({}, ALL)).items.map((finding) => finding.conversation_id);

  it("runs from arrival, whatever the call's own clock said", async () => {
    await save(store, judged(healthyCall("slow", day(-900)), day(0)));
    await save(store, judged(healthyCall("fast", day(900)), day(0)));
    await expireAll(store, day(35));
    expect(await known("slow", "fast")).toHaveLength(2);
    await expireAll(store, day(35) + 1);
    expect(await known("slow", "fast")).toEqual([]);
    expect(await scan(store)).toEqual(NO_VERDICTS);
  });

  it("knows how far it has removed calls, and not before it has removed any", async () => {
    await save(store, judged(healthyCall("imported", day(-900)), day(0)));
    await save(store, judged(healthyCall("fast", day(900)), day(2)));
    await expireAll(store, day(35));
    expect(await store.retainedFromMs()).toBeUndefined();
    await expireAll(store, day(36));
    expect(await store.retainedFromMs()).toBe(day(-900) + 1);
    await expireAll(store, day(38));
    expect(await store.retainedFromMs()).toBe(day(3));
  });

  it("keeps a call with a confirmation finding, and its reviews, for longer", async () => {
    const call = silentCall("c1");
    await commit(store, { updates: [judged(call)], totals: [{ series: "a", amount: 1 }] });
    await store.addReview({
      disposition: null,
      ticket: null,
      finding_id: findingOf(call).id,
      reviewer: "on-call",
      note: "",
      reviewed_at_ms: day(1),
    });
    await expireAll(store, day(400));
    expect(await stored("c1")).toEqual([asRead(judged(call))]);
    expect(await store.reviews("c1")).toHaveLength(1);
    await expireAll(store, day(401));
    expect(await known("c1")).toEqual([]);
    await save(store, update(call));
    expect([await stored("c1"), await listed(), await store.reviews("c1")]).toEqual([[], [], []]);
    expect(await store.totals(0)).toEqual([
      { series: "a", amount: 1, addedAtMs: expect.any(Number) },
    ]);
  });

  it("expires each call of a conversation id that is reused for ever", async () => {
    const silent = silentCall("kiosk", day(0));
    const healthy = Array.from({ length: 12 }, (_, n) => healthyCall("kiosk", day(10 * n + 1)));
    for (const call of [silent, ...healthy]) {
      await save(store, judged(call));
      await expireAll(store, call.startMs);
    }
    expect(await stored("kiosk")).toEqual(
      [silent, ...healthy.slice(-4)].map((call) => asRead(judged(call))),
    );
    expect(await store.findConversations(healthy[0]?.origin.traceId as string)).toEqual([]);
    expect(await listed()).toEqual(["kiosk"]);
  });

  it("keeps a call whole until its last arrival has aged", async () => {
    const call = healthyCall("c1");
    const late = revision({ judgedAtMs: day(10), evidence: call.evidence.slice(0, 1) });
    await save(store, judged(call));
    await save(store, update(call, { revision: late, outline: null }));
    await expireAll(store, day(40));
    expect(await stored("c1")).toHaveLength(2);
    await expireAll(store, day(46));
    expect(await known("c1")).toEqual([]);
  });

  it("stops keeping a call for longer once its finding is retracted", async () => {
    const call = silentCall("c1");
    await save(store, judged(call));
    await expireAll(store, day(36));
    const findings = [{ event: "retracted" as const, finding: findingOf(call), isRaised: false }];
    await save(
      store,
      update(call, { revision: revision({ judgedAtMs: day(40) }), outline: null, findings }),
    );
    await expireAll(store, day(75));
    expect(await stored("c1")).toHaveLength(2);
    await expireAll(store, day(76));
    expect(await known("c1")).toEqual([]);
  });

  it("expires what fits no call a revision at a time, with its unbound events", async () => {
    const [early, late] = [0, 20].map((count) => unboundReply("c1", day(count)));
    await save(store, judged(early), judged(late));
    await expireAll(store, day(36));
    expect(await stored("c1")).toEqual([asRead(judged(late))]);
    expect((await store.unboundEvents(ALL)).items).toEqual(late.judge().unbound_events);
    await expireAll(store, day(56));
    expect([await known("c1"), (await store.unboundEvents(ALL)).items]).toEqual([[], []]);
  });

  it("expires unbound events, alone or beside a call that stays", async () => {
    await save(store, judged(unboundReply("alone", day(0))), judged(unboundReply("c1", day(0))));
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
