import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import Sqlite from "better-sqlite3";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { judge } from "../../processor/judge.js";
import type { Evidence } from "../../processor/model/evidence.js";
import { mergeVerdicts } from "../../processor/model/verdict.js";
import { wordVerdicts } from "../../processor/model/words.js";
import { MAX_OPEN_CALLS } from "../../processor/publish/neighbours.js";
import { MAX_SIGNALS_PER_CALL } from "../../processor/publish/open-call.js";
import { GraceQueue } from "../../server/grace-queue.js";
import { IDLE_MS, MAX_CONVERSATIONS_IN_MEMORY } from "../../server/open-conversations.js";
import { OVERLOAD_LAG_MS } from "../../server/pipeline.js";
import { STORE_FILE } from "../../store/sqlite/folder.js";
import {
  DAY_MS,
  expireAll,
  scan as scanStored,
  scanSummaries,
  summarised,
} from "../store/support.js";
import { CallScript, confirmedCall, EPOCH_MS, withTurns } from "../support/call.js";
import { roughCall } from "../support/random-call.js";
import { GRACE_MS, startRig } from "./rig.js";

const ACCEPTED = "deadair_accepted_undelivered_total";
const CONFIRMATIONS = "deadair_confirmations_total";
const scan = async (store) => wordVerdicts(await scanStored(store));
const silentCall = () => confirmedCall({ sent: 0 }).root(14_000);
const isSignal = ({ kind }: Evidence) => kind === "question" || kind === "reply";
const isSpeech = ({ kind }: Evidence) => kind === "synthesis" || kind === "transmission";
const not = (test: (piece: Evidence) => boolean) => (piece: Evidence) => !test(piece);

describe("the grace", () => {
  it("runs from arrival, so a call that is ten minutes late gets the same verdicts", async () => {
    const rig = await startRig({ clock: { nowMs: EPOCH_MS + 600_000 } });
    const { evidence } = silentCall();
    await rig.accept(evidence.filter(not(isSpeech)));
    await rig.after(GRACE_MS - 1);
    expect((await rig.verdicts()).turns).toEqual([]);
    await rig.accept(evidence.filter(isSpeech));
    await rig.after(1);
    expect(await rig.verdicts()).toEqual(judge(evidence));
    expect(await rig.metric(CONFIRMATIONS, { delivery: "unverified" })).toBe(0);
  });

  it("ends for a turn without waiting for its call", async () => {
    const rig = await startRig();
    await rig.accept(confirmedCall({ sent: 0 }).evidence);
    await rig.after(GRACE_MS);
    expect(rig.events).toMatchObject([{ event: "found", finding: { accepted_undelivered: true } }]);
    expect(await rig.metric("deadair_open_conversations")).toBe(1);
  });

  it("starts afresh after a restart", async () => {
    const first = await startRig();
    const { evidence } = silentCall();
    await first.accept(evidence.filter(not(isSpeech)));
    const rig = await first.restart(3_600_000);
    await rig.after(GRACE_MS - 1);
    await rig.accept(evidence.filter(isSpeech));
    await rig.after(0);
    expect([(await rig.verdicts()).turns, (await rig.store.cursor(0)).commits]).toEqual([[], 0]);
    await rig.after(1);
    expect(await rig.metric(CONFIRMATIONS)).toBe(1);
    expect(await rig.metric(ACCEPTED)).toBe(1);
  });

  it("is not stretched by a clock that steps back", async () => {
    const rig = await startRig();
    await rig.accept(silentCall().evidence);
    await rig.after(-3_600_000);
    await rig.after(GRACE_MS);
    expect(await rig.metric(ACCEPTED)).toBe(1);
  });

  it("can be cut short for a shutdown after the clock has stepped back", async () => {
    const rig = await startRig();
    rig.clock.nowMs -= DAY_MS;
    await rig.accept(silentCall().evidence);
    await rig.pipeline.settle(true);
    expect(await rig.metric(ACCEPTED)).toBe(1);
  });

  it("covers a yes that overtakes the second question which it answers", async () => {
    const rig = await startRig();
    const call = new CallScript()
      .greeting()
      .input(5000)
      .turn(5020, 7010)
      .ask(5990)
      .say(6000, 7000, { sent: 0 });
    const steps = [
      () => call,
      () => call.input(9000).turn(9020, 11_010).say(10_000, 11_000),
      () => call.reply(15_000),
      () => call.ask(9990),
    ];
    for (const [step, waitMs] of [GRACE_MS, GRACE_MS - 1, 1, GRACE_MS].entries()) {
      const before = step === 0 ? 0 : call.evidence.length;
      await rig.accept(steps[step]().evidence.slice(before));
      await rig.after(waitMs);
    }
    expect((await rig.verdicts()).confirmations.map(({ resolution }) => resolution)).toEqual([
      "none",
      "confirmed",
    ]);
    expect(await rig.metric(ACCEPTED)).toBe(0);
  });

  it.each([
    ["had been published", GRACE_MS + 1000],
    ["was about to be", GRACE_MS - 1000],
  ])("covers speech that overtakes its input, when the silent turn before %s", async (_, gapMs) => {
    const rig = await startRig();
    const call = new CallScript().input(100).turn(120, 2000).say(1000, 1990, { sent: 0 });
    const silent = [...call.evidence];
    call.input(9000).turn(9020, 11_010).say(10_000, 11_000).root(12_000);
    const later = call.evidence.filter((piece) => !silent.includes(piece));
    await rig.accept(silent);
    await rig.after(gapMs);
    // This makes the conversation due while the speech is young.
    await rig.accept(silent.slice(0, 1));
    await rig.after(gapMs < GRACE_MS ? 0 : GRACE_MS - 1000);
    await rig.accept(later.filter(isSpeech));
    await rig.after(2000);
    await rig.accept(later.filter(not(isSpeech)));
    await rig.after(GRACE_MS);
    expect(await rig.verdicts()).toEqual(judge(call.evidence));
    expect([
      await rig.metric("deadair_first_audio_seconds_count"),
      await rig.metric("deadair_turns_total"),
    ]).toEqual([1, 2]);
  });

  it.each([2000, GRACE_MS + 2000])(
    "does not part a doubtful attempt, %i ms after its turn, from the retry that follows",
    async (gapMs) => {
      const rig = await startRig();
      const call = confirmedCall();
      const asked = call.evidence.find((piece) => piece.kind === "turn" && piece.index === 2);
      const isQuestion = (piece: Evidence) =>
        isSpeech(piece) && piece.atMs > EPOCH_MS + 5995 && piece.atMs < EPOCH_MS + 8000;
      const [synthesis, retry] = ["synthesis", "transmission"].map((kind) => ({
        ...call.evidence.filter(isQuestion).find((piece) => piece.kind === kind),
        parentId: "0123456789abcdef",
      })) as any[];
      const attempt = { ...retry, id: "attempt", endMs: retry.atMs + 50, bytes: 0 };
      const rest = call.evidence
        .filter(not(isQuestion))
        .map((piece) => (piece === asked ? { ...piece, endMs: EPOCH_MS + 5995 } : piece));
      await rig.accept(rest);
      await rig.after(gapMs);
      await rig.accept([{ ...synthesis, bytes: retry.bytes }, attempt]);
      await rig.after(1000);
      await rig.accept([{ ...retry, atMs: retry.atMs + 100 }]);
      for (let second = 0; second < 20; second++) await rig.after(1000);
      expect((await rig.verdicts()).confirmations).toMatchObject([{ delivery: "sent" }]);
      expect(await rig.metric(ACCEPTED)).toBe(0);
    },
  );

  it("runs by arrival times while catching up", () => {
    const clock = { nowMs: 0 };
    const queue = new GraceQueue(GRACE_MS, () => clock.nowMs);
    const due = () => queue.pastGrace().map(({ arrivedAtMs }) => arrivedAtMs);
    clock.nowMs = 1_000_000;
    for (const arrivedAtMs of [1000, 5000, 11_000]) queue.push({ arrivedAtMs });
    expect([due(), queue.lagMsOf(0)]).toEqual([[1000], 989_000]);
    queue.setAtHead(true, true);
    expect(due()).toEqual([1000]);
    clock.nowMs += 1000;
    expect([due(), queue.pastGrace(985_000).length]).toEqual([[1000, 5000, 11_000], 2]);
  });

  it("lets a backlog from before a restart settle by its own arrivals", () => {
    const queue = new GraceQueue(GRACE_MS, () => 1_000_000);
    for (const arrivedAtMs of [1000, 5000, 11_000, 1_000_000]) queue.push({ arrivedAtMs });
    queue.setAtHead(true);
    expect(queue.pastGrace()).toEqual([{ arrivedAtMs: 1000 }]);
  });
});

describe("late evidence", () => {
  it("raises the finding once when its source comes a minute after the turns were judged", async () => {
    const rig = await startRig();
    const call = silentCall();
    await rig.accept(call.evidence.filter(not(isSignal)));
    await rig.after(60_000);
    for (const source of ["events", "logs"] as const) {
      await rig.accept(
        new CallScript(call.origin).ask(5990, { source }).reply(11_500, { source }).evidence,
      );
      await rig.after(60_000);
    }
    expect([
      await rig.metric(ACCEPTED),
      await rig.metric(CONFIRMATIONS),
      await rig.net("deadair_messages_total"),
    ]).toEqual([1, 1, 3]);
    expect(rig.events.map(({ event, finding }) => `${event} ${finding.role}`)).toEqual([
      "found answer",
      "found confirmation",
      "retracted answer",
    ]);
    expect((await rig.store.coverage()).filter(({ kind }) => kind === "source")).toMatchObject([
      { agent: "bank", name: "events" },
      { agent: "bank", name: "logs" },
    ]);
  });

  it("binds events that came before their spans", async () => {
    const rig = await startRig();
    const call = silentCall();
    await rig.accept(
      new CallScript(call.origin)
        .ask(5990, { source: "events" })
        .reply(11_500, { source: "events" }).evidence,
    );
    await rig.after(60_000);
    await rig.accept(call.evidence.filter(not(isSignal)));
    await rig.after(GRACE_MS);
    expect(await rig.metric(ACCEPTED)).toBe(1);
    expect(
      (await rig.store.coverage()).map(({ kind, agent }) => `${agent} ${kind}`).sort(),
    ).toEqual(["bank source", "bank turns"]);
  });

  it("retracts a finding, and no counter falls", async () => {
    const rig = await startRig();
    const call = confirmedCall({ generated: 9000 }).root(14_000);
    await rig.accept(call.evidence);
    await rig.after(GRACE_MS);
    expect(await rig.metric("deadair_accepted_undelivered_open")).toBe(1);
    await rig.accept(call.bargeIn(6900).evidence);
    await rig.after(GRACE_MS);
    expect([
      await rig.metric("deadair_accepted_undelivered_open"),
      await rig.metric(ACCEPTED),
      await rig.metric(CONFIRMATIONS, { delivery: "partial" }),
      await rig.net(CONFIRMATIONS, { delivery: "partial" }),
      await rig.metric("deadair_answer_seconds_count"),
    ]).toEqual([0, 1, 1, 0, 2]);
  });
});

it("gives a report the standing verdicts at every step, before a call ends and after", async () => {
  const rig = await startRig();
  const call = confirmedCall({ generated: 9000 });
  const steps = [
    () => call,
    () => call.root(14_000),
    () => call.bargeIn(6900),
    () => call.input(12_900).turn(12_920, 13_900).say(13_000, 13_890),
  ];
  const summaries = new Sqlite(join(rig.dataDir, STORE_FILE)).prepare("SELECT body FROM summaries");
  const counts = [];
  for (const step of steps) {
    const { evidence } = step();
    await rig.accept(evidence.filter(({ kind }) => kind !== "turn"));
    await rig.after(1000);
    await rig.accept(evidence);
    for (const waitMs of [GRACE_MS - 1000, 1000]) {
      await rig.after(waitMs);
      expect(await scanSummaries(rig.store)).toEqual(summarised(await rig.verdicts()));
      counts.push(summaries.all().length);
    }
  }
  expect(counts).toEqual([0, 0, 0, 1, 0, 1, 0, 1]);
  expect(await scan(rig.store)).toEqual(judge(call.evidence));

  await expireAll(rig.store, rig.clock.nowMs + 401 * DAY_MS);
  expect(summaries.all()).toEqual([]);
});

it("does not bring back a call that expired while its caller was on the line again", async () => {
  const rig = await startRig();
  await rig.accept(confirmedCall().root(14_000).evidence);
  await rig.after(36 * DAY_MS);
  rig.clock.nowMs += 36 * DAY_MS;
  const again = confirmedCall({}, new CallScript({}, rig.clock.nowMs));
  await rig.accept(again.evidence);
  await rig.after(GRACE_MS);
  await expireAll(rig.store, rig.clock.nowMs);
  await rig.accept(again.root(14_000).evidence);
  await rig.after(GRACE_MS);
  expect(await scan(rig.store)).toEqual(judge(again.evidence));
});

it.each([
  [60_000, ["hook", "logs"]],
  [20 * DAY_MS, ["hook"]],
])(
  "gives a line with no time to a call that closed %i ms ago only if that is lately",
  async (agoMs, sources) => {
    const rig = await startRig();
    const call = silentCall();
    await rig.accept(call.evidence);
    await rig.after(GRACE_MS);
    await rig.after(agoMs);
    await rig.accept(call.ask(null, { source: "logs" }).evidence.slice(-1));
    await rig.after(GRACE_MS);
    expect((await rig.verdicts()).confirmations).toMatchObject([{ sources }]);
  },
);

it("drops a call's questions and replies past their limit, and goes on judging its turns", async () => {
  const rig = await startRig();
  const call = new CallScript().greeting().input(5000).turn(5020, 7010);
  for (let at = 0; at < MAX_SIGNALS_PER_CALL + 5; at++)
    call.ask(5990, { source: at % 2 ? "hook" : "logs" });
  await rig.accept(call.evidence);
  await rig.after(GRACE_MS);
  await rig.accept(call.say(6000, 7000).evidence.slice(-2));
  await rig.after(GRACE_MS);
  await rig.after(GRACE_MS);
  expect(await rig.metric("deadair_evidence_dropped_total")).toBe(5);
  expect((await rig.verdicts()).turns[1].messages).toHaveLength(1);
});

describe("thousands of calls under one conversation id", () => {
  const withEvents = (count: number) =>
    Array.from({ length: count }, (_, at) => {
      const call = confirmedCall({ sent: 0 }, new CallScript({}, EPOCH_MS + at * 20_000));
      const spans = call.root(14_000).evidence.filter(not(isSignal));
      const EVENTS = { source: "events" } as const;
      return { spans, events: call.ask(5990, EVENTS).reply(11_500, EVENTS).evidence.slice(-2) };
    });

  it("are each judged with their events, in whichever step they fall", async () => {
    const rig = await startRig();
    const calls = withEvents(600).reverse();
    await rig.accept(calls.flatMap(({ spans }) => spans));
    await rig.accept(calls.flatMap(({ events }) => events));
    await rig.after(2 * GRACE_MS);
    expect(await rig.metric(ACCEPTED)).toBe(600);
    expect(new Set(rig.events.map(({ event }) => event))).toEqual(new Set(["found"]));
    expect((await rig.metric("deadair_unbound_yeses_total")) ?? 0).toBe(0);
  });

  it("are read back only where an event falls within them", async () => {
    const rig = await startRig();
    const calls = withEvents(50);
    await rig.accept(calls.flatMap(({ spans }) => spans));
    await rig.after(GRACE_MS);
    const history = vi.spyOn(rig.store, "history");
    await rig.accept([...calls[0].events, ...calls[49].events]);
    await rig.after(2 * GRACE_MS);
    expect([await rig.metric(ACCEPTED), history.mock.calls.flat(2).length]).toEqual([2, 2]);
  });

  it("are judged a few at a time, each whole, and only the latest stay open", async () => {
    const rig = await startRig();
    const calls = Array.from({ length: MAX_OPEN_CALLS + 300 }, (_, at) =>
      confirmedCall(
        { sent: at % 100 === 0 ? 0 : 8000 },
        new CallScript({}, EPOCH_MS + at * 20_000),
      ),
    );
    await rig.accept(calls.flatMap(({ evidence }) => evidence.filter(not(isSpeech))));
    await rig.accept(calls.flatMap(({ evidence }) => evidence.filter(isSpeech)));
    await rig.after(GRACE_MS);
    const [stored] = await rig.store.calls([{ conversationId: "c1", traceIds: [], fromMs: 0 }]);
    expect([
      stored.length,
      stored.filter(({ isOpen }) => isOpen).length,
      await rig.metric(CONFIRMATIONS),
      await rig.metric(ACCEPTED),
    ]).toEqual([calls.length, MAX_OPEN_CALLS, calls.length, calls.length / 100]);
    expect((await rig.store.cursor(0)).commits).toBeGreaterThanOrEqual(calls.length / 250);
  });
});

describe("a call that never ends", () => {
  it("expires in time after the clock steps back, as do the calls behind it", async () => {
    const rig = await startRig();
    await rig.accept(confirmedCall().evidence);
    await rig.after(GRACE_MS);
    await rig.after(-DAY_MS);
    await rig.accept(confirmedCall({}, new CallScript({ conversationId: "c2" })).evidence);
    await rig.after(GRACE_MS);
    await rig.after(IDLE_MS);
    expect(await rig.metric("deadair_coverage_gaps_total", { kind: "missing_root" })).toBe(2);
  });

  it("expires, with its orphans, even across a restart", async () => {
    const first = await startRig();
    const call = confirmedCall().input(20_000).lostTurn().say(21_000, 22_000);
    await first.accept(call.evidence);
    await first.after(GRACE_MS);
    const rig = await first.restart(1000);
    await rig.after(IDLE_MS + GRACE_MS - 1);
    expect((await rig.verdicts()).gaps).toEqual([]);
    await rig.after(1);
    expect((await rig.verdicts()).gaps.map(({ kind }) => kind)).toEqual([
      "orphaned_speech",
      "missing_root",
    ]);
    expect([
      await rig.store.openConversations(0),
      await rig.metric("deadair_open_conversations"),
    ]).toEqual([[], 0]);
  });
});

it("judges calls turn by turn when more are open than memory keeps", async () => {
  const rig = await startRig();
  const calls = Array.from({ length: MAX_CONVERSATIONS_IN_MEMORY + 1 }, (_, number) =>
    new CallScript({ conversationId: `n${number}` }).greeting(),
  );
  const last = silentCall();
  const isEarly = (piece: Evidence) =>
    ("endMs" in piece ? piece.endMs : piece.atMs) < EPOCH_MS + 8000;
  await rig.accept([
    ...calls.flatMap(({ evidence }) => evidence),
    ...last.evidence.filter(isEarly),
  ]);
  await rig.after(GRACE_MS / 2);
  await rig.accept(last.evidence.filter(not(isEarly)));
  await rig.after(GRACE_MS / 2);
  expect((await rig.verdicts()).turns).toHaveLength(2);
  await rig.after(GRACE_MS / 2);
  expect([await rig.verdicts(), await rig.metric(ACCEPTED)]).toEqual([judge(last.evidence), 1]);
});

it.each([0, MAX_CONVERSATIONS_IN_MEMORY])(
  "reads back only the last turns of a long call, if any, beside %i others",
  async (others) => {
    const rig = await startRig();
    const crowd = Array.from(
      { length: others },
      (_, n) => new CallScript({ conversationId: `n${n}` }),
    );
    await rig.accept(crowd.flatMap((other) => other.input(0).evidence));
    await rig.after(GRACE_MS);
    const reads = vi.spyOn(rig.store, "history");
    const call = withTurns(confirmedCall({ sent: 0 }), 20_000, 10);
    let sent = 0;
    const send = async () => {
      await rig.accept(call.evidence.slice(sent));
      sent = call.evidence.length;
      await rig.after(GRACE_MS);
      const read = await Promise.all(reads.mock.results.splice(0).map(({ value }) => value));
      return read.flat(2).flatMap((step) => step.evidence).length;
    };
    const piecesRead = [];
    for (let at = 120_000; at < 320_000; at += 10_000) {
      withTurns(call, at, 1);
      piecesRead.push(await send());
    }
    expect(Math.max(...piecesRead.slice(8))).toBeLessThanOrEqual(others > 0 ? 24 : 0);
    call.bargeIn(21_500);
    expect(await send()).toBeGreaterThan(0);
    withTurns(call, 320_000, 1);
    await send();
    call.root(330_000);
    expect(await send()).toBeLessThanOrEqual(others > 0 ? 24 : 0);

    const { turns } = await scan(rig.store);
    expect([await rig.verdicts(), turns]).toEqual([call.judge(), call.judge().turns]);
    expect([
      await rig.net("deadair_turns_total"),
      await rig.net("deadair_messages_total", { delivery: "interrupted" }),
      await rig.metric("deadair_first_audio_seconds_count"),
      await rig.metric(ACCEPTED),
      await rig.metric("deadair_open_conversations"),
    ]).toEqual([34, 1, 32, 1, others]);
  },
);

it("keeps a long call that goes on after a long quiet, and closes it when it is quiet again", async () => {
  const rig = await startRig();
  const call = withTurns(confirmedCall(), 20_000, 30);
  await rig.accept(call.evidence);
  await rig.after(GRACE_MS);
  await rig.after(IDLE_MS);
  const reads = vi.spyOn(rig.store, "history");
  for (let at = 700_000; at < 750_000; at += 10_000) {
    await rig.accept(withTurns(call, at, 1).evidence.slice(-4));
    await rig.after(GRACE_MS);
  }
  expect([reads.mock.calls.length, await rig.metric("deadair_open_conversations")]).toEqual([1, 1]);
  await rig.after(IDLE_MS);
  expect([await scan(rig.store), await rig.metric("deadair_open_conversations")]).toEqual([
    call.judge(),
    0,
  ]);
});

it("counts a conversation as open until its last verdicts are stored", async () => {
  const rig = await startRig();
  const openAtCommit: unknown[] = [];
  rig.aroundCommit(async (save) => {
    openAtCommit.push(await rig.metric("deadair_open_conversations"));
    return save();
  });
  await rig.accept(silentCall().evidence);
  await rig.after(GRACE_MS);
  expect([openAtCommit, await rig.metric("deadair_open_conversations")]).toEqual([[1], 0]);
});

describe("a failure", () => {
  it("of the store is retried, refuses once it is far behind, and counts nothing twice", async () => {
    const rig = await startRig();
    let isFull = true;
    rig.aroundCommit((save) => (isFull ? Promise.reject(new Error("disk")) : save()));
    await rig.accept(silentCall().evidence);
    const settled = rig.after(GRACE_MS + OVERLOAD_LAG_MS + 1);
    await vi.waitFor(() => expect(rig.errors).toHaveLength(1), 30_000);
    await expect(rig.accept(silentCall().evidence)).rejects.toThrow(/behind/);
    expect(rig.events).toEqual([]);
    isFull = false;
    await settled;
    expect([await rig.metric(ACCEPTED), rig.events.length, rig.pipeline.overload]).toEqual([
      1,
      1,
      null,
    ]);
  });

  it("that hides a commit's success counts nothing twice either", async () => {
    const rig = await startRig();
    let commits = 0;
    rig.aroundCommit(async (save) => {
      const cursor = await save();
      if (++commits === 1) throw new Error("the connection was lost");
      return cursor;
    });
    await rig.accept(silentCall().evidence);
    await rig.after(GRACE_MS);
    await rig.accept(confirmedCall({ sent: 0 }, new CallScript({ conversationId: "c2" })).evidence);
    await rig.after(GRACE_MS);
    expect(await rig.metric(ACCEPTED)).toBe(2);
  });
});

it("gives the same verdicts and counters however the input is shuffled, batched and repeated", async () => {
  const ids = ["a", "b", "c"];
  const evidence = ids.flatMap((conversationId, seed) => {
    const { call, endMs } = roughCall(seed, 8, new CallScript({ conversationId }));
    return call.root(endMs).evidence;
  });
  const outcome = async (batches: Evidence[][], spacingMs: number) => {
    const rig = await startRig();
    for (const batch of batches) {
      await rig.accept(batch);
      await rig.after(spacingMs);
    }
    for (let step = 0; step < 5; step++) await rig.after(GRACE_MS / 4);
    await rig.after(IDLE_MS + GRACE_MS);
    const verdicts = mergeVerdicts(await Promise.all(ids.map((id) => rig.verdicts(id))));
    const counters = (await rig.exposition())
      .split("\n")
      .filter((line) => line.includes('agent="bank"'))
      .sort();
    await rig.close();
    return { verdicts, counters };
  };
  const inOrder = await outcome([evidence], 0);
  expect(inOrder.verdicts).toEqual(judge(evidence));
  expect(inOrder.counters.some((line) => /^deadair_confirmations_total.* [1-9]/.test(line))).toBe(
    true,
  );

  const jumbled = fc.subarray(evidence).chain((repeats) =>
    fc.shuffledSubarray([...evidence, ...repeats], {
      minLength: evidence.length + repeats.length,
    }),
  );
  const property = fc.asyncProperty(
    jumbled,
    fc.integer({ min: 2, max: 12 }),
    fc.boolean(),
    async (pieces, count, withinGrace) => {
      const batches = Array.from({ length: count }, (_, batch) =>
        pieces.filter((_piece, at) => at % count === batch),
      );
      const actual = await outcome(
        batches,
        withinGrace ? Math.floor((GRACE_MS - 1) / count) : GRACE_MS,
      );
      expect(actual.verdicts).toEqual(inOrder.verdicts);
      if (withinGrace) expect(actual.counters).toEqual(inOrder.counters);
    },
  );
  await fc.assert(property, { seed: 11, numRuns: 16, endOnFailure: true });
});

it("keeps series and memory bounded through 100,000 calls with names of their own", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const heapMiB = () => {
    collectGarbage();
    return process.memoryUsage().heapUsed / 2 ** 20;
  };
  const rig = await startRig();
  const play = async (from: number, to: number) => {
    for (let start = from; start < to; start += 5000) {
      const calls = Array.from({ length: 5000 }, (_, offset) => {
        const name = `n${start + offset}`;
        const call = new CallScript({ conversationId: name, agent: name });
        return call
          .turn(100, 1000)
          .say(200, 900, { synthesis: { provider: name } })
          .root(2000).evidence;
      });
      await rig.accept(calls.flat());
      await rig.after(GRACE_MS);
    }
  };
  await play(0, 10_000);
  const base = { heapMiB: heapMiB(), lines: (await rig.exposition()).split("\n").length };
  await play(10_000, 100_000);
  expect((await rig.exposition()).split("\n").length).toBe(base.lines);
  expect([
    await rig.metric("deadair_messages_total"),
    await rig.metric("deadair_open_conversations"),
  ]).toEqual([100_000, 0]);
  // Holding as little as 100 bytes for each call would show as 8 MiB.
  expect(heapMiB() - base.heapMiB).toBeLessThan(8);
}, 300_000);
