/** Text may hold `code`, and no other markup. */
export interface Runbook {
  /** What it means for callers. */
  readonly meaning: string;
  /** In order. */
  readonly checks: readonly string[];
  readonly causes: readonly string[];
  /** How to find the actions that may need undoing. */
  readonly undo: string;
}

export const UNDO_LISTED =
  "Each finding names its tool, the reply and the tool's outcome. Where the reply is `confirmed` and the outcome is `succeeded` or `unknown`, look up the conversation id in the system that the tool writes to, then reverse the action or ask the customer again. `/api/findings.csv?accepted=true&review=open` gives the accepted ones as a spreadsheet.";

export const UNDO_IF_ACCEPTED =
  "This alert alone does not mean that an action ran. `/findings?accepted=true&review=open` lists those that followed an undelivered question.";

export const UNDO_AFTER_CATCH_UP =
  "Evidence that was queued is judged when deadair catches up, and any finding alerts then. Afterwards, check `/findings?accepted=true&review=open`.";

export const UNDO_UNSEEN =
  "deadair cannot list what it did not see. Save the trackers of the affected conversations, and run `deadair audit` on them with any trace files that you keep. Without traces, treat each confirmed tool call in that period as unverified.";
