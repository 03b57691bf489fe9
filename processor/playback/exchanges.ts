import type { MessageVerdict, TurnVerdict } from "../model/verdict.js";
import { sentSpeech } from "../rules/delivery.js";

/**
 * What a client takes for one turn: the agent's response to an input, and every prompt that silence
 * timeouts add to it, which the client cannot tell from more speech.
 */
export interface Exchange {
  readonly lead: TurnVerdict;
  readonly turns: TurnVerdict[];
  /** The messages that sent speech, or may have. */
  readonly voiced: MessageVerdict[];
  /** The number of its report, if the client saw the same inputs as the agent did. */
  readonly sequence: number;
}

export function exchangesOf(turns: readonly TurnVerdict[]): Exchange[] {
  const exchanges: Exchange[] = [];
  let folded = 0;
  for (const turn of turns) {
    const voiced = turn.messages.filter((message) => sentSpeech(message) !== false);
    const open = exchanges.at(-1);
    // After a lost turn there is no knowing whose response a prompt followed.
    if (turn.trigger === "silence" && open && open.lead.turn + open.turns.length === turn.turn) {
      open.turns.push(turn);
      open.voiced.push(...voiced);
      folded += 1;
    } else {
      exchanges.push({ lead: turn, turns: [turn], voiced, sequence: turn.turn - folded });
    }
  }
  return exchanges;
}
