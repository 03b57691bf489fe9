import { describe, expect, it } from "vitest";
import { DAY_MS } from "../../report/parse-time.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";
import { answeredCall, startSite } from "./site.js";

describe.each(["/latency", "/report"])("what %s must not hide", (path) => {
  it("lists a long silence ahead of slow answers", async () => {
    const site = await startSite();
    const silence = new CallScript({ conversationId: "silence" }).greeting().input(5000);
    await site.record([
      ...answeredCall("slow", EPOCH_MS, 5000),
      ...silence.turn(5020, 45_000).say(6000, 44_900, { sent: 0 }).evidence,
    ]);
    expect((await site.page(path)).text).toMatch(
      /slowest turns.*>silence.*at(\s|&nbsp;)least.*>slow\b/is,
    );
  });

  it("warns of a period that reaches past retention, and of no other", async () => {
    const site = await startSite();
    site.clock.nowMs -= 4 * DAY_MS;
    await site.record(
      confirmedCall({}, new CallScript({}, EPOCH_MS - 4 * DAY_MS)).root(14_000).evidence,
    );
    site.clock.nowMs += 4 * DAY_MS;
    const kept = new CallScript({ conversationId: "kept" }, EPOCH_MS - 5 * DAY_MS);
    await site.record([
      ...confirmedCall({ sent: 0 }, kept).evidence,
      ...answeredCall("recent", EPOCH_MS, 1000),
    ]);
    expect((await site.page(`${path}?from=now-7d`)).text).not.toContain("retention");
    const retention = { nowMs: site.clock.nowMs, keepMs: 3 * DAY_MS, keepFindingsMs: 1e12 };
    while (await site.store.expire(retention));
    expect((await site.page(`${path}?from=now-7d`)).text).toMatch(/Warning.*past retention/s);
    expect((await site.page(`${path}?from=now-1d`)).text).not.toContain("retention");
  });

  it.each([
    ["agent=%3Cbnak%3E", /&lt;bnak&gt; has no calls.*bank/],
    ["vantage=caller", /Only the server/],
    ["service_version=9", /Release 9 has no calls/],
  ])("says why it is empty for %s", async (query, reason) => {
    const site = await startSite();
    await site.record(answeredCall("one", EPOCH_MS, 1000));
    expect((await site.page(`${path}?${query}`)).text).toMatch(reason);
  });
});
