import { describe, expect, it, onTestFinished } from "vitest";
import { scheduleOf } from "../../config/schedule.js";
import { type ReportNews, reportMessage } from "../../server/outbox/report-notice.js";
import { postReportsUntil, type ScheduledReport } from "../../server/scheduled-report.js";
import { simulateCalls, toOtlpJson } from "../../simulator/simulate.js";
import type { Store } from "../../store/store.js";
import { describeStores } from "../store/engines.js";
import { startReceiver } from "../support/receiver.js";
import { startServer } from "../support/server.js";

const NEWS: ReportNews = {
  from: "2026-02-23T09:00:00.000Z",
  to: "2026-03-02T09:00:00.000Z",
  verdict: "regression",
  summary: "Slower.",
  warnings: [],
  url: null,
  example_url: null,
};

const build: ScheduledReport["build"] = async (toMs) => ({
  ...NEWS,
  to: new Date(toMs).toISOString(),
});

/** Runs one node from `from` until its clock, which only waiting moves, passes `to`. */
async function runNode(
  store: Store,
  from: string,
  to = from,
  given: Partial<ScheduledReport> = {},
) {
  let nowMs = Date.parse(from);
  const closing = new AbortController();
  const warnings: unknown[] = [];
  const log = { info() {}, error() {}, warn: (fields: unknown) => void warnings.push(fields) };
  const report = { schedule: scheduleOf("0 9 * * mon", "UTC"), build, ...given };
  await postReportsUntil(closing.signal, report, { store, log, now: () => nowMs }, async (ms) => {
    nowMs += ms;
    if (nowMs > Date.parse(to)) closing.abort();
  });
  return warnings;
}

describeStores("the scheduled report", ({ store, sql }) => {
  const queued = async () =>
    (await store.peekOutbox("webhook", 100)).map(({ body }) => JSON.parse(body).to.slice(0, 16));

  it("is not posted at the first start, then once at its time, and not again on a restart", async () => {
    await runNode(store, "2026-03-02T08:57:30Z", "2026-03-02T08:59:59.999Z");
    expect(await queued()).toEqual([]);
    await runNode(store, "2026-03-02T08:59:30Z", "2026-03-02T09:00Z");
    expect(await queued()).toEqual(["2026-03-02T09:00"]);
    await runNode(store, "2026-03-02T09:00Z", "2026-03-02T09:05Z");
    // The clock is set back.
    await runNode(store, "2026-03-02T08:58Z", "2026-03-02T09:02Z");
    expect(await queued()).toEqual(["2026-03-02T09:00"]);
  });

  it("is posted once for the latest of the times that it was down for", async () => {
    await runNode(store, "2026-03-01T12:00Z");
    await runNode(store, "2026-03-18T12:00Z", "2026-03-18T12:05Z");
    expect(await queued()).toEqual(["2026-03-16T09:00"]);
  });

  it("is posted once by nodes that all built it", async () => {
    await runNode(store, "2026-03-01T12:00Z");
    const building: (() => void)[] = [];
    const together: ScheduledReport["build"] = async (...given) => {
      await new Promise<void>((resolve) => {
        if (building.push(resolve) === 3) for (const finish of building) finish();
      });
      return build(...given);
    };
    const at = "2026-03-02T09:00Z";
    const warnings = await Promise.all(
      [1, 2, 3].map(() => runNode(store, at, at, { build: together })),
    );
    expect([await queued(), warnings.flat()]).toEqual([["2026-03-02T09:00"], []]);
  });

  it("is tried again if it could not be built, or not be queued", async () => {
    await runNode(store, "2026-03-01T12:00Z");
    const at = "2026-03-02T09:00Z";
    const broken = () => Promise.reject(new Error("no store"));
    expect(await runNode(store, at, at, { build: broken })).toEqual([{ error: "Error: no store" }]);
    await sql("ALTER TABLE outbox RENAME TO away");
    expect(await runNode(store, at)).toHaveLength(1);
    await sql("ALTER TABLE away RENAME TO outbox");
    await runNode(store, "2026-03-02T09:01Z");
    expect(await queued()).toEqual(["2026-03-02T09:00"]);
  });

  it("is not posted at once for a changed schedule", async () => {
    await runNode(store, "2026-03-01T12:00Z");
    const daily = { schedule: scheduleOf("0 9 * * *", "UTC") };
    await runNode(store, "2026-03-05T12:00Z", "2026-03-05T12:02Z", daily);
    expect(await queued()).toEqual([]);
  });
});

describe("the report's chat text", () => {
  const lineOf = (summary: string) =>
    JSON.parse(reportMessage({ ...NEWS, summary }).body)
      .text.split("\n")
      .slice(1)
      .join("\n");

  it("leaves ordinary words and figures as they are", () => {
    const summary =
      "Answers are 1,200 ms slower (+925 ms, 2.5%), in release 2.1 from 09:15; see call c-7.";
    expect(lineOf(summary)).toBe(summary);
  });

  it.each([
    ["<!channel>", "`&lt;!channel&gt;`"],
    ["@here", "`@here`"],
    ["find_order", "`find_order`"],
    ["a.example", "`a.example`"],
    ["[pay](https://a.example)", "`[pay](https://a.example`)"],
    ["`*a*\n# b", "` *a*` `#` b"],
  ])("keeps the name %j as text", (name, shown) => {
    expect(lineOf(`Tool ${name} is slower.`)).toBe(`Tool ${shown} is slower.`);
  });
});

it("a running server posts the sentence of the report that it links to", async () => {
  const chat = await startReceiver();
  onTestFinished(() => chat.close());
  const server = await startServer([
    ...["--webhook", chat.url, "--webhook-per-minute", "600", "--webhook-digest", "1h"],
    ...["--report-schedule", "* * * * * *", "--report-period", "1d"],
    ...["--public-url", "https://deadair.example/"],
  ]);
  onTestFinished(async () => void (await server.stop()));
  for (const [hoursAgo, slowness] of [
    [40, 1],
    [16, 3],
  ]) {
    const startMs = Date.now() - hoursAgo * 3600e3;
    const calls = [...simulateCalls(60, { turns: 5, seed: hoursAgo, slowness, startMs })];
    await server.send(toOtlpJson(calls.flatMap(({ spans }) => spans)));
  }
  await expect
    .poll(async () => (await server.json("/api/report")).calls, { timeout: 30_000 })
    .toBe(120);
  const judgedAt = new Date(Date.now() + 1000).toISOString();
  const posted = () =>
    chat.requests
      .map(({ body }) => JSON.parse(String(body)))
      .find(({ event, to }) => event === "report" && to > judgedAt);
  await expect.poll(posted, { timeout: 30_000 }).toMatchObject({ verdict: "regression" });

  const { url, summary, text, from, to } = posted();
  const { origin, pathname, search } = new URL(url);
  expect([origin, pathname]).toEqual(["https://deadair.example", "/report"]);
  expect((await server.get(pathname + search)).status).toBe(200);
  expect(await server.json(`/api/report${search}`)).toMatchObject({
    from,
    to,
    calls: 60,
    summary: { text: summary },
  });
  expect(text.replaceAll("`", "")).toContain(summary);
  expect(text).toContain(url);
}, 90_000);
