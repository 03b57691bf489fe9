import { inWords, type Reason, type Worded } from "./reason.js";
import type { Verdicts } from "./verdict.js";

export function withWords<Item extends { readonly reason: Reason }>(
  item: Item,
): Omit<Item, "reason"> & { readonly reason: string } {
  return { ...item, reason: inWords(item.reason) };
}

export type WordedVerdicts = Worded<Verdicts>;

export function wordVerdicts(verdicts: Verdicts): WordedVerdicts {
  return {
    ...verdicts,
    turns: verdicts.turns.map((turn) => ({
      ...turn,
      reason: inWords(turn.reason),
      messages: turn.messages.map(withWords),
    })),
    confirmations: verdicts.confirmations.map((confirmation) => ({
      ...withWords(confirmation),
      claim_reasons: {
        audio_in_turn: inWords(confirmation.claim_reasons.audio_in_turn),
        delivered_before_yes: inWords(confirmation.claim_reasons.delivered_before_yes),
      },
      conflicts: confirmation.conflicts.map(inWords),
    })),
    unbound_events: verdicts.unbound_events.map(withWords),
  };
}
