import type { Block } from "../../model/block.js";
import type { Input, Turn } from "../../model/evidence.js";
import { groupBy, latestAt, mapped, positionAt } from "../../model/order.js";
import type { Joined, JoinedTurn } from "../joined.js";
import { firstCutIn, messageOf, wasTalkedOver } from "./messages.js";
import { joinSpeech, type Speech, turnOwning, turnsLostBetween } from "./speech.js";

/** A turn starts within this long of its input, or of the turn that it was queued behind. */
const INPUT_REACH_MS = 2000;

/** How closely the agent's own figure for a wait must point back at an older input. */
const REPORTED_WAIT_SLACK_MS = 250;

/** A whole filler is announced just after its speech ends. */
const FILLER_SLACK_MS = 50;

const NONE: readonly never[] = [];

export function joinRasa(block: Block): Joined {
  const speechOf = byTurn(joinSpeech(block), ({ turn }) => turn);
  const workOf = byTurn(block.work, ({ atMs, parentId }) => turnOwning(block, atMs, parentId));
  const orphans = speechOf(undefined);

  const turns: JoinedTurn[] = [];
  const afterMissingTurns: Turn[] = [];
  let number = block.carry.turnNumber;
  block.turns.forEach((span, position) => {
    if ((span.index ?? 0) > number + 1) afterMissingTurns.push(span);
    number = span.index ?? number + 1;
    const said = speechOf(span);
    const previous = position > 0 ? block.turns[position - 1] : undefined;
    const unused = unusedInput(block, span, previous);
    if (isAddedByHangUp(span, said, unused)) return;
    const input = unused && startedBy(span, unused, previous, said) ? unused : undefined;
    const fillers = claimFillers(span, said);
    const last = said.at(-1);
    const next = block.turns[position + 1];
    const succeededAtMs = Math.min(
      next?.atMs ?? Infinity,
      orphans[positionAt(orphans, span.atMs) + 1]?.atMs ?? Infinity,
    );
    turns.push({
      id: span.id,
      number,
      trigger: input?.via ?? (number === 1 ? "greeting" : "speech"),
      atMs: span.atMs,
      endMs: span.endMs,
      input,
      messages: mapped(said, (one) =>
        messageOf(
          block,
          one,
          fillers.includes(one),
          one === last && wasTalkedOver(block, one, succeededAtMs),
        ),
      ),
      work: workOf(span),
      cutIn: firstCutIn(block, span, span.atMs, Math.max(span.endMs, last?.endMs ?? 0)),
      processingMs: span.processingMs,
      turnsLostAfter: next ? turnsLostBetween(span, next) : null,
      hasLostSpeech: said.length === 0 && span.reportedWaitMs !== null,
      isRunning: false,
    });
  });
  return {
    turns,
    inputs: block.inputs,
    orphans: mapped(orphans, (one) => messageOf(block, one, false, false)),
    afterMissingTurns,
    turnNumber: number,
    provider: (block.syntheses.at(-1) ?? block.carry).provider,
    turnOwning(atMs, parentId) {
      const span = turnOwning(block, atMs, parentId);
      return turns.findLast(({ id }) => id === span?.id);
    },
  };
}

/** Most blocks have one turn that owns everything, and need no map. */
function byTurn<Item>(
  items: readonly Item[],
  ownerOf: (item: Item) => Turn | undefined,
): (turn: Turn | undefined) => readonly Item[] {
  const first = items[0] && ownerOf(items[0]);
  if (items.every((item) => ownerOf(item) === first))
    return (turn) => (turn === first ? items : NONE);
  const groups = groupBy(items, ownerOf);
  return (turn) => groups.get(turn) ?? NONE;
}

/** The last input before a turn, unless it came early enough to have started the one before. */
function unusedInput(block: Block, span: Turn, previous: Turn | undefined): Input | undefined {
  const input = latestAt(block.inputs, span.atMs);
  return input && previous && input.atMs <= previous.atMs ? undefined : input;
}

function isAddedByHangUp(span: Turn, said: readonly Speech[], input: Input | undefined): boolean {
  const prompted = input !== undefined && span.atMs - input.atMs <= INPUT_REACH_MS;
  return said.length === 0 && span.reportedWaitMs === null && !prompted;
}

/** A backchannel writes a final transcript too, and must not be taken for a typed turn's input. */
function startedBy(
  span: Turn,
  input: Input,
  previous: Turn | undefined,
  said: readonly Speech[],
): boolean {
  const readyAtMs = Math.max(input.atMs, previous?.endMs ?? 0);
  if (span.atMs - readyAtMs <= INPUT_REACH_MS) return true;
  // A stalled agent starts its turn late, and only its own figure then tells it from a typed one.
  const firstSentAtMs = said[0]?.transmission?.firstSentAtMs ?? Number.NaN;
  const reportedStartMs = firstSentAtMs - (span.reportedWaitMs ?? Number.NaN);
  return Math.abs(reportedStartMs - input.atMs) <= REPORTED_WAIT_SLACK_MS;
}

function claimFillers(span: Turn, said: readonly Speech[]): readonly Speech[] {
  if (span.fillersAtMs.length === 0) return NONE;
  const fillers: Speech[] = [];
  for (const atMs of span.fillersAtMs.toSorted((left, right) => left - right)) {
    const filler = said.find(
      (one) => one.endMs >= atMs - FILLER_SLACK_MS && !fillers.includes(one),
    );
    if (filler) fillers.push(filler);
  }
  return fillers;
}
