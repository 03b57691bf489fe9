import { describe, expect, it } from "vitest";
import { encodeReport } from "../../caller/meter/index.js";
import { readParsedTraces } from "../../collector/otlp/traces.js";
import { judge } from "../../processor/judge.js";
import { toOtlpJson } from "../../simulator/simulate.js";
import { DemoTraffic, type Traffic } from "../../simulator/traffic.js";

const START_MS = Date.UTC(2026, 0, 20, 9);

function judgeTraffic({ spans, reports }: Traffic) {
  const requests = [toOtlpJson(spans), ...reports.map(({ report }) => encodeReport(report))];
  const batches = requests.map((request) => readParsedTraces(request, { questions: [] }));
  expect(batches.filter((batch) => batch.malformed > 0)).toEqual([]);
  return judge(batches.flatMap((batch) => batch.evidence));
}

describe("the demo's traffic", () => {
  it("opens with a yes to a silent question, so that a finding is one grace away", () => {
    const { confirmations } = judgeTraffic(new DemoTraffic(START_MS).due(START_MS));
    expect(confirmations).toContainEqual(
      expect.objectContaining({ delivery: "no_first_audio", accepted_undelivered: true }),
    );
  });

  it("gives each live span once, when it has ended", () => {
    const [stepped, jumped] = [new DemoTraffic(START_MS), new DemoTraffic(START_MS)];
    const ids = [0, 1000, 30_000, 31_000].flatMap((elapsedMs) => {
      const { spans } = stepped.due(START_MS + elapsedMs);
      expect(spans.filter(({ endMs }) => endMs > START_MS + elapsedMs)).toEqual([]);
      return spans.map(({ spanId }) => spanId);
    });
    const atOnce = [...jumped.due(START_MS).spans, ...jumped.due(START_MS + 31_000).spans];
    expect(ids.sort()).toEqual(atOnce.map(({ spanId }) => spanId).sort());
  });

  it("does not make up for a night's sleep", () => {
    const traffic = new DemoTraffic(START_MS);
    const first = traffic.due(START_MS).spans.length;
    expect(traffic.due(START_MS + 8 * 3600e3).spans.length).toBeLessThan(3 * first);
  });

  it("has a tool that says an unmarked 'one moment', and answers much later", () => {
    const traffic = new DemoTraffic(START_MS).history(1);
    const turns = judgeTraffic({ ...traffic, reports: [] }).turns.filter(
      ({ tools, outcome }) => tools[0]?.name === "fetch_statement" && outcome === "answered",
    );
    expect(turns.length).toBeGreaterThan(0);
    for (const { id, messages, first_audio_ms, answer_ms, answer_stages_ms } of turns) {
      expect(traffic.spans.find(({ spanId }) => spanId === id)?.events).toEqual([]);
      expect(messages[0]?.role).toBe("filler");
      expect(Number(answer_ms) - Number(first_audio_ms)).toBeGreaterThan(3000);
      expect(answer_stages_ms?.tools).toBeGreaterThan(3000);
    }
  });

  it("has one tool that became slow four days ago", () => {
    const traffic = new DemoTraffic(START_MS);
    const meanMs = (daysAgo: number) => {
      const runs = judgeTraffic(traffic.history(daysAgo))
        .turns.flatMap(({ tools }) => tools)
        .filter(({ name }) => name === "search_transactions");
      return runs.reduce((sum, { ms }) => sum + ms, 0) / runs.length;
    };
    expect(meanMs(3)).toBeGreaterThan(2 * meanMs(5));
  });

  it("has callers' reports that join their calls, and agree with the spans", () => {
    const traffic = new DemoTraffic(START_MS);
    const days = [1, 2, 3, 4].map((daysAgo) => traffic.history(daysAgo));
    const spans = days.flatMap((day) => day.spans);
    const joined = judgeTraffic({ spans, reports: days.flatMap((day) => day.reports) });
    const deliveries = (verdicts: typeof joined) =>
      verdicts.turns.flatMap((turn) => turn.messages).map((message) => message.delivery);

    expect(joined.unbound_events).toEqual([]);
    expect(deliveries(joined)).toContain("played");
    expect(deliveries(joined).map((each) => (each === "played" ? "sent" : each))).toEqual(
      deliveries(judgeTraffic({ spans, reports: [] })),
    );
    expect(joined.turns.some((turn) => turn.playback?.underruns)).toBe(true);
  });
});
