import { describe, expect, it } from "vitest";
import { EPOCH_MS } from "../support/call.js";
import { OF_TRANSFERS, silentYes, siteWithIncident } from "./incident.js";

const EVERYONE = ["first", "other", "second", "third"];

async function incident() {
  const site = await siteWithIncident();
  const summary = async (query = "") => (await site.send(`/api/findings/summary${query}`)).json;
  const post = (query: string, body: unknown) =>
    site.send(`/api/findings/reviews${query}`, {
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  const reviewAll = async (query: string, fields = {}) =>
    post(query, { reviewer: "on call", as_of: (await summary(query)).as_of, ...fields });
  return { ...site, summary, post, reviewAll };
}

describe("GET /api/findings/summary", () => {
  it("says how many callers, from when to when, which tools, and what went through", async () => {
    const site = await incident();
    expect(await site.summary(OF_TRANSFERS)).toMatchObject({
      findings: 3,
      calls: 3,
      accepted_undelivered: 3,
      first_at_ms: EPOCH_MS + 5990,
      last_at_ms: EPOCH_MS + 125_990,
      tools: [
        { tool: "transfer_money", findings: 3, accepted_undelivered: 3, succeeded: 2, unknown: 1 },
      ],
    });
    expect((await site.page(`/findings${OF_TRANSFERS}`)).text).toContain("At least 2");
    expect((await site.page("/findings?tool=set_language")).text).toContain("Not known");
  });
});

describe("POST /api/findings/reviews", () => {
  it("reviews what the summary covered, and leaves open what came meanwhile", async () => {
    const site = await incident();
    const { as_of } = await site.summary(OF_TRANSFERS);
    await site.record(silentYes("late", "transfer_money", "succeeded", 1));
    const review = { reviewer: "on call", disposition: "reversed", ticket: "INC-7" };
    const { status, json } = await site.post(OF_TRANSFERS, { ...review, as_of, tiket: "x" });
    expect([status, json]).toMatchObject([
      201,
      { reviewed: 3, still_open: 1, ignored_fields: ["tiket"] },
    ]);
    expect(await site.open()).toEqual(["late", "other"]);
    expect((await site.send("/api/findings.json?ticket=INC-7")).json).toMatchObject([
      review,
      review,
      review,
    ]);
  });

  it("takes `now` in a filter as the summary did", async () => {
    const site = await incident();
    const { as_of, findings } = await site.summary("?to=now-59m");
    site.clock.nowMs += 600e3;
    const { json } = await site.post("?to=now-59m", { reviewer: "on call", as_of });
    expect([findings, json.reviewed]).toEqual([1, 1]);
  });

  it("changes nothing when it is bad, and names the cause", async () => {
    const site = await incident();
    const { as_of } = await site.summary();
    for (const [query, fields, cause] of [
      ["", { as_of: undefined }, /^as_of/],
      ["", { as_of: "yesterday" }, /^as_of/],
      ["", { as_of: Date.now() }, /^as_of/],
      ["", { reviewer: " " }, /^reviewer/],
      ["", { disposition: "fine" }, /^disposition.*false_alarm/],
      ["", { note: "x".repeat(2003) }, /^note.*2000 characters, by 3/],
      ["", { ticket: 7 }, /^ticket/],
      ["", { tool: "set_language" }, /^tool.*address/],
      ["?tol=set_language", {}, /"tol"/],
      ["?limit=1", {}, /"limit"/],
    ] as const) {
      const { status, json } = await site.post(query, { reviewer: "a", as_of, ...fields });
      expect([status, json.error]).toEqual([400, expect.stringMatching(cause)]);
    }
    expect(await site.open()).toEqual(EVERYONE);
  });
});

describe("a review of one finding", () => {
  it("names unknown fields and is still taken", async () => {
    const site = await incident();
    const [{ id, as_of }] = (await site.send("/api/findings")).json.items;
    const review = { reviewer: "a", note: "🙂".repeat(2000), disposition: "harmless" };
    const { status, json } = await site.review(id, { ...review, as_of, notes: "", constructor: 1 });
    expect([status, json]).toMatchObject([
      201,
      { ...review, ignored_fields: ["notes", "constructor"] },
    ]);
    expect(await site.open()).not.toContain("other");
  });
});

describe("what was reviewed", () => {
  it("stays text in the list, the CSV and the timeline, and only a web address is a link", async () => {
    const site = await incident();
    const ticket = "javascript:alert(1)|[x](y)";
    await site.reviewAll(OF_TRANSFERS, { reviewer: "=A1<b>", disposition: "false_alarm", ticket });
    await site.reviewAll("?tool=set_language", { ticket: "https://tickets.example/7?a=(b)" });
    const { text: list } = await site.page("/findings");
    expect(list).toContain(`<strong>=A1&lt;b&gt;</strong> · False alarm · ${ticket}`);
    expect(list).toContain('href="https://tickets.example/7?a=(b)"');
    expect((await site.send("/api/findings.csv")).text).toContain(
      `,'=A1<b>,false_alarm,${ticket},`,
    );
    const { text: timeline } = await site.send("/api/findings.md");
    expect(timeline).toContain("=A1&lt;b&gt;, false alarm, javascript:alert(1)\\|\\[x\\](y)");
    expect(timeline).toContain("(https://tickets.example/7?a=%28b%29)");
  });

  it("is told in order in the incident's timeline", async () => {
    const site = await incident();
    site.clock.nowMs += 60e3;
    await site.reviewAll(OF_TRANSFERS, {
      disposition: "reversed",
      ticket: "INC-7",
      note: "All\nrung.",
    });
    const { text, headers } = await site.send("/api/findings.md?ticket=INC-7");
    expect(headers["content-disposition"]).toContain("deadair-timeline-up-to-2026-01-05.md");
    expect(text).toContain("- Actions that went through: At least 2 (1 with an unknown outcome)");
    expect(text).toContain(
      [
        "| 2026-01-05 09:00:05 UTC | First finding |",
        "| 2026-01-05 09:00:05 UTC | First accepted undelivered confirmation for transfer_money |",
        "| 2026-01-05 09:02:05 UTC | Last finding |",
        "| 2026-01-05 09:02:05 UTC | Last accepted undelivered confirmation for transfer_money |",
        "| 2026-01-05 10:00:01 UTC | deadair first flagged one of these |",
        "| 2026-01-05 10:01:01 UTC | 3 findings reviewed by on call, reversed, INC-7. Note: All rung. |",
      ].join("\n"),
    );
    expect(text.match(/(?<=\[)\w+(?=\]\(http)/g)).toEqual(["first", "second", "third"]);
    expect((await site.send("/api/findings.md?tool=none")).text).toContain("No finding matches.");
  });

  it("shows in the report as false alarms, of the calls that it covers", async () => {
    const site = await incident();
    await site.reviewAll("?tool_outcome=succeeded", { disposition: "false_alarm" });
    await site.reviewAll("?tool=set_language");
    const none = {
      harmless: 0,
      reversed: 0,
      reconfirmed: 0,
      false_alarm: 0,
      undecided: 0,
      open: 0,
    };
    const reviews = async (query = "") =>
      (await site.send(`/api/report${query}`)).json.accepted_reviews;
    expect(await reviews()).toEqual({ ...none, false_alarm: 2, undecided: 1, open: 1 });
    expect(await reviews(`?to=${EPOCH_MS + 1000}`)).toEqual({ ...none, false_alarm: 1 });
    expect(await reviews("?agent=nobody")).toEqual(none);
    expect((await site.page("/report")).text).toContain(
      "False alarms: 2 of the 2 that have a disposition",
    );
  });
});

describe("the list", () => {
  it("shows its first page in place of a last one that has been emptied", async () => {
    const site = await incident();
    const { next } = (await site.send("/api/findings?review=open&limit=3")).json;
    await site.reviewAll(`?to=${EPOCH_MS + 60e3}`);
    const { text } = await site.page(`/findings?review=open&limit=3&after=${next}`);
    expect(text).toContain("so this is the first");
    expect(text).toContain("<code>other</code>");
    expect(text).not.toMatch(/No\s+open findings|First page/);
  });

  it("opens a row's call though the link's filters were cut short", async () => {
    const site = await incident();
    const [{ id }] = (await site.send("/api/findings")).json.items;
    const { status, text } = await site.page(`/calls/other?finding=${id}&list=review%3Dop`);
    expect([status, text]).toEqual([200, expect.stringContaining('href="/findings">Back')]);
  });

  it("names its filters in words", async () => {
    const site = await incident();
    const { text } = await site.page(
      "/findings?delivery=no_first_audio&tool_outcome=not_run&accepted=true",
    );
    expect(text).toContain(
      "Delivery: No audio · What it did: Did not run · Show: Accepted undelivered",
    );
    expect(text).not.toMatch(/>(no_first_audio|not_run|false_alarm|true)</);
  });
});
