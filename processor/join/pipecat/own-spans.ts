import type { Block } from "../../model/block.js";
import type { Input, Synthesis, Work } from "../../model/evidence.js";
import { between, groupBy, latestAt } from "../../model/order.js";
import type { CutIn, Joined, JoinedTurn, Message } from "../joined.js";
import { messageOf } from "./message.js";
import { silentSyntheses } from "./silence.js";

/** Speech that ends this close to the end of the call was stopped by it. */
const CLOSING_MS = 500;

/** A caller who speaks or leaves this soon after a turn's last span gave up on what was coming. */
const CUT_IN_REACH_MS = 3000;

const NONE: readonly never[] = [];

/** Where a turn begins: at an input, or with the greeting. */
interface Start {
  readonly id: string;
  readonly atMs: number;
  readonly input: Input | undefined;
}

/** Turns and messages, of which nothing is known to have been sent. */
export function joinOwnSpans(block: Block): Joined {
  const { call, carry } = block;
  const steps = [...block.work, ...block.syntheses].sort((left, right) => left.atMs - right.atMs);
  const starts = startsOf(block.inputs, steps);
  const stepsOf = groupBy(steps, ({ atMs }) => latestAt(starts, atMs));
  const silent = silentSyntheses(block);

  const turns = starts.map((start, position): JoinedTurn => {
    const own = stepsOf.get(start) ?? NONE;
    const endMs = own.reduce((last, step) => Math.max(last, step.endMs), start.atMs);
    const next = starts[position + 1];
    const messages = own
      .filter((step) => step.kind === "synthesis")
      .map((step) => (silent.has(step) ? silentMessage(block, step) : messageOf(block, step)));
    return {
      ...start,
      number: carry.turnNumber + position + 1,
      trigger: start.input ? "speech" : "greeting",
      endMs,
      messages,
      work: own.filter((step) => step.kind === "work"),
      cutIn: cutInBy(endMs + CUT_IN_REACH_MS, next?.input, block),
      processingMs: null,
      turnsLostAfter: 0,
      // A speech-to-speech model writes no speech spans, nor does a service that is not traced.
      hasLostSpeech: block.syntheses.length === 0,
      isRunning: !next && !call.root,
    };
  });
  return {
    turns,
    inputs: NONE,
    orphans: NONE,
    afterMissingTurns: NONE,
    turnNumber: carry.turnNumber + turns.length,
    provider: (block.syntheses.at(-1) ?? carry).provider,
    turnOwning: (atMs) => latestAt(turns, atMs),
    lacksAgentFile: true,
  };
}

/** A transcript that the agent did nothing about before the next is part of that one. */
function startsOf(inputs: readonly Input[], steps: readonly (Work | Synthesis)[]): Start[] {
  const starts: Start[] = inputs
    .filter(({ atMs }, position) => {
      const next = inputs[position + 1];
      return !next || between(steps, atMs, next.atMs).length > 0;
    })
    .map((input) => ({ id: input.id, atMs: input.atMs, input }));
  const [first] = steps;
  if (!first || first.atMs >= (starts[0]?.atMs ?? Infinity)) return starts;
  return [{ id: first.id, atMs: first.atMs, input: undefined }, ...starts];
}

function silentMessage(block: Block, synthesis: Synthesis): Message {
  const { endMs, wasInterrupted } = synthesis;
  const hangUp = cutInBy(endMs + CLOSING_MS, undefined, block);
  const by = hangUp?.by ?? (wasInterrupted ? "barge-in" : undefined);
  return {
    ...messageOf(block, synthesis),
    made: "none",
    sent: "none",
    sentBytes: 0,
    firstByteMs: null,
    cutIn: by && { by, atMs: endMs },
  };
}

/** The caller's next input or the end of the call, if that came by a time. */
function cutInBy(byMs: number, next: Input | undefined, { call }: Block): CutIn | undefined {
  const atMs = next?.beganAtMs ?? call.root?.endMs ?? Infinity;
  return atMs <= byMs ? { by: next ? "barge-in" : "hang-up", atMs } : undefined;
}
