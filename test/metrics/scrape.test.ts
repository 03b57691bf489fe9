import { execFileSync } from "node:child_process";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { INPUT_KINDS } from "../../collector/sink.js";
import { METRICS } from "../../metrics/catalogue.js";
import { MAX_AGENTS, MAX_PROVIDERS, OVERFLOW } from "../../metrics/labels.js";
import { SeriesTree } from "../../metrics/series-tree.js";
import { Tally } from "../../metrics/tally.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";
import { describeNeeding } from "../support/needs.js";
import { programPath } from "../support/programs/index.js";
import { prometheus } from "../support/programs/needs.js";
import { sumOf } from "../support/server.js";
import { OPENMETRICS, posted, Shelf, startMetrics } from "./harness.js";

const call = (origin = {}, question = {}) =>
  confirmedCall(question, new CallScript(origin)).judge();

const finding = (rest = {}) => ({
  partition: 0,
  agent: "bank",
  synthetic: false,
  delivery: "no_first_audio",
  resolution: "confirmed",
  ttsProvider: "voice",
  acceptedUndelivered: true,
  count: 1,
  ...rest,
});

const seen = (kind: "turns" | "source", name: string, agent = "bank") => ({
  agent,
  kind,
  name,
  count: 1,
  lastSeenAtMs: EPOCH_MS,
  conversationId: "c1",
});

describe("a scrape", () => {
  it("exposes a known agent's bad outcomes at 0 before they happen", async () => {
    const { judge, value } = startMetrics();
    expect(await value("accepted_undelivered_total")).toBeUndefined();
    judge([call()]);
    expect(await value("accepted_undelivered_total", { agent: "bank" })).toBe(0);
    expect(await value("accepted_undelivered_open", { tts_provider: "voice" })).toBe(0);
    expect(await value("messages_retracted_total", { delivery: "partial" })).toBe(0);
    expect(await value("failures_total", { stage: "synthesis", provider: "voice" })).toBe(0);
    judge([call({ synthetic: true }, { synthesis: { provider: "second" } })]);
    const later = { synthetic: "true", tts_provider: "second" };
    expect(await value("accepted_undelivered_open", later)).toBe(0);
  });

  it("reads open findings from the last 24 h, and shows 0 once they are reviewed", async () => {
    const shelf = new Shelf();
    const { value } = startMetrics({}, shelf);
    shelf.openFindings = [
      finding({ count: 2, ttsProvider: null }),
      finding({ resolution: "declined", acceptedUndelivered: false }),
    ];
    expect(await value("accepted_undelivered_open")).toBe(2);
    expect(await value("confirmation_findings_open", { delivery: "no_first_audio" })).toBe(3);
    shelf.openFindings = [];
    expect(await value("accepted_undelivered_open", { tts_provider: "unknown" })).toBe(0);

    const read = vi.fn(async () => ({ partitions: [], openFindings: [], coverage: [] }));
    await startMetrics({ read }).text();
    expect(read).toHaveBeenCalledWith(EPOCH_MS - 86_400_000);
  });

  it("says when each source was last seen, and nothing of one that never was", async () => {
    const { shelf, value } = startMetrics();
    shelf.coverage = [seen("source", "hook"), seen("turns", "")];
    const name = "confirmation_source_last_seen_timestamp_seconds";
    expect(await value(name, { source: "hook" })).toBe(EPOCH_MS / 1000);
    expect(await value(name, { source: "logs" })).toBeUndefined();
  });

  it("carries trace ids as exemplars in OpenMetrics only", async () => {
    const { judge, metrics } = startMetrics();
    const traceId = "c".repeat(32);
    judge([call({ traceId }, { sent: 0 })]);
    const open = await metrics.scrape(OPENMETRICS);
    expect(open.contentType).toContain("openmetrics");
    expect(open.body).toContain(
      `deadair_accepted_undelivered_total{agent="bank",synthetic="false"} 1 # {trace_id="${traceId}"} 1 ${EPOCH_MS / 1000}`,
    );
    expect(open.body).toMatch(
      /deadair_answer_seconds_bucket\{le="1.5".*\} 1 # \{trace_id="c+"\} 1.2 /,
    );
    expect(open.body.endsWith("# EOF\n")).toBe(true);
    const plain = await metrics.scrape("*/*");
    expect(plain.contentType).toContain("text/plain");
    expect(plain.body).not.toContain(traceId);
  });

  it("has the process's CPU and memory, and no gauge that was never set", async () => {
    const { metrics, text, value } = startMetrics();
    expect(sumOf(await text(), "process_cpu_seconds_total")).toBeGreaterThanOrEqual(0);
    expect(sumOf(await text(), "process_resident_memory_bytes")).toBeGreaterThan(2 ** 20);
    expect(await value("calls_set_aside_total", { cause: "judge_error" })).toBe(0);
    expect(await value("set_aside_calls")).toBeUndefined();
    metrics.set(METRICS.setAsideCalls, {}, 2);
    expect(await value("set_aside_calls")).toBe(2);
    metrics.set(METRICS.setAsideCalls, {}, () => Promise.reject(new Error("down")));
    expect(await value("set_aside_calls")).toBeUndefined();
  });

  it("has a series for every kind of input that a source can count", () => {
    expect(METRICS.records.labels.kind.values).toEqual(INPUT_KINDS);
  });
});

describe("when the store does not answer", () => {
  it("serves the process's own numbers, says so, and makes up no zeros", async () => {
    const onError = vi.fn();
    const read = () => Promise.reject(new Error("down"));
    const { metrics, value } = startMetrics({ read, onError });
    metrics.add(METRICS.records, { kind: "spans", result: "accepted" }, 7);
    metrics.set(METRICS.journalLag, {}, () => 12);
    metrics.set(METRICS.outboxDepth, { channel: "webhook" }, read);
    expect(await value("store_readable")).toBe(0);
    expect(await value("records_total")).toBe(7);
    expect(await value("journal_lag_seconds")).toBe(12);
    expect(await value("outbox_depth")).toBeUndefined();
    expect(await value("accepted_undelivered_open")).toBeUndefined();
    expect(onError).toHaveBeenCalledWith(new Error("down"), expect.stringContaining("store"));
    expect(await startMetrics().value("store_readable")).toBe(1);
  });

  it("stops waiting before Prometheus would", async () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const readable = startMetrics({ read: () => new Promise(() => {}) }).value("store_readable");
    await vi.advanceTimersByTimeAsync(4000);
    expect(await readable).toBe(0);
  });
});

describe("in a cluster", () => {
  it("sums to the whole over nodes, before and after a partition moves", async () => {
    const shelf = new Shelf();
    const node = (...owned: number[]) => startMetrics({ partitioned: true }, shelf, owned);
    const [first, second] = [node(0), node(1)];
    first.judge([call()]);
    second.judge([call()]);
    second.judge([call()]);
    shelf.openFindings = [finding({ partition: 1 })];
    expect(await first.value("calls_total", { partition: "0" })).toBe(1);
    expect(await first.value("calls_total")).toBe(1);
    expect(await first.value("accepted_undelivered_open")).toBe(0);
    expect(await second.value("calls_total")).toBe(2);

    const survivor = node(0, 1);
    expect(await survivor.value("calls_total", { partition: "1" })).toBe(2);
    expect(await survivor.value("accepted_undelivered_open")).toBe(1);
  });

  it("stops exposing a partition that it has lost", async () => {
    const owned = [0, 1];
    const { judge, value } = startMetrics({ partitioned: true }, new Shelf(), owned);
    judge([call()], 1);
    expect(await value("calls_total", { partition: "1" })).toBe(1);
    owned.pop();
    expect(await value("calls_total", { partition: "1" })).toBeUndefined();
  });

  it("readies a partition for an agent that only other nodes have seen", async () => {
    const { shelf, value } = startMetrics({ partitioned: true }, new Shelf(), [3]);
    shelf.coverage = [seen("turns", "", "shop")];
    expect(await value("speech_failed_calls_total", { agent: "shop", partition: "3" })).toBe(0);
  });

  it("has no partition label when embedded", async () => {
    const { judge, text } = startMetrics();
    judge([call()]);
    expect(await text()).not.toContain("partition=");
  });
});

describe("stored keys", () => {
  it("keep the format that earlier releases wrote", () => {
    const { judge, shelf } = startMetrics();
    judge([call()]);
    const labels = '{"agent":"bank","synthetic":"false","vantage":"server","cache":"miss"}';
    expect(shelf.of(0)).toEqual(
      expect.arrayContaining([
        { series: '["deadair_calls_total",{"agent":"bank","synthetic":"false"}]', amount: 1 },
        { series: `["deadair_answer_seconds",${labels},1.5]`, amount: 2 },
        { series: `["deadair_answer_seconds",${labels},"sum_us"]`, amount: 2_400_000 },
      ]),
    );
  });

  it("are read from a release with other labels, buckets and metrics", async () => {
    const { shelf, value } = startMetrics();
    const store = (key: unknown, amount: number) => shelf.add(0, JSON.stringify(key), amount);
    const bank = { synthetic: "false", agent: "bank" };
    store(["deadair_calls_total", { ...bank, region: "eu" }], 2);
    store(["deadair_calls_total", { ...bank, region: "us" }], 3);
    store(["deadair_answer_seconds", { ...bank, vantage: "server" }, 1.25], 4);
    store(["deadair_future_total", bank], 9);
    shelf.add(0, "not a key", 9);
    expect(await value("calls_total")).toBe(5);
    expect(await value("answer_seconds_bucket", { le: "1" })).toBe(0);
    expect(await value("answer_seconds_bucket", { le: "1.5", cache: "unknown" })).toBe(4);
    expect(await value("future_total")).toBeUndefined();
  });
});

describe("names without end", () => {
  const template = call();
  function named(agent: string, provider: string) {
    const turn = template.turns[1];
    const messages = turn.messages.map((message) => ({ ...message, tts_provider: provider }));
    const calls = [{ ...template.calls[0], agent }];
    return { ...template, calls, confirmations: [], turns: [{ ...turn, messages }] };
  }

  function* uniqueCalls(first: number, count: number) {
    for (let n = first; n < first + count; n++) yield posted(named(`agent-${n}`, `voice-${n}`));
  }

  it("stop adding to what is kept in memory", () => {
    const tree = new SeriesTree();
    const sizes = [0, 1000].map((first) => {
      const tally = new Tally(tree);
      for (const change of uniqueCalls(first, 1000)) tally.add(change);
      return tree.size;
    });
    expect(sizes[1]).toBe(sizes[0]);
  });

  it("stop adding series, with totals intact, also across a restart", async () => {
    const shelf = new Shelf();
    const sizes = [];
    for (const run of [0, 1]) {
      const { commit, text } = startMetrics({}, shelf);
      commit(uniqueCalls(run * 50_000, 50_000));
      sizes.push([shelf.of(0).length, (await text()).split("\n").length]);
    }
    expect(sizes[1]).toEqual(sizes[0]);
    const { value } = startMetrics({}, shelf);
    expect(await value("messages_total")).toBe(100_000);
    expect(await value("calls_total", { agent: OVERFLOW })).toBe(100_000 - MAX_AGENTS);
    expect(await value("messages_total", { tts_provider: OVERFLOW })).toBe(
      100_000 - MAX_AGENTS - MAX_PROVIDERS,
    );
  });

  it("still page for an agent past the limit", async () => {
    const { judge, shelf, value } = startMetrics();
    for (let n = 0; n < MAX_AGENTS; n++) judge([named(`agent-${n}`, "voice")]);
    shelf.openFindings = [finding({ agent: "late" }), finding({ agent: "later" })];
    expect(await value("accepted_undelivered_open", { agent: OVERFLOW })).toBe(2);
  });
});

describeNeeding([prometheus], "promtool check metrics", () => {
  it("accepts a scrape, with names that need escaping", async () => {
    const { judge, text } = startMetrics();
    judge([call({ agent: 'a"b\\c\nd} 1' }, { sent: 0 })]);
    const input = await text();
    expect(input).toContain('agent="a\\"b\\\\c\\nd} 1"');
    expect(execFileSync(programPath("promtool"), ["check", "metrics"], { input }).toString()).toBe(
      "",
    );
  });
});
