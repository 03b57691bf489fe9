import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { judge } from "../../../processor/judge.js";
import { keyOf } from "../../../processor/model/revision.js";
import { filterVerdicts, SECTIONS, type Verdicts } from "../../../processor/model/verdict.js";
import { MAX_EVIDENCE_PER_CALL } from "../../../processor/publish/open-call.js";
import { CallScript, confirmedCall, EPOCH_MS, withTurns } from "../../support/call.js";
import { arrivingCalls, exportedAtMs, meteredCall, roughCall } from "../../support/random-call.js";
import { Kept } from "./kept.js";

const until = (call: CallScript, at: number) =>
  call.evidence.filter((piece) => exportedAtMs(piece) <= EPOCH_MS + at);
const after = (call: CallScript, at: number) =>
  call.evidence.filter((piece) => exportedAtMs(piece) > EPOCH_MS + at);
const numbers = ({ turns }: Verdicts) => turns.map(({ turn }) => turn);

describe("publishing", () => {
  it("publishes each turn when its own grace ends, using all the evidence there is", () => {
    const call = confirmedCall({ sent: 0 });
    const kept = new Kept()
      .add(until(call, 2000), 1)
      .add(
        after(call, 2000).filter((piece) => until(call, 8000).includes(piece)),
        2,
      )
      .add(after(call, 8000), 3);
    kept.judge(1);
    expect([
      numbers(kept.verdicts),
      kept.verdicts.confirmations,
      kept.conversation.nextPosition < Infinity,
    ]).toEqual([[1], [], true]);
    kept.judge(2);
    // The question's yes is still within its own grace.
    expect([numbers(kept.verdicts), kept.verdicts.confirmations]).toEqual([[1, 2], []]);
    expect(kept.judge(2)).toBeUndefined();
    expect(kept.conversation.nextPosition).toBe(3);
    kept.judge(3);
    expect([
      numbers(kept.verdicts),
      kept.conversation.nextPosition < Infinity,
      kept.conversation.isOpen,
    ]).toEqual([[1, 2, 3], false, true]);
    expect(kept.verdicts.confirmations).toMatchObject([{ accepted_undelivered: true }]);
  });

  it("publishes a call and its failures without waiting for a turn", () => {
    const kept = new Kept().add(new CallScript().failure(10).evidence, 1);
    kept.judge(1);
    expect(kept.verdicts).toMatchObject({
      calls: [{ speech_failed: true }],
      moments: [{ kind: "failure" }],
      gaps: [],
    });
  });

  it("closes when the root's grace ends", () => {
    const kept = new Kept().add(confirmedCall().evidence, 1);
    const root = new CallScript(
      kept.judge(1)?.added.calls.map(({ trace_id }) => ({ traceId: trace_id }))[0],
    ).root(14_000);
    kept.add(root.evidence, 2).judge(1);
    expect(kept.conversation.isOpen).toBe(true);
    kept.judge(2);
    expect(kept.conversation.isOpen).toBe(false);
  });

  it("holds the children of a turn that has not come, and lets them expire as orphans", () => {
    const call = new CallScript().greeting().input(5000).lostTurn().ask(5990).say(6000, 7000);
    const kept = new Kept().add(call.evidence, 1);
    kept.judge(1);
    expect([kept.verdicts.gaps, kept.verdicts.confirmations]).toEqual([[], []]);
    kept.restart().judge(1, true);
    expect(kept.verdicts).toEqual(call.judge());
    expect(kept.verdicts.gaps.map(({ kind }) => kind)).toContain("orphaned_speech");
    expect(kept.conversation.isOpen).toBe(false);
  });

  it("gives up on a lost turn once a later one has settled", () => {
    const call = new CallScript()
      .greeting()
      .input(5000)
      .lostTurn()
      .ask(5990)
      .input(9000)
      .turn(9020, 10_000)
      .say(9100, 9900);
    const kept = new Kept().add(call.evidence, 1);
    kept.judge(1);
    expect(kept.verdicts.confirmations).toMatchObject([{ delivery: "unverified" }]);
  });

  it("holds a line with no time until the call has ended", () => {
    const call = confirmedCall().logMissingAudio(null);
    const kept = new Kept().add(call.evidence, 1);
    kept.judge(1);
    expect(kept.verdicts.unbound_events).toEqual([]);
    kept.add(call.root(14_000).evidence, 2).judge(2);
    expect(kept.verdicts.unbound_events).toHaveLength(1);
  });

  it("does not let one call's waiting turn hold back another's", () => {
    const kept = new Kept()
      .add(new CallScript().greeting().evidence, 1)
      .add(new CallScript({}, EPOCH_MS + 9000).greeting().evidence, 2);
    kept.judge(1);
    expect(numbers(kept.verdicts)).toEqual([1]);
  });

  it("starts a stored turn's grace afresh when the journal replays it, but not for a mere duplicate", () => {
    const { evidence } = new CallScript().greeting();
    const kept = new Kept().add(evidence, 2).add(evidence, 3);
    kept.judge(1);
    const replayed = new Kept();
    replayed.steps.push(...kept.steps);
    for (const [traceId, outline] of kept.outlines) replayed.outlines.set(traceId, outline);
    replayed.restart().add(evidence, 2).judge(1);
    expect(numbers(replayed.verdicts)).toEqual([]);
    expect(kept.judge(2)?.added.turns).toHaveLength(1);
    expect(kept.steps.flatMap((revision) => revision.evidence)).toHaveLength(evidence.length);
  });

  it("drops evidence past a call's limit, and not another call's", () => {
    const call = new CallScript();
    const flood = Array.from({ length: MAX_EVIDENCE_PER_CALL + 1 }, (_, at) =>
      call.piece("drift", at),
    );
    const kept = new Kept().add([...flood, ...new CallScript().greeting().evidence] as any, 1);
    kept.judge(1);
    expect([kept.dropped, numbers(kept.verdicts)]).toEqual([1, [1]]);
  });
});

describe("revising", () => {
  it("replaces only what changed, and remembers earlier versions across a restore", () => {
    const call = confirmedCall({ sent: 0 });
    const kept = new Kept().add(until(call, 8000), 1);
    kept.judge(1);
    const publication = kept.add(after(call, 8000), 2).judge(2);
    expect(publication).toMatchObject({
      added: { calls: [], turns: [{ turn: 3 }], confirmations: [{ resolution: "confirmed" }] },
      removed: { calls: [], turns: [], confirmations: [{ resolution: "none" }] },
      withdrawn: [],
    });

    const late = kept.restart().add(call.bargeIn(6500).evidence, 3).judge(3);
    const [confirmation] = late?.added.confirmations ?? [];
    const [failure] = late?.removed.moments ?? [];
    expect(
      late?.earlier("confirmations", confirmation).map(({ resolution }) => resolution),
    ).toEqual(["none", "confirmed"]);
    expect(late?.earlier("turns", kept.verdicts.turns[0])).toEqual([]);
    expect(late?.withdrawn).toEqual([keyOf("moments", failure)]);
    expect(late?.callOf(confirmation)?.agent).toBe("bank");
  });

  it.each([{ agent: "renamed" }, { synthetic: true }])(
    "tells a whole call again when it becomes %j",
    (change) => {
      const call = confirmedCall();
      const kept = new Kept().add(call.evidence, 1);
      kept.judge(1);
      const publication = kept
        .add(new CallScript({ ...call.origin, ...change }).root(14_000).evidence, 2)
        .judge(2);
      expect([publication?.added.turns.length, publication?.removed.turns.length]).toEqual([3, 3]);
    },
  );
});

it("takes back a speech failure that later evidence excuses, while the call is open", () => {
  const call = withTurns(confirmedCall({ sent: 0 }), 20_000, 30);
  const kept = new Kept().add(call.evidence, 1);
  kept.judge(1);
  expect(kept.verdicts.calls[0].speech_failed).toBe(true);
  kept.add(call.bargeIn(6500).evidence.slice(-1), 2).judge(2);
  expect([kept.verdicts.calls[0].speech_failed, kept.conversation.isOpen]).toEqual([false, true]);
});

it("has told only what audit would, after every step, whatever leaves memory", () => {
  const steps = fc.array(
    fc.record({
      size: fc.integer({ min: 1, max: 14 }),
      next: fc.constantFrom("stay", "stay", "stay", "leave memory", "restart"),
    }),
    { minLength: 5, maxLength: 11 },
  );
  const property = fc.property(arrivingCalls, steps, (evidence, plan) => {
    const kept = new Kept();
    for (let end = 0, position = 0; end < evidence.length; position++) {
      const { size, next } = plan[position % plan.length];
      kept.add(evidence.slice(end, end + size), position).judge(position);
      end += size;
      const told = kept.verdicts;
      const keys = new Set(
        SECTIONS.flatMap((section) => told[section].map((one) => keyOf(section, one))),
      );
      const expected = filterVerdicts(
        judge(evidence.slice(0, end)),
        (verdict, section) =>
          ["calls", "turns", "moments"].includes(section) || keys.has(keyOf(section, verdict)),
      );
      if (JSON.stringify(told) !== JSON.stringify(expected)) expect(told).toEqual(expected);
      if (next === "leave memory") kept.leaveMemory();
      if (next === "restart") kept.restart();
    }
    kept.judge(Infinity, true);
    expect(kept.verdicts).toEqual(judge(evidence));
    expect(kept.conversation.isOpen).toBe(false);
  });
  fc.assert(property, {
    seed: 20261225,
    numRuns: Number(process.env.RUNS ?? 40),
    endOnFailure: true,
  });
});

describe("a long call", () => {
  const unanswered = () =>
    new CallScript().greeting().input(5000).turn(5020, 7010).ask(5990).say(6000, 7000, { sent: 0 });

  /** Hands it over one piece at a time. */
  function play(timed: { piece: any; atMs: number }[]) {
    const kept = new Kept();
    const sizes = timed
      .toSorted((left, right) => left.atMs - right.atMs)
      .map(({ piece }, position) => {
        kept.add([piece], position).judge(position - 5);
        return kept.conversation.size;
      });
    kept.judge(Infinity);
    return { kept, mostInMemory: Math.max(...sizes.slice(sizes.length / 2)) };
  }
  const played = (call: CallScript) =>
    play(
      withTurns(call, 20_000, 100).evidence.map((piece) => ({ piece, atMs: exportedAtMs(piece) })),
    );

  it.each([
    ["answered", confirmedCall],
    ["never answered", unanswered],
  ])("keeps only its last turns, and reads nothing back, with a question %s", (_name, start) => {
    const call = start();
    const { kept, mostInMemory } = played(call);
    expect(kept.reads).toEqual([]);
    expect(mostInMemory).toBeLessThan(32);
    expect(kept.verdicts.turns).toEqual(call.judge().turns);
  });

  it("keeps only its last turns when its caller's side reports", () => {
    const { timed } = meteredCall(5, 200);
    const { kept, mostInMemory } = play(timed);
    expect(kept.verdicts).toEqual(judge(timed.map(({ piece }) => piece)));
    expect(
      kept.verdicts.turns.filter(({ vantage }) => vantage === "caller").length,
    ).toBeGreaterThan(190);
    expect(mostInMemory).toBeLessThan(120);
    expect(kept.reads.length).toBeLessThan(10);
  });

  it.each<[string, (call: CallScript) => unknown, number]>([
    ["a barge-in on an early turn", (call) => call.bargeIn(221_500), 3],
    ["a duplicate of an early turn", (call) => call.add(call.evidence[4]), 1],
    ["its root", (call) => call.root(1_020_000), 0],
  ])("reads back only the blocks near %s", (_name, addTo, blocks) => {
    const call = confirmedCall();
    const { kept } = played(call);
    addTo(call);
    kept.add(call.evidence.slice(-1), 1000).judge(1000, true);
    expect(kept.verdicts).toEqual(call.judge());
    expect(kept.reads.length).toBeLessThanOrEqual(blocks);
    for (const { pieces } of kept.reads) expect(pieces).toBeLessThan(45);
    expect(kept.summaryReads).toBe(1);
  });

  it("is not read back for its summary while judging is behind", () => {
    const call = confirmedCall();
    const { kept } = played(call);
    kept.isBehind = true;
    kept.add(call.root(1_020_000).evidence.slice(-1), 1000).judge(1000, true);
    expect([kept.verdicts, kept.summaryReads]).toEqual([call.judge(), 0]);
  });

  it("is joined up again by a line with no time", () => {
    const call = confirmedCall({ sent: 0 });
    const { kept } = played(call);
    kept.add(call.logMissingAudio(null).evidence.slice(-1), 1000).judge(1000, true);
    expect(kept.verdicts).toEqual(call.judge());
    expect(kept.verdicts.confirmations[0].reason).toMatch(/also logged/);
  });
});

describe("a returning caller", () => {
  const DAY_MS = 86_400_000;
  const withEvents = (startMs: number) =>
    new CallScript({}, startMs)
      .greeting()
      .input(5000)
      .turn(5020, 7010)
      .ask(5990, { source: "events" })
      .say(6000, 7000, { sent: 0 })
      .root(9000);

  it.each([
    ["20 days", 20 * DAY_MS],
    ["3 s", 12_000],
  ])("has no call of %s ago read or judged again", (_name, spacingMs) => {
    const kept = new Kept();
    for (let call = 0; call < 10; call++) {
      kept
        .restart()
        .add(withEvents(EPOCH_MS + call * spacingMs).evidence, call)
        .judge(call);
    }
    expect([kept.reads, kept.steps.length, kept.verdicts.confirmations.length]).toEqual([
      [],
      10,
      10,
    ]);
  });

  it("has late evidence go to the call of its time, and read no other", () => {
    const calls = [0, 1, 2, 3, 4, 5, 6, 7].map((day) => withEvents(EPOCH_MS + day * DAY_MS));
    const kept = new Kept().add(
      calls.flatMap(({ evidence }) => evidence),
      1,
    );
    kept.judge(1);
    kept
      .restart()
      .add(calls[1].reply(8000, { source: "events" }).evidence.slice(-1), 2)
      .judge(2);
    expect(kept.reads.map(({ traceId }) => traceId)).toEqual([calls[1].origin.traceId]);
    expect(kept.summaryReads).toBe(0);
    expect(kept.verdicts).toEqual(judge(calls.flatMap(({ evidence }) => evidence)));
  });
});

it("is unmoved by the order of evidence, and by duplicates", () => {
  const { evidence } = roughCall(7, 12).call;
  const expected = judge(evidence);
  const shuffled = fc.shuffledSubarray([...evidence, ...evidence], {
    minLength: evidence.length * 2,
  });
  fc.assert(
    fc.property(shuffled, (pieces) => void expect(judge(pieces)).toEqual(expected)),
    { seed: 3, numRuns: 30 },
  );
});
