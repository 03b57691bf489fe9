import { describe, expect, it } from "vitest";
import { CoverageTally, describeCoverage, sourcesIn } from "../../processor/coverage.js";
import { judge } from "../../processor/judge.js";
import { findingsOf, needsReview } from "../../processor/model/finding.js";
import { filterVerdicts, GAP_KINDS, type Verdicts } from "../../processor/model/verdict.js";
import { withWords } from "../../processor/model/words.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";

const callIn = (verdicts: Verdicts) => (verdict) =>
  verdicts.calls.find(({ trace_id }) => trace_id === verdict.trace_id);
const gaps = (call: CallScript) =>
  call.judge().gaps.map(({ kind, name, at_ms }) => [kind, name, at_ms - EPOCH_MS]);
const moments = (call: CallScript) =>
  call
    .judge()
    .moments.map((moment) => [moment.kind, moment.detail, moment.provider, moment.error_type]);

describe("gaps", () => {
  it("are none in a whole call", () => {
    expect(gaps(confirmedCall().root(14_000))).toEqual([]);
  });

  it("show lost turns, at the start too", () => {
    const call = new CallScript()
      .lostTurn()
      .turn(100, 200)
      .say(110, 190)
      .lostTurn()
      .turn(5000, 6000)
      .say(5100, 5900);
    expect(gaps(call.root(7000))).toEqual([
      ["missing_turn", null, 100],
      ["missing_turn", null, 5000],
    ]);
  });

  it("show a missing root, with the confirmation that it left pending", () => {
    expect(gaps(confirmedCall())).toEqual([["missing_root", null, 13_010]]);
    expect(gaps(confirmedCall().ask(11_990, { tool: "block_card" }))).toEqual([
      ["missing_root", null, 13_010],
      ["pending_without_root", "block_card", 13_010],
    ]);
  });

  it("show spans that have drifted", () => {
    const call = new CallScript().root(1000).suppressed(5);
    call.add({ ...call.piece("drift", 10), problem: "unknown_span", name: "hum" });
    expect(gaps(call)).toEqual([["unknown_span", "hum", 10]]);
    expect(moments(call)).toHaveLength(1);
  });
});

describe("moments", () => {
  it("list barge-ins, timeouts and failures", () => {
    const call = new CallScript()
      .bargeIn(10, { decision: "ignored" })
      .input(20)
      .input(30, { via: "silence" })
      .failure(40);
    expect(moments(call)).toEqual([
      ["barge_in", "ignored", null, null],
      ["silence_timeout", null, null, null],
      ["failure", "recognition", "ears", "ASRError"],
    ]);
  });

  it("say when input was suppressed while a question was pending", () => {
    const call = confirmedCall()
      .suppressed(5989)
      .suppressed(5990)
      .suppressed(11_499)
      .suppressed(11_500)
      .ask(11_990)
      .suppressed(20_000);
    expect(call.judge().moments.map(({ kind, detail }) => `${kind} ${detail}`)).toEqual(
      [null, "question_pending", "question_pending", null, "question_pending"].map(
        (detail) => `suppressed_input ${detail}`,
      ),
    );
  });

  it.each([
    [{ sent: 0 }, "synthesis", true],
    [{ transmission: { errorType: "TTSError" } }, "synthesis", true],
    [{ generated: 9000 }, "playback", false],
    [{ generated: 9000, sent: 0, transmission: { errorType: "Closed" } }, "playback", false],
  ])("blame %j on %s", (question, stage, speechFailed) => {
    const verdicts = confirmedCall(question).judge();
    expect(verdicts.moments).toMatchObject([
      { kind: "failure", detail: stage, provider: "voice", at_ms: EPOCH_MS + 6000 },
    ]);
    expect(verdicts.calls[0]?.speech_failed).toBe(speechFailed);
  });

  it("make a failed connection a speech failure, in a call with no turns", () => {
    const failed = (stage) =>
      new CallScript().bargeIn(5).failure(10, { stage }).judge().calls[0]?.speech_failed;
    expect(["recognition", "synthesis", "channel"].map(failed)).toEqual([true, true, false]);
  });
});

describe("findings", () => {
  it("list a faulty message, and a question once, as its confirmation", () => {
    const call = confirmedCall({ sent: 0 })
      .say(5100, 5500, { generated: 9000, sent: 0 })
      .reply(11_600, { source: "logs", confirmed: false });
    const verdicts = call.judge();
    const where = {
      conversation_id: "c1",
      trace_id: call.origin.traceId,
      call_id: "channel-1",
      agent: "bank",
      synthetic: false,
      turn: 2,
      tts_provider: "voice",
    };
    expect(findingsOf(verdicts, callIn(verdicts)).map(withWords)).toEqual([
      {
        ...where,
        id: `${where.trace_id}-${verdicts.confirmations[0]?.id}`,
        at_ms: EPOCH_MS + 5990,
        role: "confirmation",
        delivery: "no_first_audio",
        reason: expect.stringMatching(/came first\. The sources disagree/),
        accepted_undelivered: true,
        tool: "file_dispute",
        resolution: "confirmed",
        tool_outcome: "unknown",
      },
      {
        ...where,
        id: `${where.trace_id}-${verdicts.turns[1]?.messages[0]?.id}`,
        at_ms: EPOCH_MS + 5100,
        role: "answer",
        delivery: "zero_playback",
        reason: expect.stringMatching(/9000 bytes/),
        accepted_undelivered: false,
        tool: null,
        resolution: null,
        tool_outcome: null,
      },
    ]);
    expect(findingsOf(verdicts, () => undefined)[0]).toMatchObject({
      agent: "unknown",
      call_id: null,
      synthetic: false,
    });
    expect(findingsOf(confirmedCall().judge(), () => undefined)).toEqual([]);
  });

  it.each([
    ["sent", "confirmed", [], false],
    ["sent", "confirmed", ["x"], true],
    ["partial", "none", [], true],
    ["unverified", "declined", [], true],
    ["interrupted", "confirmed", [], true],
    ["interrupted", "declined", [], false],
    ["caller_left", "none", [], false],
  ])("need review for %s, %s, conflicts %j: %s", (delivery, resolution, conflicts, expected) => {
    expect(needsReview({ delivery, resolution, conflicts } as any)).toBe(expected);
  });
});

describe("coverage", () => {
  const blind = new CallScript({ conversationId: "c2", agent: "airline" }).greeting().root(2000);
  const lossy = confirmedCall()
    .input(20_000)
    .lostTurn()
    .say(21_000, 22_000)
    .say(23_000, 24_000)
    .root(30_000);
  const stray = new CallScript({ conversationId: "c3" }).ask(50, { source: "events" });
  const verdicts = judge([blind, lossy, stray].flatMap(({ evidence }) => evidence));

  it("reports each agent's sources and problems", () => {
    const tally = new CoverageTally();
    tally.addVerdicts(verdicts, callIn(verdicts));
    tally.addSources(lossy.evidence.toReversed(), "bank", 0);
    tally.addSources(new CallScript().ask(null, { source: "logs" }).evidence, "bank", 77);
    expect(describeCoverage(tally.counts)).toMatchObject([
      {
        agent: "airline",
        turns: 1,
        problems: [{ kind: "no_source", name: null, count: 1, conversation_id: "c2" }],
      },
      {
        agent: "bank",
        turns: 3,
        last_turn_at_ms: EPOCH_MS + 11_020,
        sources: { hook: EPOCH_MS + 11_500, events: null, logs: 77, wording: null },
        problems: [
          { kind: "orphaned_speech", name: null, count: 2, last_seen_at_ms: EPOCH_MS + 23_000 },
        ],
      },
      {
        agent: "unknown",
        turns: 0,
        last_turn_at_ms: null,
        problems: [{ kind: "unbound", name: "events" }],
      },
    ]);
  });

  it("forgets what a revision takes back, and counts a turn once for two vantages", () => {
    const tally = new CoverageTally();
    const caller = verdicts.turns.map((turn) => ({ ...turn, vantage: "caller" as const }));
    tally.addVerdicts({ ...verdicts, turns: [...verdicts.turns, ...caller] }, callIn(verdicts));
    tally.addVerdicts(
      filterVerdicts(verdicts, (_verdict, section) => section === "gaps"),
      callIn(verdicts),
      -1,
    );
    const bank = describeCoverage(tally.counts)[1];
    expect([bank?.turns, bank?.problems.map(({ kind }) => kind)]).toEqual([3, ["no_source"]]);
  });

  it("takes a heartbeat for a source, and names the span that drifted", () => {
    const call = new CallScript().root(1000);
    call
      .add({ ...call.piece("heartbeat", 5), source: "hook" })
      .add({ ...call.piece("drift", 9), problem: "unknown_span", name: "hum" });
    const tally = new CoverageTally();
    tally.addSources(sourcesIn(call.evidence, { confirmTools: [] }), "bank", 0);
    tally.addVerdicts(call.judge(), callIn(call.judge()));
    expect(tally.counts.map(({ name }) => name)).toEqual(["hook", "hum"]);
  });

  it("adds stored counts, keeping the latest conversation", () => {
    const tally = new CoverageTally();
    const count = { agent: "a", kind: "unknown_span", name: "hum", count: 2 } as const;
    for (const [lastSeenAtMs, conversationId] of [
      [5, "x"],
      [5, "y"],
      [4, "z"],
    ] as const)
      tally.add({ ...count, lastSeenAtMs, conversationId });
    expect(tally.counts).toEqual([{ ...count, count: 6, lastSeenAtMs: 5, conversationId: "y" }]);
  });

  it("says what every problem means and what to do about it", () => {
    const counts = [...GAP_KINDS, "unbound", "turns"].map((kind) => ({
      agent: "a",
      kind,
      name: "",
      count: 1,
      lastSeenAtMs: 1,
      conversationId: "c",
    }));
    const problems = describeCoverage(counts as any)[0]?.problems ?? [];
    expect(problems).toHaveLength(GAP_KINDS.length + 2);
    for (const { meaning, advice } of problems)
      expect(`${meaning}|${advice}`).toMatch(/^[A-Z].+\.\|[A-Z].+\.$/);
  });
});
