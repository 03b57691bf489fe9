import type { Block } from "../../model/block.js";
import type { Work } from "../../model/evidence.js";
import { groupBy, latestAt, positionAt } from "../../model/order.js";
import type { Trigger } from "../../model/verdict.js";
import type { CutIn, Joined, JoinedTurn } from "../joined.js";
import { type Caller, cutInAfter, cutInOn, hangUpBy } from "./cut-ins.js";
import { type Exchange, exchangesOf } from "./exchanges.js";
import { utterancesOf } from "./inputs.js";
import { messagesOf } from "./messages.js";
import { runningExchanges } from "./running.js";
import { speechesOf } from "./speech.js";

/** A caller who hangs up this soon after an input with no reply gave up on one that was coming. */
const HANG_UP_REACH_MS = 3000;

const NONE: readonly never[] = [];

export function joinLiveKit(block: Block): Joined {
  const { call, carry } = block;
  // With turns committed by hand, closing the session commits one more.
  const hungUpAtMs = call.root?.disconnectMs ?? Infinity;
  const utterances = utterancesOf(block.inputs).filter(({ beganAtMs }) => beganAtMs < hungUpAtMs);
  const speeches = speechesOf(block);
  const exchanges = exchangesOf(utterances, speeches);
  const caller: Caller = { utterances, typed: exchanges.filter(isTyped), root: call.root };
  const workOf = workByExchange(block.work, exchanges);
  const running = call.root ? new Set() : runningExchanges(exchanges, speeches);

  const turns = exchanges.map((exchange, position): JoinedTurn => {
    const { id, atMs, endMs, input, steps } = exchange;
    const number = carry.turnNumber + position + 1;
    const messages = messagesOf(block, steps, caller);
    return {
      id,
      number,
      trigger: triggerOf(exchange, number),
      atMs,
      endMs,
      input,
      messages,
      work: workOf.get(exchange) ?? [],
      cutIn: firstCutIn(exchange, caller),
      processingMs: null,
      turnsLostAfter: 0,
      hasLostSpeech:
        messages.length === 0 &&
        exchange.speeches.some(({ span }) => typeof span?.reportedWaitMs === "number"),
      isRunning: running.has(exchange),
    };
  });
  return {
    turns,
    // Each input that LiveKit accepts begins a turn.
    inputs: NONE,
    orphans: NONE,
    afterMissingTurns: NONE,
    turnNumber: carry.turnNumber + turns.length,
    provider: (block.syntheses.at(-1) ?? carry).provider,
    turnOwning: (atMs) => turnToAsk(turns, atMs),
  };
}

/** A request is for the agent's next answer, so one between turns is for what it says unprompted. */
function turnToAsk(turns: readonly JoinedTurn[], atMs: number): JoinedTurn | undefined {
  const position = positionAt(turns, atMs);
  const [latest, next] = [turns[position], turns[position + 1]];
  if (latest && atMs <= latest.endMs) return latest;
  return next?.trigger === "speech" ? undefined : next;
}

function isTyped({ isPrompted, input }: Exchange): boolean {
  return isPrompted && typeof input?.acceptedAtMs !== "number";
}

/** LiveKit has no silence timeout of its own: the app speaks up unprompted. */
function triggerOf({ input, isPrompted, speeches }: Exchange, number: number): Trigger {
  const isSpanLost = !input && !speeches[0]?.span;
  if (number === 1 && (!isPrompted || isSpanLost)) return "greeting";
  return isPrompted ? "speech" : "silence";
}

/** Work that is no step's, such as a model call inside a tool, goes by its time. */
function workByExchange(
  work: readonly Work[],
  exchanges: readonly Exchange[],
): Map<Exchange | undefined, Work[]> {
  const owners = new Map<Work | undefined, Exchange>();
  for (const exchange of exchanges) {
    for (const { model, tools } of exchange.steps) {
      for (const one of [model, ...tools]) owners.set(one, exchange);
    }
  }
  return groupBy(work, (one) => owners.get(one) ?? latestAt(exchanges, one.atMs));
}

function firstCutIn({ input, speeches, endMs }: Exchange, caller: Caller): CutIn | undefined {
  if (input && speeches.length === 0) {
    return cutInAfter(input, caller) ?? hangUpBy(endMs + HANG_UP_REACH_MS, caller);
  }
  const cutIns = speeches.flatMap((speech) => cutInOn(speech, caller) ?? []);
  return cutIns.sort((left, right) => left.atMs - right.atMs)[0];
}
