import type { Evidence, Source } from "../../processor/model/evidence.js";
import { groupBy } from "../../processor/model/order.js";
import { Random } from "../../simulator/random.js";
import { CallScript } from "./call.js";
import { exportedAtMs } from "./random-call.js";

/** What happens between a request for confirmation and its yes. Only the last two should page. */
export const AUDIBLE_PLOTS = ["healthy", "asked again", "repeated aloud"] as const;
export const SILENT_PLOTS = ["silent", "silent, then a prompt"] as const;
export type Plot = (typeof AUDIBLE_PLOTS)[number] | (typeof SILENT_PLOTS)[number];

interface TurnPlan {
  via?: "speech" | "silence";
  takesYes?: boolean;
  asks?: boolean;
  isSilent?: boolean;
  /** The yes comes while the turn still runs, and is taken in by it. */
  absorbsYes?: boolean;
}

/** A call with one yes, often hurried, and often long enough to be cut into blocks around it. */
export function confirmingCall(seed: number, plot: Plot) {
  const random = new Random(seed, 2);
  const between = (low: number, high: number) => random.between(low, high);
  const chosen = (["hook", "events", "logs"] as const).filter(() => random.chance(0.5));
  const sources = chosen.length > 0 ? chosen : (["logs"] as const);
  const call = new CallScript().greeting();
  let at = 1000;

  const wait = (low: number, high: number) => {
    at += between(low, high);
    return at;
  };
  const takeYes = () => {
    wait(100, 1500);
    for (const source of sources) call.reply(at + between(0, 5), { source });
  };
  const say = (sent = 8000) => call.say(wait(5, 900), wait(210, 1500), { sent });
  const addTurn = ({ via = "speech", takesYes, asks, isSilent, absorbsYes }: TurnPlan = {}) => {
    const inputAt = random.chance(0.5) ? wait(600, 1500) : wait(1500, 8000);
    call.input(inputAt, { via }).turn(wait(5, 40), 0);
    const position = call.evidence.length - 1;
    if (takesYes) takeYes();
    const fillersAtMs = [];
    if (random.chance(0.3)) {
      say();
      fillersAtMs.push(call.startMs + at);
    }
    if (asks) {
      if (random.chance(0.2)) say();
      wait(100, 1500);
      for (const source of sources) call.ask(at + between(0, 4), { source });
    }
    say(isSilent ? 0 : 8000);
    if (absorbsYes) {
      call.input(wait(1800, 4000));
      takeYes();
      say();
    }
    const first = call.evidence.slice(position).find(({ kind }) => kind === "synthesis");
    Object.assign(call.evidence[position], {
      endMs: call.startMs + wait(2, 10),
      reportedWaitMs: Number(first?.atMs) - call.startMs - inputAt,
      fillersAtMs,
    });
  };

  for (let left = between(0, 12); left >= 1; left--) addTurn();
  const absorbsYes = (plot === "healthy" || plot === "silent") && random.chance(0.2);
  addTurn({ asks: true, isSilent: plot !== "healthy", absorbsYes });
  if (plot === "asked again" || plot === "repeated aloud")
    addTurn({ asks: plot === "asked again" });
  if (plot === "silent, then a prompt") addTurn({ via: "silence" });
  if (!absorbsYes) addTurn({ takesYes: true });
  for (let left = between(0, 4); left >= 1; left--) addTurn();
  const disconnect = wait(5000, 15_000);
  call.turn(wait(5, 10), wait(20, 100), { reportedWaitMs: null });
  if (random.chance(0.8)) call.root(at + 50, { disconnect });
  return { evidence: call.evidence, sources, batchMs: between(300, 5000) };
}

/** Where a piece comes from: the hook's spans leave with the agent's own. */
export function streamOf(piece: Evidence): "spans" | Source {
  return "source" in piece && piece.source !== "hook" ? piece.source : "spans";
}

/** Each stream's pieces, gathered for `batchMs` at a time, and when each batch leaves. */
export function batchesOf(evidence: readonly Evidence[], batchMs: number) {
  const leavesAtMs = (piece: Evidence) => Math.ceil(exportedAtMs(piece) / batchMs) * batchMs;
  const batches = groupBy(evidence, (piece) => `${streamOf(piece)} ${leavesAtMs(piece)}`);
  return [...batches.values()].map((pieces) => ({ pieces, atMs: leavesAtMs(pieces[0]) }));
}

/** The same evidence, with one source's reports dated otherwise. */
export function redated(
  evidence: readonly Evidence[],
  source: Source,
  change: (atMs: number) => number,
): Evidence[] {
  return evidence.map((piece) =>
    "source" in piece && piece.source === source
      ? { ...piece, atMs: change(Number(piece.atMs)) }
      : piece,
  );
}

export const toWholeSecond = (atMs: number) => Math.floor(atMs / 1000) * 1000;
