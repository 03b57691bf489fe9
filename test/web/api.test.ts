import { describe, expect, it, vi } from "vitest";
import { judge } from "../../processor/judge.js";
import { simulateCalls } from "../../simulator/simulate.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";
import { BUILD, evidenceOf, startSite } from "./site.js";

const SILENT = { sent: 0 };
const HOUR_MS = 3600e3;

const silentAnswer = (conversationId: string, startMs: number, agent = "bank") =>
  new CallScript({ conversationId, agent }, startMs)
    .greeting()
    .input(5000)
    .turn(5020, 7010)
    .say(6000, 7000, { ...SILENT, synthesis: { provider: `${agent}-voice` } });

/** An old accepted question, and a silent answer an hour later for each of two agents. */
async function siteWithFindings() {
  const site = await startSite();
  await site.record([
    ...confirmedCall(SILENT, new CallScript({ conversationId: "yes" }, EPOCH_MS - 2 * HOUR_MS))
      .evidence,
    ...silentAnswer("older", EPOCH_MS - HOUR_MS).evidence,
    ...silentAnswer("newer", EPOCH_MS, "shop").evidence,
  ]);
  const listed = async (query = "") =>
    (await site.send(`/api/findings?${query}`)).json.items.map((one: any) => one.conversation_id);
  const { items } = (await site.send("/api/findings")).json;
  return { ...site, listed, accepted: items[0] };
}

describe("GET /api/calls/ID", () => {
  const first = confirmedCall(SILENT, new CallScript({ callId: "first" })).root(14_000);
  const second = confirmedCall({}, new CallScript({ callId: "second" }, EPOCH_MS + HOUR_MS));

  it("gives the judge's verdicts for every call of a conversation id", async () => {
    const site = await startSite();
    await site.record(first.evidence);
    await site.record(second.evidence);
    const { json } = await site.send("/api/calls/c1");
    expect(json).toMatchObject(judge([...first.evidence, ...second.evidence]));
    expect(json.calls).toHaveLength(2);
  });

  it("gives an answer's stages, and the tools and models behind them", async () => {
    const call = new CallScript().greeting().input(5000).turn(5020, 9010).say(8000, 9000);
    call.work(5100, 5600, { operation: "model", name: "m1" }).work(5600, 7500, { name: "<b>" });
    const site = await startSite();
    await site.record(call.evidence);
    expect((await site.send("/api/calls/c1")).json.turns[1]).toMatchObject({
      answer_ms: 3200,
      answer_stages_ms: { tools: 1900, model: 500, speech: 200, other: 600 },
      tools: [{ name: "<b>", ms: 1900, waited_ms: 1900, outcome: "succeeded" }],
      models: [{ name: "m1", ms: 500, waited_ms: 500 }],
    });
  });

  it("gives only the one call of a trace id or a call id, with only its reviews", async () => {
    const site = await startSite();
    await site.record([...first.evidence, ...second.evidence]);
    const [finding] = (await site.send("/api/calls/first")).json.findings;
    await site.review(finding.id, { reviewer: "on call" });
    for (const id of [second.origin.traceId, "second"]) {
      const { json } = await site.send(`/api/calls/${id}`);
      expect(json).toEqual({
        ...second.judge(),
        unreadable_revisions: 0,
        findings: [],
        reviews: [],
      });
    }
    expect((await site.send("/api/calls/first")).json.reviews).toHaveLength(1);
  });

  it.each(["a/b?c#d%", "x'; DROP TABLE calls; --", "通话 ✓"])("finds the id %s", async (id) => {
    const site = await startSite();
    await site.record(new CallScript({ conversationId: id }).greeting().evidence);
    const { json } = await site.send(`/api/calls/${encodeURIComponent(id)}`);
    expect(json.turns).toMatchObject([{ conversation_id: id }]);
  });

  it("answers an unknown id with a 404 that names it, and a broken one with a 400", async () => {
    const site = await startSite();
    const unknown = await site.send("/api/calls/nobody");
    expect([unknown.status, unknown.json.error]).toEqual([404, expect.stringContaining("nobody")]);
    expect((await site.send("/api/calls/%00")).status).toBe(404);
    expect((await site.send("/api/calls/%E0%A4%A")).status).toBe(400);
  });

  it("bundles the evidence, every version of the verdicts, the reviews and the builds", async () => {
    const site = await startSite();
    const call = confirmedCall(SILENT);
    const isReply = ({ kind }: { kind: string }) => kind === "reply";
    await site.record([...call.evidence.filter((piece) => !isReply(piece)), ...second.evidence]);
    await site.record(call.evidence.filter(isReply));
    const [finding] = (await site.send("/api/findings")).json.items;
    await site.review(finding.id, { reviewer: "on call", note: "Reversed." });

    const { json, headers } = await site.send(`/api/calls/${call.origin.traceId}/bundle`);
    expect(headers["content-disposition"]).toMatch(
      /^attachment; filename="?deadair-call-\w+\.json/,
    );
    expect(json.revisions).toMatchObject([
      { build: BUILD, verdicts: { confirmations: [{ resolution: "none" }] } },
      { build: BUILD, verdicts: { confirmations: [{ resolution: "confirmed" }] } },
    ]);
    const evidence = json.revisions.flatMap((revision: any) => revision.evidence);
    expect(evidence).toHaveLength(call.evidence.length);
    expect(judge(evidence).confirmations).toEqual(json.confirmations);
    expect(json.reviews).toMatchObject([{ note: "Reversed." }]);
  });
});

describe("GET /api/findings", () => {
  it("takes the tool `unknown` for confirmations that name none", async () => {
    const site = await siteWithFindings();
    const call = confirmedCall({ sent: 0 }, new CallScript({ conversationId: "unnamed" }));
    for (const piece of call.evidence) if ("tool" in piece) Object.assign(piece, { tool: null });
    await site.record(call.evidence);
    expect(await site.listed("tool=unknown")).toEqual(["unnamed"]);
  });

  it("lists accepted undelivered first, and then the newest", async () => {
    expect(await (await siteWithFindings()).listed()).toEqual(["yes", "newer", "older"]);
  });

  it.each([
    ["agent=shop", ["newer"]],
    ["role=answer", ["newer", "older"]],
    ["delivery=partial", []],
    ["provider=bank-voice", ["older"]],
    ["tool=file_dispute", ["yes"]],
    ["tool=other", []],
    ["tool_outcome=failed", []],
    ["resolution=confirmed", ["yes"]],
    ["synthetic=true", []],
    ["synthetic=false", ["yes", "newer", "older"]],
    ["accepted=true", ["yes"]],
    ["accepted=false", ["newer", "older"]],
    ["from=2026-01-05T08:00&to=2026-01-05T09:00Z", ["older"]],
    ["from=2026-01-05T10:00+01:00", ["newer"]],
    [`to=${EPOCH_MS}`, ["yes", "older"]],
    ["from=now-90m&to=now", ["newer"]],
    ["agent=&role=&from=&utm_source=chat", ["yes", "newer", "older"]],
  ])("filters by %s", async (query, expected) => {
    expect(await (await siteWithFindings()).listed(query)).toEqual(expected);
  });

  it("refuses a bad filter with a 400 that names it, on the page too", async () => {
    const site = await startSite();
    for (const query of [
      "role=boss",
      "delivery=lost",
      "review=maybe",
      "tool_outcome=ran",
      "resolution=yes",
      "disposition=fine",
      "accepted=1",
      "from=yesterday",
      "to=2026-02-30",
      "to=2026-01-01T25:00",
      "from=2026-02-01&to=2026-01-01",
      "limit=0",
      "limit=1001",
      "after=nonsense",
      "agent=a&agent=b",
      "agent=%00",
      "delivry=partial",
    ]) {
      const { status, json } = await site.send(`/api/findings?${query}`);
      const name = query.split("=")[0];
      expect([query, status, json.error]).toEqual([
        query,
        400,
        expect.stringMatching(`^"?${name}`),
      ]);
      expect((await site.page(`/findings?${query}`)).status).toBe(400);
    }
  });

  it("gives each finding once, whether paged or downloaded", async () => {
    const site = await startSite();
    await site.record(evidenceOf(...simulateCalls(150, { faultShare: 0.9, turns: 8 })));
    const paged = [];
    for (let after = ""; after !== null; ) {
      const { json } = await site.send(`/api/findings?limit=97&after=${after}`);
      paged.push(...json.items);
      after = json.next;
    }
    expect(paged.length).toBeGreaterThan(500);
    expect(new Set(paged.map(({ id }) => id)).size).toBe(paged.length);
    expect((await site.send("/api/findings.json")).json).toEqual(paged);
    const csv = await site.send("/api/findings.csv");
    expect(csv.text.trimEnd().split("\r\n")).toHaveLength(paged.length + 1);
    expect((await site.send("/api/findings.json?agent=nobody")).json).toEqual([]);
  });

  it.each([
    ["=1+1", "'=1+1"],
    ["+1", "'+1"],
    ["-1", "'-1"],
    ["@SUM(A1)", "'@SUM(A1)"],
    [" =1", "' =1"],
    ["a;=1", `"a;'=1"`],
    ['a,"b"', '"a,""b"""'],
    ["plain-id", "plain-id"],
  ])("keeps the id %s text in a spreadsheet", async (id, cell) => {
    const site = await startSite();
    await site.record(silentAnswer(id, EPOCH_MS).evidence);
    const { text } = await site.send("/api/findings.csv");
    expect(text).toContain(`\r\n2026-01-05T09:00:06.000Z,bank,${cell},channel-1,`);
  });

  it("lists the values that findings can be filtered by", async () => {
    const { json } = await (await siteWithFindings()).send("/api/findings/facets");
    expect(json).toEqual({
      agents: ["bank", "shop"],
      environments: [],
      providers: ["bank-voice", "shop-voice", "voice"],
      tools: ["file_dispute"],
    });
  });
});

describe("POST /api/findings/ID/reviews", () => {
  it("adds each review beside the verdict, and changes no verdict", async () => {
    const site = await siteWithFindings();
    const before = (await site.send("/api/calls/yes")).json;
    expect((await site.review(site.accepted.id, { reviewer: " A ", note: "one" })).status).toBe(
      201,
    );
    await site.review(site.accepted.id, { reviewer: "B" });

    const after = (await site.send("/api/calls/yes")).json;
    expect(after.reviews).toMatchObject([
      { reviewer: "A", note: "one", reviewed_at_ms: site.clock.nowMs },
      { reviewer: "B", note: "" },
    ]);
    expect([after.turns, after.confirmations]).toEqual([before.turns, before.confirmations]);
    expect(await site.listed("review=reviewed")).toEqual(["yes"]);
    expect(await site.listed("review=open")).toEqual(["newer", "older"]);
  });

  it("reopens a reviewed question when a yes arrives, in the call as in the list", async () => {
    const site = await startSite();
    const call = confirmedCall(SILENT).root(14_000);
    const record = (...kinds: string[]) =>
      site.record(call.evidence.filter(({ kind }) => kinds.includes(kind)));
    const expectReviewed = async (reviewed: boolean) => {
      const { items } = (await site.send("/api/findings")).json;
      expect(items).toMatchObject([{ reviewed }]);
      expect((await site.send("/api/calls/c1")).json.findings).toEqual(items);
      return items[0].id;
    };
    await record("turn", "input", "synthesis", "transmission", "question");
    await site.review(await expectReviewed(false), { reviewer: "on call" });
    await record("root");
    await expectReviewed(true);
    await record("reply");
    await expectReviewed(false);
    expect((await site.page("/calls/c1")).text).toContain("New evidence reopened this");
  });

  it("refuses a bad review, naming the field, and stores nothing", async () => {
    const site = await siteWithFindings();
    for (const [body, field] of [
      [{}, "reviewer"],
      [{ reviewer: "  " }, "reviewer"],
      [{ reviewer: "a\u0000" }, "reviewer"],
      [{ reviewer: "a", note: 7 }, "note"],
      [{ reviewer: "a", note: "x".repeat(2001) }, "note"],
      [[], "body"],
    ] as const) {
      const { status, json } = await site.review(site.accepted.id, body);
      expect([status, json.error]).toEqual([400, expect.stringMatching(`^${field}: `)]);
    }
    const path = `/api/findings/${site.accepted.id}/reviews`;
    const headers = { "content-type": "application/json" };
    const broken = await site.send(path, { headers, body: "{PRIVATE" });
    expect([broken.status, broken.text.includes("PRIVATE")]).toEqual([400, false]);
    expect((await site.send(path, { headers, body: " ".repeat(100_000) })).status).toBe(413);
    expect((await site.review("no-such-finding", { reviewer: "a" })).status).toBe(404);
    expect(await site.listed("review=reviewed")).toEqual([]);
  });
});

describe("coverage", () => {
  it("says that an agent has no source of confirmations, and lists unbound evidence", async () => {
    const site = await startSite();
    await site.record(silentAnswer("c1", EPOCH_MS).root(8000).evidence);
    const stray = new CallScript({ conversationId: "stray" }).reply(0, { source: "events" });
    await site.record(stray.evidence);
    const { agents } = (await site.send("/api/coverage")).json;
    expect(agents[0]).toMatchObject({ agent: "bank", turns: 2, problems: [{ kind: "no_source" }] });
    expect((await site.send("/api/unbound-events")).json).toMatchObject({
      items: [{ conversation_id: "stray", kind: "reply" }],
      next: null,
    });
  });
});

describe("a store that is down", () => {
  it("cuts off a download that it interrupts, so that it cannot pass for whole", async () => {
    const site = await siteWithFindings();
    vi.spyOn(site.store, "findings")
      .mockResolvedValueOnce({ items: [site.accepted], next: "more" })
      .mockRejectedValueOnce(new Error("disk I/O error"));
    await expect(site.send("/api/findings.csv")).rejects.toThrow();
    await expect.poll(() => site.logged, { timeout: 30_000 }).toHaveLength(1);
  });

  it("gives a 503 everywhere, never an empty list, and logs the cause", async () => {
    const site = await siteWithFindings();
    await site.closeStore();
    const pages = ["/findings", "/calls/yes", "/latency", "/report"];
    const apis = [...pages, "/findings.csv", "/calls/yes/bundle", "/coverage", "/unbound-events"];
    for (const path of [...pages, "/", "/setup", ...apis.map((api) => `/api${api}`)]) {
      const { status, text } = await site.page(path);
      expect([path, status, text.includes("The store is unavailable")]).toEqual([path, 503, true]);
    }
    expect((await site.review(site.accepted.id, { reviewer: "a" })).status).toBe(503);
    expect(site.logged[0]).toEqual({ err: expect.any(Error) });
  });
});
