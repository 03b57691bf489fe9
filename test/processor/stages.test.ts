import { describe, expect, it } from "vitest";
import { judge } from "../../processor/judge.js";
import type { Work } from "../../processor/model/evidence.js";
import { splitWait, withOther } from "../../processor/rules/stages.js";
import { Random } from "../../simulator/random.js";
import { simulateCall } from "../../simulator/simulate.js";
import { CallScript, EPOCH_MS } from "../support/call.js";
import { meteredEvidenceOf } from "../web/site.js";

const MODEL = { operation: "model", name: "m1" } as const;

/** The wait runs from 5000 to 8200, and the answer's speech is made from 8000. */
const answered = () => new CallScript().greeting().input(5000).turn(5020, 9010).say(8000, 9000);
const lastTurn = (call: CallScript) => call.judge().turns.at(-1);
const stagesOf = (call: CallScript) => lastTurn(call)?.answer_stages_ms;

describe("an answer's stages", () => {
  it("are its tools, its model, its speech and the rest", () => {
    const call = answered().work(5100, 5600, MODEL).work(5600, 7500).work(7550, 8000, MODEL);
    expect(lastTurn(call)).toMatchObject({
      answer_ms: 3200,
      answer_stages_ms: { tools: 1900, model: 950, speech: 200, other: 150 },
      tools: [{ name: "file_dispute", ms: 1900, started_at_ms: EPOCH_MS + 5600, waited_ms: 1900 }],
      models: [{ waited_ms: 500 }, { waited_ms: 450 }],
    });
  });

  it("give a moment to a tool before a model, and to a model before speech", () => {
    const call = answered().work(5100, 8100, MODEL).work(6000, 7000);
    expect(stagesOf(call)).toEqual({ tools: 1000, model: 2000, speech: 100, other: 100 });
  });

  it("give the time that two tools share to the one that began first", () => {
    const call = answered().work(5500, 7000).work(6000, 7500, { name: "second" });
    expect(lastTurn(call)?.tools.map(({ waited_ms }) => waited_ms)).toEqual([1500, 500]);
  });

  it("leave out what ran once the answer had begun", () => {
    const call = answered().work(7000, 8800, MODEL).work(8900, 9000);
    expect(lastTurn(call)).toMatchObject({
      answer_stages_ms: { tools: 0, model: 1200, speech: 0, other: 2000 },
      tools: [{ ms: 100, waited_ms: 0 }],
    });
  });

  it("do not count a filler's speech", () => {
    const call = new CallScript()
      .greeting()
      .input(5000)
      .turn(5020, 9010, { fillers: [5400] });
    expect(stagesOf(call.say(5400, 6000).say(8000, 9000))?.speech).toBe(200);
  });

  it("run to the answer, where a tool says an unmarked 'one moment' and answers 9 s later", () => {
    const call = new CallScript().greeting().input(5000).turn(5020, 15_010);
    call.work(5250, 13_750).say(5300, 6000).say(13_800, 15_000);
    expect(lastTurn(call)).toMatchObject({
      messages: [{ role: "filler" }, { role: "answer" }],
      first_audio_ms: 500,
      answer_ms: 9000,
      answer_stages_ms: { tools: 8500, model: 0, speech: 200, other: 300 },
    });
  });

  it("have no tools or model, rather than none of either, until the call has had work", () => {
    expect(stagesOf(answered())).toEqual({ tools: null, model: null, speech: 200, other: 3000 });
    const call = answered().work(5100, 5600, MODEL);
    // Enough turns to be judged in several blocks.
    for (let atMs = 15_000; atMs < 200_000; atMs += 10_000) {
      call
        .input(atMs)
        .turn(atMs + 20, atMs + 2010)
        .say(atMs + 1000, atMs + 2000);
    }
    expect(stagesOf(call)).toEqual({ tools: 0, model: 0, speech: 200, other: 1000 });
  });

  it("are absent with no answer, though the work is still listed", () => {
    const call = new CallScript().greeting().input(5000).turn(5020, 9010).work(5100, 5600);
    expect(lastTurn(call.say(8000, 9000, { sent: 0 }))).toMatchObject({
      answer_stages_ms: null,
      tools: [{ ms: 500, waited_ms: null }],
    });
  });

  it("are the server's at the caller's side, where the rest of the wait is other", () => {
    const call = simulateCall({ work: true, question: "sent", turns: 3, faultShare: 0 });
    const turns = judge(meteredEvidenceOf(call)).turns.filter(({ turn }) => turn === 2);
    const [server, caller] = ["server", "caller"].map((side) =>
      turns.find(({ vantage }) => vantage === side),
    );
    const longerMs = Number(caller?.answer_ms) - Number(server?.answer_ms);
    expect(longerMs).toBeGreaterThan(400);
    expect(caller?.answer_stages_ms).toEqual({
      ...server?.answer_stages_ms,
      other: expect.closeTo(Number(server?.answer_stages_ms?.other) + longerMs, 6),
    });
  });

  it("do not hold for a wait that is shorter than they are", () => {
    const known = { tools: 0.1, model: 0.2, speech: 100 };
    expect(withOther(100.3, known)).toEqual({ ...known, other: 0 });
    expect(withOther(100, known)).toEqual({ tools: null, model: null, speech: null, other: 100 });
  });
});

describe("the stages of random work", () => {
  /** Overlapping, empty, and reaching outside a wait of up to 200 ms that starts at 0. */
  function randomCase(draw: (low: number, high: number) => number, random: Random) {
    const call = new CallScript();
    for (let count = random.integer(0, 9); count > 0; count -= 1) {
      const atMs = draw(-40, 220);
      const lengthMs = draw(0, random.pick([0, 10, 60, 250]));
      call.work(atMs, atMs + lengthMs, { operation: random.pick(["tool", "model"]) });
    }
    const work = (call.evidence as Work[]).toSorted((left, right) => left.atMs - right.atMs);
    const ms = Math.round(draw(0, 200) * 10) / 10;
    return { work, wait: { fromMs: EPOCH_MS, ms, speechFromMs: EPOCH_MS + draw(-20, ms) } };
  }

  it("are what a count of each millisecond gives", () => {
    for (let seed = 0; seed < 2000; seed += 1) {
      const random = new Random(seed, 0);
      const { work, wait } = randomCase((low, high) => random.integer(low, high), random);
      const ranked = ["tool", "model"].flatMap((kind) =>
        work.filter(({ operation }) => operation === kind),
      );
      const stages = { tools: 0, model: 0, speech: 0, other: 0 };
      const owners: (Work | undefined)[] = [];
      for (let nowMs = wait.fromMs; nowMs < wait.fromMs + wait.ms; nowMs += 1) {
        const owner = ranked.find(({ atMs, endMs }) => atMs <= nowMs && nowMs < endMs);
        owners.push(owner);
        if (owner) stages[owner.operation === "tool" ? "tools" : "model"] += 1;
        else stages[nowMs >= wait.speechFromMs ? "speech" : "other"] += 1;
      }
      const { tools, models, answer_stages_ms } = splitWait(work, wait, true);
      expect(answer_stages_ms, `seed ${seed}`).toEqual(stages);
      expect([...tools, ...models].map(({ waited_ms }) => waited_ms)).toEqual(
        ranked.map((one) => owners.filter((owner) => owner === one).length),
      );
    }
  });

  it("add up to the wait exactly, whatever the fractions", () => {
    for (let seed = 0; seed < 2000; seed += 1) {
      const random = new Random(seed, 1);
      const { work, wait } = randomCase((low, high) => random.between(low, high), random);
      const { tools, answer_stages_ms } = splitWait(work, wait, true);
      expect(tools.filter(({ ms, waited_ms }) => Number(waited_ms) > ms)).toEqual([]);
      const stages = Object.values(answer_stages_ms ?? {});
      expect(stages.filter((stageMs) => stageMs !== null && stageMs >= 0)).toHaveLength(4);
      const sumMs = stages.reduce((sum, stageMs) => sum + stageMs);
      expect(sumMs, `seed ${seed}`).toBeCloseTo(wait.ms, 6);
    }
  });
});
