import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readParsedTraces } from "../../collector/otlp/traces.js";
import { ALL_METRICS } from "../../metrics/catalogue.js";
import { parseSeriesKey } from "../../metrics/series-key.js";
import { judge } from "../../processor/judge.js";
import type { TurnVerdict, Verdicts } from "../../processor/model/verdict.js";
import { simulateCalls, toOtlpJson } from "../../simulator/simulate.js";
import { CallScript, confirmedCall } from "../support/call.js";
import { type Shelf, startMetrics } from "./harness.js";

const healthy = (call = new CallScript({ traceId: "b".repeat(32) })) =>
  confirmedCall({}, call).judge();
const silent = () =>
  confirmedCall({ sent: 0 }, new CallScript({ traceId: "b".repeat(32) })).judge();

/** A call of one turn, with the given parts of its verdict replaced. */
function oneTurn(...changes: Partial<TurnVerdict>[]): Verdicts {
  const verdicts = healthy();
  const turns = changes.map((change) => ({ ...verdicts.turns[1], ...change }));
  return { ...verdicts, confirmations: [], turns };
}

function counted(...revisions: Verdicts[]) {
  const process = startMetrics();
  process.judge(revisions);
  return process.value;
}

describe("a first judgement", () => {
  it("counts a silent confirmation that was accepted", async () => {
    const value = counted(silent());
    expect(await value("confirmations_total", { agent: "bank", delivery: "no_first_audio" })).toBe(
      1,
    );
    expect(await value("accepted_undelivered_total", { synthetic: "false" })).toBe(1);
    expect(await value("messages_total", { role: "confirmation", tts_provider: "voice" })).toBe(1);
    expect(await value("turns_total", { trigger: "speech", outcome: "unanswered" })).toBe(1);
    expect(await value("turns_total")).toBe(3);
    expect(await value("calls_total")).toBe(1);
    expect(await value("answer_seconds_count")).toBe(1);
  });

  it("times both waits, the filler's gap and the stages, keeping cache hits apart", async () => {
    const turn = { first_audio_ms: 500, answer_ms: 4600, processing_ms: 300, first_byte_ms: 150 };
    const value = counted(oneTurn({ ...turn, cache: "hit" }));
    expect(await value("first_audio_seconds_bucket", { le: "0.25" })).toBe(0);
    expect(await value("first_audio_seconds_bucket", { le: "0.5", cache: "hit" })).toBe(1);
    expect(await value("answer_seconds_sum", { vantage: "server" })).toBe(4.6);
    expect(await value("filler_gap_seconds_sum")).toBe(4.1);
    expect(await value("first_audio_stage_seconds_sum", { stage: "rest" })).toBe(0.05);
    expect(await value("turn_duration_seconds_sum")).toBe(1.99);
  });

  it("puts a wait past the last bound in the infinite bucket", async () => {
    const value = counted(oneTurn({ answer_ms: 60_001 }));
    expect(await value("answer_seconds_bucket", { le: "60" })).toBe(0);
    expect(await value("answer_seconds_bucket", { le: "+Inf" })).toBe(1);
  });

  it("counts a turn once when the caller's side reports it too", async () => {
    const playback = { complete: true, played_ms: 900, underruns: 2, overlaps: 1 } as any;
    const value = counted(oneTurn({}, { id: "caller", vantage: "caller", messages: [], playback }));
    expect(await value("turns_total")).toBe(1);
    expect(await value("turn_duration_seconds_count")).toBe(1);
    expect(await value("answer_seconds_count", { vantage: "caller" })).toBe(1);
    expect(await value("playback_turns_total", { playback: "underrun" })).toBe(1);
    expect(await value("playback_underruns_total")).toBe(2);
    expect(await value("playback_overlaps_total")).toBe(1);
  });

  it("counts barge-ins, suppressed input, timeouts, failures and gaps", async () => {
    const call = confirmedCall()
      .bargeIn(300, { decision: "ignored" })
      .suppressed(8000)
      .failure(9000);
    call.lostTurn().input(20_000, { via: "silence" }).turn(20_010, 21_000).say(20_100, 20_900);
    const value = counted(call.judge());
    expect(await value("barge_ins_total", { decision: "ignored" })).toBe(1);
    expect(await value("suppressed_inputs_total", { question_pending: "true" })).toBe(1);
    expect(await value("silence_timeouts_total")).toBe(1);
    expect(await value("failures_total", { stage: "recognition", provider: "ears" })).toBe(1);
    expect(await value("speech_failed_calls_total")).toBe(1);
    expect(await value("coverage_gaps_total", { kind: "missing_turn" })).toBe(1);
  });

  it("counts evidence that fits no call under an unknown agent", async () => {
    const value = counted(new CallScript().ask(100, { source: "events" }).judge());
    expect(await value("unbound_events_total", { agent: "unknown", source: "events" })).toBe(1);
  });

  it("counts what each source binds, and its questions and replies that fit nothing", async () => {
    expect(
      await counted(healthy())("source_reports_total", { source: "hook", result: "bound" }),
    ).toBe(1);
    const logs = { source: "logs" } as const;
    const lost = new CallScript().ask(100, logs).logMissingAudio(900).reply(5000, logs);
    const value = counted(lost.judge());
    expect(await value("source_reports_total", { ...logs, result: "unbound" })).toBe(2);
    expect(await value("source_reports_total", { result: "bound" })).toBe(0);
  });

  it.each([
    ["confirmed", 1],
    ["declined", 0],
  ] as const)(
    "counts an unbound reply that is %s as %i yes, until it is bound",
    async (resolution, yeses) => {
      const verdicts = new CallScript().reply(100, { source: "logs" }).judge();
      const unbound_events = verdicts.unbound_events.map((event) => ({ ...event, resolution }));
      const value = counted({ ...verdicts, unbound_events }, { ...verdicts, unbound_events: [] });
      expect(await value("unbound_yeses_total", { source: "logs" })).toBe(yeses);
      expect(await value("unbound_yeses_retracted_total", { source: "logs" })).toBe(yeses);
    },
  );

  it("exposes the unbound yeses at 0 before any call, so that the first is an increase", async () => {
    const text = await startMetrics().text();
    for (const name of ["deadair_unbound_yeses_total", "deadair_unbound_yeses_retracted_total"])
      expect(text).toContain(`${name}{agent="unknown",synthetic="false",source="logs"} 0`);
  });
});

describe("the objective's count", () => {
  const none = { first_audio_ms: null, answer_ms: null };
  it.each<[string, Partial<TurnVerdict>, number, number]>([
    ["an answer at the threshold meets it", { answer_ms: 8000 }, 1, 0],
    ["a later answer misses it", { answer_ms: 8000.1 }, 0, 1],
    ["a filler with no answer misses it", { outcome: "unanswered", answer_ms: null }, 0, 1],
    [
      "giving up after it is a miss",
      { ...none, outcome: "abandoned", abandoned_after_ms: 8001 },
      0,
      1,
    ],
    [
      "giving up within it is neither",
      { ...none, outcome: "abandoned", abandoned_after_ms: 8000 },
      0,
      0,
    ],
    ["an unverified turn is neither", { ...none, outcome: "unverified" }, 0, 0],
    ["an invalid wait is neither", { ...none, invalid_waits: 2 }, 0, 0],
    ["a greeting is neither", { ...none, outcome: "untimed" }, 0, 0],
  ])("%s", async (_title, turn, met, missed) => {
    const value = counted(oneTurn(turn));
    const labels = { wait: "answer", threshold: "8" };
    expect(await value("objective_turns_total", { ...labels, result: "met" })).toBe(met);
    expect(await value("objective_turns_total", { ...labels, result: "missed" })).toBe(missed);
  });
});

describe("a revision", () => {
  it("recounts only the series whose labels changed", async () => {
    const value = counted(silent(), healthy());
    expect(await value("confirmations_total")).toBe(2);
    expect(await value("confirmations_retracted_total", { delivery: "no_first_audio" })).toBe(1);
    expect(await value("messages_total")).toBe(4);
    expect(await value("messages_retracted_total")).toBe(1);
    expect(await value("turns_retracted_total", { outcome: "unanswered" })).toBe(1);
    expect(await value("answer_seconds_count")).toBe(2);
  });

  it("keeps a turn's first wait, and moves only the thresholds that it crossed", async () => {
    const value = counted(oneTurn({ answer_ms: 1200 }), oneTurn({ answer_ms: 1700 }));
    expect(await value("answer_seconds_sum")).toBe(1.2);
    expect(await value("objective_turns_retracted_total")).toBe(1);
    expect(
      await value("objective_turns_retracted_total", { threshold: "1.5", result: "met" }),
    ).toBe(1);
    expect(await value("turns_total")).toBe(1);
  });

  it("counts an acceptance, a call and its failure once, however often they come and go", async () => {
    const failed = (verdicts: Verdicts) => ({
      ...verdicts,
      calls: verdicts.calls.map((call) => ({ ...call, speech_failed: true })),
    });
    const value = counted(failed(silent()), healthy(), failed(silent()));
    expect(await value("accepted_undelivered_total")).toBe(1);
    expect(await value("calls_total")).toBe(1);
    expect(await value("speech_failed_calls_total")).toBe(1);
  });

  it("takes a call that turns out to be synthetic out of the real counts", async () => {
    const synthetic = healthy(new CallScript({ traceId: "b".repeat(32), synthetic: true }));
    const value = counted(healthy(), synthetic);
    expect(await value("turns_retracted_total", { synthetic: "false" })).toBe(3);
    expect(await value("turns_total", { synthetic: "true" })).toBe(3);
    expect(await value("turns_retracted_total", { synthetic: "true" })).toBe(0);
  });

  /** Each revisable series less its retractions, where that is not zero. */
  function net(shelf: Shelf) {
    const nets: Record<string, number> = {};
    for (const { series, amount } of shelf.of(0)) {
      expect(amount).toBeGreaterThan(0);
      const { metric, labels } = parseSeriesKey(series) ?? expect.unreachable();
      const counter = ALL_METRICS.find(({ retracted }) => retracted === metric) ?? metric;
      if (!counter.retracted) continue;
      const key = counter.name + JSON.stringify(labels);
      nets[key] = (nets[key] ?? 0) + (counter === metric ? amount : -amount);
    }
    return Object.fromEntries(Object.entries(nets).filter(([, amount]) => amount !== 0));
  }

  it("leaves the same net counts as one judgement, whatever order the evidence came in", () => {
    const calls = [...simulateCalls(8, { seed: 5, startMs: 1e12, faultShare: 0.3 })].map(
      ({ spans }) => readParsedTraces(toOtlpJson(spans)).evidence,
    );
    const shuffled = fc
      .constantFrom(...calls)
      .chain((evidence) => fc.shuffledSubarray([...evidence], { minLength: evidence.length }));
    fc.assert(
      fc.property(shuffled, (evidence) => {
        const [whole, stepwise] = [startMetrics(), startMetrics()];
        whole.judge([judge(evidence)]);
        stepwise.judge(evidence.map((_piece, last) => judge(evidence.slice(0, last + 1))));
        expect(net(whole.shelf)).not.toEqual({});
        expect(net(stepwise.shelf)).toEqual(net(whole.shelf));
      }),
      { seed: 1, numRuns: 12 },
    );
  });
});
