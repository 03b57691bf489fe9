import type { Step } from "../../../processor/recorded/run.js";
import { toName } from "../../names.js";
import { outcomeOfConfirmed } from "../rasa/events.js";
import { RESUMED_TOOL_SOURCE, TOOL_STATUS } from "../rasa/names.js";
import type { SavedConversation } from "./schema.js";

interface InputPlace {
  readonly turn: number | null;
  readonly opensTurn: boolean;
}

const OUTSIDE_THE_TURNS: InputPlace = { turn: null, opensTurn: true };

/** Picks the requests for confirmation, and their replies, out of a conversation's tool calls. */
export function readSteps(saved: SavedConversation, channel: unknown): Step[] | null {
  if (!saved.tool_calls) return null;
  const inputs = placeInputs(saved, channel);
  return saved.tool_calls.flatMap((call): Step | [] => {
    const { turn, opensTurn } = inputs[call.after_user_turn ?? -1] ?? OUTSIDE_THE_TURNS;
    const tool = toName(call.tool);
    if (call.source === RESUMED_TOOL_SOURCE) {
      const confirmed = call.result_status !== TOOL_STATUS.declined;
      const toolOutcome = confirmed
        ? outcomeOfConfirmed(call.is_error, call.result_status)
        : "not_run";
      return { kind: "reply", turn, tool, confirmed, toolOutcome, opensTurn, original: call };
    }
    return call.result_status === TOOL_STATUS.awaitingConfirmation
      ? { kind: "request", turn, tool }
      : [];
  });
}

/**
 * `after_user_turn` numbers the agent's inputs from 0, and a turn has one for each transcript: none,
 * one or several. A voice call's input 0 starts the session. The REST channel has no such input.
 */
function placeInputs({ turns }: SavedConversation, channel: unknown): InputPlace[] {
  const inputs = turns.flatMap(({ extra }, index) =>
    Array.from({ length: extra?.heard?.length ?? 1 }, (_, nth) => ({
      turn: index + 1,
      opensTurn: nth === 0,
    })),
  );
  return channel === "rest" ? inputs : [OUTSIDE_THE_TURNS, ...inputs];
}
