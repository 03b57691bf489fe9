import { describe, expect, it } from "vitest";
import { simulateCalls } from "../../simulator/simulate.js";
import { traceLink } from "../../web/pages/links.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";
import { roughCall } from "../support/random-call.js";
import { BUILD, evidenceOf, startSite } from "./site.js";

const wordsOf = (page: { text: string }) =>
  page.text
    .replace(/<style>.*<\/style>/s, "")
    .replace(/<[^>]+>/g, " ")
    .replace(/\s+/g, " ");

describe("with no data", () => {
  it("opens on the steps to connect Rasa, with the build in the footer", async () => {
    const site = await startSite();
    expect((await site.page("/")).headers.location).toBe("/setup");
    const words = wordsOf(await site.page("/setup"));
    expect(words).toMatch(/No calls yet.*deadair init.*integrations\.yml/);
    expect(words).toContain(BUILD);
  });

  it("does not let an empty list pass for good news", async () => {
    const site = await startSite();
    expect(wordsOf(await site.page("/findings"))).toContain("No turn has been judged yet");
    await site.record(new CallScript().greeting().evidence);
    expect(wordsOf(await site.page("/findings"))).toContain(
      "No source of confirmations has been seen for bank",
    );
  });
});

describe("the findings page", () => {
  it("keeps its filters in its links to the next page and to the downloads", async () => {
    const site = await startSite();
    await site.record(evidenceOf(...simulateCalls(3, { question: "silent" })));
    const { text } = await site.page("/findings?accepted=true&limit=2");
    expect(text).toContain('href="/api/findings.csv?accepted=true"');
    const [, next = ""] = /rel="next" href="([^"]+)"/.exec(text) ?? [];
    const last = await site.page(next.replaceAll("&amp;", "&"));
    expect(wordsOf(last).match(/The caller said yes/g)).toHaveLength(1);
    expect(last.text).not.toContain('rel="next"');
  });
});

describe("an empty list of findings", () => {
  it.each([
    ["agent=bnak", /No turn is on record for an agent named bnak .*Findings of any agent/],
    ["review=reviewed", /No reviewed findings .*Findings open or reviewed/],
    ["agent=bank&role=filler", /latest turn of bank .*fewer: Findings of any role Clear/],
    ["from=now-5m", /before this period began.*Findings at any time/],
    ["to=now-40d", /reaches past the retention of 35d/],
  ])("says why, for %s", async (query, reason) => {
    const site = await startSite({ retentionMs: 35 * 86_400e3 });
    await site.record(confirmedCall({ sent: 0 }).evidence);
    site.clock.nowMs += 600e3;
    const words = wordsOf(await site.page(`/findings?${query}`));
    expect(words).toMatch(reason);
    expect(words.includes("retention")).toBe(query === "to=now-40d");
  });
});

describe("a call's page", () => {
  it.each<[string, (asked: CallScript) => CallScript]>([
    ["said yes before the question began", (asked) => asked.input(5500).turn(7020, 9000)],
    ["may not have had the question", (asked) => asked.lostTurn().turn(8000, 9000)],
  ])("heads a sent question's finding with why it is one: %s", async (words, goOn) => {
    const site = await startSite();
    const asked = new CallScript().greeting().input(5000).turn(5020, 7010).ask(5990);
    await site.record(goOn(asked.say(6000, 7000)).reply(8500).root(10_000).evidence);
    for (const path of ["/findings", "/calls/c1"]) {
      expect(wordsOf(await site.page(path))).toContain(words);
    }
  });

  it("heads a sent question's finding with the conflict that raised it", async () => {
    const site = await startSite();
    const call = confirmedCall().reply(11_510, { source: "events", confirmed: false });
    await site.record(call.evidence);
    for (const path of ["/findings", "/calls/c1"]) {
      expect(wordsOf(await site.page(path))).toContain("The sources disagree about a confirmation");
    }
  });

  it("gives a confirmation's reason, claims and evidence, apart from the tool's outcome", async () => {
    const site = await startSite({ traceUrl: "https://traces.test/t/{trace_id}?ui" });
    const call = confirmedCall({ sent: 0 }).reply(11_500, { toolOutcome: "succeeded" });
    await site.record(call.evidence);
    const [confirmation] = call.judge().confirmations;
    const page = await site.page("/calls/c1");
    const words = wordsOf(page).replaceAll("&#39;", "'");
    expect(words).toContain(`The question ✕ No audio voice ${confirmation?.reason}`);
    expect(words).toContain("The tool Ran and succeeded file_dispute");
    for (const reason of Object.values(confirmation?.claim_reasons ?? {})) {
      expect(words).toContain(`Reject ${reason} What would change it:`);
    }
    expect(words).toContain("leave out end-of-speech detection");
    expect(words).not.toMatch(/\bheard\b/i);
    expect(page.text).toContain(`href="https://traces.test/t/${call.origin.traceId}?ui"`);
  });

  it("shows the latest call of a reused conversation id, and links to the others", async () => {
    const site = await startSite();
    const earlier = confirmedCall({ sent: 0 });
    const later = confirmedCall({}, new CallScript({}, EPOCH_MS + 600e3));
    await site.record([...earlier.evidence, ...later.evidence]);
    const page = await site.page("/calls/c1");
    expect(page.text).toContain(`href="/calls/${earlier.origin.traceId}"`);
    expect(wordsOf(page)).toMatch(/names 2 calls.*0 findings.*1 finding.*No findings in/);
  });

  it("draws disorderly calls with every mark inside its picture and every link in place", async () => {
    const site = await startSite();
    for (let seed = 1; seed <= 15; seed += 1) {
      const conversationId = `rough-${seed}`;
      const { call } = roughCall(seed, 25, new CallScript({ conversationId }));
      await site.record(call.evidence);
      const page = await site.page(`/calls/${conversationId}`);
      const all = (pattern: RegExp) => [...page.text.matchAll(pattern)].map(([, found]) => found);
      const ids = all(/ id="([^"]+)"/g);
      const { findings } = (await site.send(`/api/calls/${conversationId}`)).json;
      expect(wordsOf(page)).not.toMatch(/NaN|undefined|Infinity|\bnull\b/);
      expect(new Set(ids).size).toBe(ids.length);
      expect(ids).toEqual(expect.arrayContaining(all(/href="#([^"]+)"/g)));
      expect(ids).toEqual(expect.arrayContaining(findings.map(({ id }: any) => id)));
      const places = all(/--[xwe]:([^%]+)%/g).map(Number);
      expect(places.length).toBeGreaterThan(50);
      expect(places.filter((percent) => !(percent >= 0 && percent <= 100))).toEqual([]);
    }
  });

  it("explains a conversation that has events and no spans", async () => {
    const site = await startSite();
    await site.record(new CallScript().reply(0, { source: "events" }).evidence);
    expect(wordsOf(await site.page("/calls/c1"))).toMatch(/No spans.*could not be bound/);
  });

  it("is found by a pasted id, and is a clear 404 for an unknown one", async () => {
    const site = await startSite();
    expect((await site.page("/calls?id=+a%2Fb+")).headers.location).toBe("/calls/a%2Fb");
    const page = await site.page("/calls/nobody");
    expect([page.status, wordsOf(page)]).toEqual([404, expect.stringContaining("No call has")]);
  });

  it("hands back the note of a review that could not be saved", async () => {
    const site = await startSite();
    await site.closeStore();
    const form = { finding: "any", reviewer: "on call", note: "A long night's notes" };
    const { status, text } = await site.submit("/calls/c1/reviews", form);
    expect(status).toBe(503);
    expect(text).toContain("A long night&#39;s notes</textarea>");
  });
});

describe("every page", () => {
  it("keeps ids, names and notes as text, under a policy that allows no script", async () => {
    const site = await startSite();
    const markup = `"'><marquee x=1>`;
    const origin = { conversationId: markup, callId: markup, agent: markup, voice: markup };
    const question = { sent: 0, synthesis: { provider: markup, errorType: markup } };
    const call = confirmedCall(question, new CallScript({ ...origin, serviceVersion: markup }));
    call.ask(5990, { source: "events", tool: markup }).failure(8000, { provider: markup });
    await site.record(
      call.lostTurn().turn(20_000, 21_000).root(22_000, { channel: markup }).evidence,
    );
    const [{ id }] = (await site.send("/api/findings")).json.items;
    await site.review(id, { reviewer: markup, note: `</textarea>${markup}` });

    const encoded = encodeURIComponent(markup);
    for (const path of [
      `/findings?agent=${encoded}`,
      `/findings?role=${encoded}`,
      `/calls/${encoded}`,
      `/calls/x${encoded}`,
      `/latency?agent=${encoded}`,
      `/report?agent=${encoded}`,
      "/setup",
    ]) {
      const { text, headers } = await site.page(path);
      expect(text, path).toContain("&lt;marquee");
      expect(text, path).not.toContain("<marquee");
      expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; style-src 'sha256-/);
      expect(headers["content-security-policy"]).not.toMatch(/script-src|unsafe/);
    }
  });
});

describe("a link to the trace", () => {
  it.each([
    ["https://jaeger.test/trace/", "https://jaeger.test/trace/abc"],
    ["https://a.test/{trace_id}?q={trace_id}", "https://a.test/abc?q=abc"],
    ["https://a.test/?q=%22%7Btrace_id%7D%22", "https://a.test/?q=%22abc%22"],
  ])("is made from %s", (template, link) => {
    expect(traceLink(template, "abc")).toBe(link);
  });
});
