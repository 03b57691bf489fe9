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

/** The status of a tool that refused to act. */
const BLOCKED = "blocked";

/** Picks the requests for confirmation, and their replies, out of a conversation's tool calls. */
export function readSteps(saved: SavedConversation, channel: unknown): Step[] | null {
  if (!saved.tool_calls) return readAudit(saved);
  const inputs = placeInputs(saved, channel);
  const steps = saved.tool_calls.flatMap((call): Step | [] => {
    const { turn, opensTurn } = inputs[call.after_user_turn ?? -1] ?? OUTSIDE_THE_TURNS;
    const tool = toName(call.tool);
    if (call.source === RESUMED_TOOL_SOURCE) {
      const confirmed = call.result_status !== TOOL_STATUS.declined;
      const hasRun = confirmed && call.result_status !== BLOCKED;
      const toolOutcome = hasRun
        ? outcomeOfConfirmed(call.is_error, call.result_status)
        : "not_run";
      return { kind: "reply", turn, tool, confirmed, toolOutcome, opensTurn, original: call };
    }
    return call.result_status === TOOL_STATUS.awaitingConfirmation
      ? { kind: "request", turn, tool }
      : [];
  });
  return steps.length > 0 ? steps : (readAudit(saved) ?? steps);
}

/** An audit entry holds a reply, and the text of its question, which says which turn asked it. */
function readAudit({ audit, turns }: SavedConversation): Step[] | null {
  const steps = audit?.flatMap((entry): Step[] => {
    if (entry.kind !== "confirmation") return [];
    const tool = toName(entry.tool);
    const earlier = turns.slice(0, entry.after_user_turn ?? undefined);
    const asked =
      earlier.findLastIndex(({ bot }) => bot?.some((text) => text === entry.state?.question)) + 1;
    const reply: Step = {
      kind: "reply",
      turn: asked > 0 && asked < turns.length ? asked + 1 : null,
      tool,
      confirmed: entry.arguments?.confirmed !== false,
      toolOutcome: "unknown",
      opensTurn: true,
      original: entry,
    };
    return asked > 0 ? [{ kind: "request", turn: asked, tool }, reply] : [reply];
  });
  return steps?.length ? steps : null;
}

/**
 * `after_user_turn` numbers the agent's inputs from 0, and a turn has one for each transcript: none,
 * one or several. A voice call's input 0 starts the session. The REST channel has no such input.
 */
function placeInputs({ turns }: SavedConversation, channel: unknown): InputPlace[] {
  const inputs = turns.flatMap(({ extra }, index) =>
    Array.from({ length: extra.heard?.length ?? 1 }, (_, nth) => ({
      turn: index + 1,
      opensTurn: nth === 0,
    })),
  );
  return channel === "rest" ? inputs : [OUTSIDE_THE_TURNS, ...inputs];
}
