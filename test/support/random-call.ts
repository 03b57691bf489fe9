import fc from "fast-check";
import { encodeReport } from "../../caller/meter/index.js";
import { readParsedTraces } from "../../collector/otlp/traces.js";
import type { Evidence } from "../../processor/model/evidence.js";
import { meterCall } from "../../simulator/client.js";
import { Random } from "../../simulator/random.js";
import { simulateCall, toOtlpJson } from "../../simulator/simulate.js";
import { CallScript, EPOCH_MS } from "./call.js";

/** When a piece would be exported: a span when it ends. */
export const exportedAtMs = (piece: Evidence) =>
  "endMs" in piece ? piece.endMs : (piece.atMs ?? 0);

/** A long and disorderly call, with every source, lost spans and speech that outlasts its turn. */
export function roughCall(seed: number, turns: number, call = new CallScript()) {
  const random = new Random(seed, 0);
  const chance = (share: number) => random.chance(share);
  const between = (low: number, high: number) => random.between(low, high);
  const sources = (["hook", "events", "logs"] as const).filter(() => chance(0.7));
  call.greeting();
  let at = 2000;
  for (let turn = 0; turn < turns; turn++) {
    at += between(100, 6000);
    if (chance(0.9))
      call.input(at, { began: at - between(200, 3000), via: chance(0.1) ? "silence" : "speech" });
    const end = at + between(1500, 5000);
    const hasFiller = chance(0.3);
    if (chance(0.07)) call.lostTurn();
    else call.turn(at + 20, end, { fillers: hasFiller ? [at + 600] : [], cancelled: chance(0.03) });
    if (hasFiller) call.say(at + 100, at + 600);
    if (chance(0.25)) {
      const confirmed = chance(0.7);
      for (const source of sources) call.reply(at + between(100, 600), { source, confirmed });
    }
    if (chance(0.2)) {
      const tool = `tool_${turn}`;
      for (const source of sources) call.ask(at + between(650, 700), { source, tool });
      if (chance(0.3)) call.ask(at + 800, { source: "wording" });
    }
    const speechEnd = end + (chance(0.1) ? between(0, 7000) : -5);
    const failed = chance(0.15);
    call.say(at + 800, speechEnd, {
      sent: chance(0.2) ? 0 : 8000,
      synthesis: failed ? false : { provider: `voice_${turn % 5}` },
      transmission: chance(0.05) ? false : { errorType: failed ? "TTSError" : null },
    });
    if (chance(0.2)) call.bargeIn(end + between(-1000, 3000));
    if (chance(0.1)) call.suppressed(end + between(-1000, 3000));
    if (chance(0.05)) call.logMissingAudio(speechEnd);
    at = end;
  }
  return { call, endMs: at + 8000 };
}

/** Turns that crowd and overlap, with late hooks, skewed clocks and reused synthesis spans. */
export function hurriedCall(seed: number, turns: number, call = new CallScript()) {
  const random = new Random(seed, 1);
  const chance = (share: number) => random.chance(share);
  const between = (low: number, high: number) => random.between(low, high);
  const sources = (["hook", "events", "logs"] as const).filter(() => chance(0.7));
  const skewMs = { hook: 0, events: between(-400, 2000), logs: between(-900, 0) };
  const dated = (source: keyof typeof skewMs, atMs: number) =>
    source === "logs" && seed % 2 ? Math.floor(atMs / 1000) * 1000 : atMs + skewMs[source];
  call.greeting();
  let at = 2000;
  for (let turn = 0; turn < turns; turn++) {
    at += chance(0.5) ? between(-300, 600) : between(600, 5000);
    if (chance(0.9)) call.input(at);
    const end = at + between(900, 3000);
    if (chance(0.05)) call.lostTurn();
    else call.turn(at + 20, end);
    if (chance(0.35)) {
      const confirmed = chance(0.7);
      for (const source of sources) call.reply(dated(source, at + 150), { source, confirmed });
    }
    if (chance(0.35)) {
      for (const source of sources) {
        const lateMs = source === "hook" && chance(0.3) ? between(0, 3000) : 0;
        call.ask(dated(source, at + 300) + lateMs, { source, tool: `tool_${turn}` });
      }
    }
    if (chance(0.15)) {
      const leftOpen = { endMs: call.startMs + end + between(0, 8000) };
      call.say(at + 400, end - 5, { sent: 0, synthesis: leftOpen });
    } else call.say(at + 400, end - 5, chance(0.2) ? { synthesis: false } : {});
    if (chance(0.2)) call.bargeIn(end + between(-500, 1500));
    if (chance(0.2)) call.suppressed(end + between(-500, 1500));
    if (chance(0.15)) call.logMissingAudio(end + between(-900, 900));
    at = end;
  }
  return { call, endMs: at + 8000 };
}

/** A simulated call, with the reports that its caller's browser would send, and when each is sent. */
export function meteredCall(seed: number, turns: number, startMs?: number) {
  const call = simulateCall({ seed, turns, startMs, conversationId: "c1", faultShare: 0.1 });
  const read = (request: object) => readParsedTraces(request, { questions: [] }).evidence;
  const timed = read(toOtlpJson(call.spans)).map((piece) => ({ piece, atMs: exportedAtMs(piece) }));
  for (const { report, atMs } of meterCall(call, new Random(seed, 0))) {
    timed.push(...read(encodeReport(report)).map((piece) => ({ piece, atMs })));
  }
  return { timed, endMs: call.endMs };
}

/** One or two calls of a caller, in the order of export, with some pieces late. */
export const arrivingCalls = fc
  .record({
    kind: fc.constantFrom("rough", "hurried", "metered"),
    seed: fc.nat(1_000_000),
    returns: fc.boolean(),
    hasRoot: fc.boolean(),
    delaysMs: fc.array(
      fc.oneof({ weight: 5, arbitrary: fc.constant(0) }, fc.integer({ min: 0, max: 200_000 })),
      { minLength: 7, maxLength: 23 },
    ),
  })
  .map(({ kind, seed, returns, hasRoot, delaysMs }) => {
    const make = (turns: number, startMs: number) => {
      if (kind === "metered") return meteredCall(seed + turns, turns, startMs);
      const script = new CallScript({}, startMs);
      const { call, endMs } = (kind === "rough" ? roughCall : hurriedCall)(
        seed + turns,
        turns,
        script,
      );
      if (hasRoot) call.root(endMs - 7000, { disconnect: endMs - 9000 });
      const timed = call.evidence.map((piece) => ({ piece, atMs: exportedAtMs(piece) }));
      return { timed, endMs: startMs + endMs };
    };
    const first = make(40, EPOCH_MS);
    return [...first.timed, ...(returns ? make(14, first.endMs).timed : [])]
      .map(({ piece, atMs }, at) => ({ piece, atMs: atMs + delaysMs[at % delaysMs.length] }))
      .sort((left, right) => left.atMs - right.atMs)
      .map(({ piece }) => piece);
  });
