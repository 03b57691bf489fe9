import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Conversation, MAX_EVIDENCE_PER_CALL } from "../../processor/conversation.js";
import { judge } from "../../processor/judge.js";
import type { Evidence } from "../../processor/model/evidence.js";
import { currentVerdicts, keyOf, type Revision } from "../../processor/model/revision.js";
import { filterVerdicts, SECTIONS, type Verdicts } from "../../processor/model/verdict.js";
import { Timeline } from "../../processor/timeline.js";
import { decode, encode } from "../../store/codec/index.js";
import { CallScript, confirmedCall, EPOCH_MS, withTurns } from "../support/call.js";
import { exportedAtMs, hurriedCall, roughCall } from "../support/random-call.js";

/** A conversation with the history that a store would keep for it. */
class Kept {
  history: Revision[] = [];
  conversation = new Conversation([], 3000);

  add(evidence: readonly Evidence[], arrival: number) {
    for (const piece of evidence) this.conversation.add(piece, arrival);
    return this;
  }

  settle(ripeThrough: number, isIdle = false) {
    const settlement = this.conversation.settle(ripeThrough, isIdle);
    if (!settlement) return null;
    const { added: verdicts, withdrawn } = settlement.posting;
    this.history.push({
      judgedAtMs: 0,
      build: "test",
      evidence: settlement.evidence,
      verdicts,
      withdrawn,
    });
    return settlement.posting;
  }

  /** One round as the pipeline does it, through a snapshot now and then. Returns whether the history had to be read back. */
  round(evidence: readonly Evidence[], arrival: number, isIdle = false) {
    const isReadBack = this.add(evidence, arrival).conversation.needsHistory(isIdle);
    if (isReadBack) this.restore().add(evidence, arrival);
    this.settle(arrival, isIdle);
    this.conversation.trim();
    const { snapshot, young } = this.conversation;
    if (arrival % 2 === 0)
      this.conversation = Conversation.from(decode(encode(snapshot)), 3000, young);
    return isReadBack;
  }

  restore() {
    this.conversation = new Conversation(this.history, 3000);
    return this;
  }

  get verdicts() {
    return currentVerdicts(this.history);
  }
}

const until = (call: CallScript, at: number) =>
  call.evidence.filter((piece) => exportedAtMs(piece) <= EPOCH_MS + at);
const after = (call: CallScript, at: number) =>
  call.evidence.filter((piece) => exportedAtMs(piece) > EPOCH_MS + at);
const numbers = ({ turns }: Verdicts) => turns.map(({ turn }) => turn);

describe("settling", () => {
  it("publishes each turn when its own grace ends, using all the evidence there is", () => {
    const call = confirmedCall({ sent: 0 });
    const kept = new Kept()
      .add(until(call, 2000), 1)
      .add(
        after(call, 2000).filter((piece) => until(call, 8000).includes(piece)),
        2,
      )
      .add(after(call, 8000), 3);
    kept.settle(1);
    expect([
      numbers(kept.verdicts),
      kept.verdicts.confirmations,
      kept.conversation.young.length > 0,
    ]).toEqual([[1], [], true]);
    kept.settle(2);
    expect([numbers(kept.verdicts), kept.verdicts.confirmations[0]?.accepted_undelivered]).toEqual([
      [1, 2],
      true,
    ]);
    expect(kept.settle(2)).toBeNull();
    expect(kept.conversation.young.map(({ arrival }) => arrival)).toEqual([3]);
    kept.settle(3);
    expect([
      numbers(kept.verdicts),
      kept.conversation.young.length > 0,
      kept.conversation.isOpen,
    ]).toEqual([[1, 2, 3], false, true]);
  });

  it("publishes a call and its failures without waiting for a turn", () => {
    const kept = new Kept().add(new CallScript().failure(10).evidence, 1);
    kept.settle(1);
    expect(kept.verdicts).toMatchObject({
      calls: [{ speech_failed: true }],
      moments: [{ kind: "failure" }],
      gaps: [],
    });
  });

  it("closes when the root's grace ends", () => {
    const kept = new Kept().add(confirmedCall().evidence, 1);
    const root = new CallScript(
      kept.settle(1)?.added.calls.map(({ trace_id }) => ({ traceId: trace_id }))[0],
    ).root(14_000);
    kept.add(root.evidence, 2).settle(1);
    expect(kept.conversation.isOpen).toBe(true);
    kept.settle(2);
    expect(kept.conversation.isOpen).toBe(false);
  });

  it("holds the children of a turn that has not come, and lets them expire as orphans", () => {
    const call = new CallScript().greeting().input(5000).lostTurn().ask(5990).say(6000, 7000);
    const kept = new Kept().add(call.evidence, 1);
    kept.settle(1);
    expect([kept.verdicts.gaps, kept.verdicts.confirmations]).toEqual([[], []]);
    kept.restore().settle(1, true);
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
    kept.settle(1);
    expect(kept.verdicts.confirmations).toMatchObject([{ delivery: "unverified" }]);
  });

  it("holds a line with no time until the call has ended", () => {
    const call = confirmedCall().logMissingAudio(null);
    const kept = new Kept().add(call.evidence, 1);
    kept.settle(1);
    expect(kept.verdicts.unbound_events).toEqual([]);
    kept.add(call.root(14_000).evidence, 2).settle(2);
    expect(kept.verdicts.unbound_events).toHaveLength(1);
  });

  it("does not let one call's young turn hold back another's", () => {
    const kept = new Kept()
      .add(new CallScript().greeting().evidence, 1)
      .add(new CallScript({}, EPOCH_MS + 9000).greeting().evidence, 2);
    kept.settle(1);
    expect(numbers(kept.verdicts)).toEqual([1]);
  });

  it("starts a stored turn's grace afresh when the journal replays it, but not for a mere duplicate", () => {
    const { evidence } = new CallScript().greeting();
    const kept = new Kept().add(evidence, 2).add(evidence, 3);
    kept.settle(1);
    const replayed = new Kept();
    replayed.history = [...kept.history];
    replayed.restore().add(evidence, 2).settle(1);
    expect(numbers(replayed.verdicts)).toEqual([]);
    expect(kept.settle(2)?.added.turns).toHaveLength(1);
    expect(kept.history.flatMap((revision) => revision.evidence)).toHaveLength(evidence.length);
  });

  it("hands its young turns over to the instance that is read back from its history", () => {
    const call = confirmedCall();
    const kept = new Kept().add(until(call, 8000), 1).add(after(call, 8000), 2);
    kept.settle(1);
    kept.conversation = new Conversation(kept.history, 3000, kept.conversation.young);
    kept.settle(1);
    expect([numbers(kept.verdicts), kept.conversation.size]).toEqual([
      [1, 2],
      call.evidence.length,
    ]);
    expect(kept.settle(2)?.added.turns).toHaveLength(1);
  });

  it("drops evidence past a call's limit, and not another call's", () => {
    const call = new CallScript();
    const { conversation } = new Kept();
    const kept = Array.from({ length: MAX_EVIDENCE_PER_CALL + 1 }, (_, at) =>
      conversation.add(call.piece("suppressed-input", at), 1),
    );
    expect([
      kept.indexOf(false),
      conversation.add(new CallScript().piece("suppressed-input", 0), 1),
    ]).toEqual([MAX_EVIDENCE_PER_CALL, true]);
  });
});

describe("revising", () => {
  it("replaces only what changed, and remembers earlier versions across a restore", () => {
    const call = confirmedCall({ sent: 0 });
    const kept = new Kept().add(until(call, 8000), 1);
    kept.settle(1);
    const [yes] = call.evidence.filter(({ kind }) => kind === "reply");
    const waits = ({ conversation }: Kept) => conversation.holdsBack(yes, 2);
    expect([waits(new Kept()), waits(kept)]).toEqual([false, true]);
    const posting = kept.add(after(call, 8000), 2).settle(2);
    expect(waits(kept)).toBe(false);
    expect(posting).toMatchObject({
      added: { calls: [], turns: [{ turn: 3 }], confirmations: [{ resolution: "confirmed" }] },
      removed: { calls: [], turns: [], confirmations: [{ resolution: "none" }] },
      withdrawn: [],
    });

    const late = kept.restore().add(call.bargeIn(6500).evidence, 3).settle(3);
    const [confirmation] = late?.added.confirmations ?? [];
    const [failure] = late?.removed.moments ?? [];
    expect(
      late?.earlier("confirmations", confirmation).map(({ resolution }) => resolution),
    ).toEqual(["none", "confirmed"]);
    expect(late?.earlier("turns", kept.verdicts.turns[0])).toEqual([]);
    expect(late?.withdrawn).toEqual([keyOf("moments", failure)]);
    expect(late?.callOf(confirmation)?.agent).toBe("bank");
    expect(late?.callOf({ ...confirmation, trace_id: "other" })).toBeUndefined();
  });

  it.each([{ agent: "renamed" }, { synthetic: true }])(
    "posts a whole call again when it becomes %j",
    (change) => {
      const call = confirmedCall();
      const kept = new Kept().add(call.evidence, 1);
      kept.settle(1);
      const posting = kept
        .add(new CallScript({ ...call.origin, ...change }).root(14_000).evidence, 2)
        .settle(2);
      expect([posting?.added.turns.length, posting?.removed.turns.length]).toEqual([3, 3]);
    },
  );
});

describe("judging only what new evidence touches", () => {
  /** Evidence in export order, with some of it up to `lateMs` late. */
  const arriving = (evidence: Evidence[], delays: number[]) =>
    evidence
      .map((piece, position) => ({
        piece,
        atMs: exportedAtMs(piece) + (delays[position % delays.length] ?? 0),
      }))
      .sort((left, right) => left.atMs - right.atMs)
      .map(({ piece }) => piece);
  const delays = fc.array(
    fc.oneof({ weight: 5, arbitrary: fc.constant(0) }, fc.integer({ min: 0, max: 60_000 })),
    { minLength: 7, maxLength: 23 },
  );

  it.each([
    ["rough", roughCall],
    ["hurried", hurriedCall],
  ])("gives the whole judge's verdicts after every step of a %s call", (_name, makeCall) => {
    const property = fc.property(
      fc.nat(),
      delays,
      fc.integer({ min: 1, max: 9 }),
      fc.boolean(),
      (seed, lateness, step, returns) => {
        const first = makeCall(seed, 18);
        const again = returns
          ? makeCall(seed + 1, 8, new CallScript({}, EPOCH_MS + first.endMs)).call.evidence
          : [];
        const evidence = arriving([...first.call.evidence, ...again], lateness);
        const kept = new Kept();
        for (let end = step; end < evidence.length + step; end += step) {
          kept.round(evidence.slice(end - step, end), end);
          const whole = judge(evidence.slice(0, end));
          const published = kept.verdicts;
          const keys = new Set(
            SECTIONS.flatMap((section) =>
              published[section].map((verdict) => keyOf(section, verdict)),
            ),
          );
          const expected = filterVerdicts(
            whole,
            (verdict, section) =>
              ["turns", "moments"].includes(section) || keys.has(keyOf(section, verdict)),
          );
          // A failure that is revised away stays on its call until the call ends.
          expect(JSON.stringify({ ...published, calls: [] })).toBe(
            JSON.stringify({ ...expected, calls: [] }),
          );
          for (const [position, call] of whole.calls.entries()) {
            expect(published.calls[position]).toEqual({
              ...call,
              speech_failed: call.speech_failed || expect.any(Boolean),
            });
          }
        }
        kept.round([], Infinity, true);
        expect(kept.verdicts).toEqual(judge(evidence));
      },
    );
    fc.assert(property, { seed: 20261225, numRuns: 50, endOnFailure: true });
  });

  it("hands the judge no more of a long call than of a short one", () => {
    const windowSize = (turns: number) => {
      const timeline = new Timeline();
      for (const piece of withTurns(confirmedCall(), 20_000, turns).evidence) timeline.add(piece);
      const lastInputMs = EPOCH_MS + 10_000 + turns * 10_000;
      return timeline.window(lastInputMs, [])?.evidence.length;
    };
    expect(windowSize(500)).toBe(windowSize(10));
    expect(windowSize(500)).toBeLessThan(15);
  });
});

describe("trimming a long call", () => {
  /** Forty turns after a question at 6 s, handed over one piece at a time. */
  function played(call: CallScript) {
    const kept = new Kept();
    const { evidence } = withTurns(call, 20_000, 40);
    const inOrder = evidence.toSorted((left, right) => exportedAtMs(left) - exportedAtMs(right));
    const readBacks = inOrder.filter((piece, arrival) => kept.round([piece], arrival)).length;
    return { kept, readBacks };
  }
  const unanswered = () =>
    new CallScript().greeting().input(5000).turn(5020, 7010).ask(5990).say(6000, 7000, { sent: 0 });

  it.each([
    ["answered", confirmedCall],
    ["still open", unanswered],
  ])("keeps only the last turns, and reads nothing back, with a question %s", (_name, start) => {
    const call = start();
    const { kept, readBacks } = played(call);
    expect(readBacks).toBe(0);
    expect(kept.conversation.size).toBeLessThan(20);
    expect(kept.conversation.verdicts.turns.length).toBeLessThan(4);
    expect(kept.conversation.isLong).toBe(true);
    expect(kept.verdicts.turns).toEqual(call.judge().turns);
  });

  it.each<[string, (call: CallScript) => unknown]>([
    ["a barge-in on an early turn", (call) => call.bargeIn(21_500)],
    ["a duplicate of an early turn", (call) => call.add(call.evidence[4])],
    ["a yes to an early question", (call) => call.reply(412_500, { source: "events" })],
    ["a line with no time", (call) => call.logMissingAudio(null)],
    ["the root", (call) => call.root(420_000)],
  ])("reads its history back for %s", (_name, addTo) => {
    const call = confirmedCall();
    const { kept } = played(call);
    addTo(call);
    expect(() => kept.add(call.evidence.slice(-1), 1000).settle(1000)).toThrow("its history");
    expect(kept.round(call.evidence.slice(-1), 1000)).toBe(true);
    const { turns, confirmations, moments } = call.judge();
    expect(kept.verdicts).toMatchObject({ turns, confirmations, moments });
  });

  it("still holds back a yes to a question from the turns that it let go", () => {
    const call = unanswered();
    const { kept } = played(call);
    expect(kept.conversation.holdsBack(call.reply(412_500).evidence.at(-1), 1000)).toBe(true);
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
