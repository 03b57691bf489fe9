import type { TurnVerdict, WorkCall } from "../../processor/model/verdict.js";
import { seconds } from "../pages/format.js";
import { SIGNS } from "../pages/words.js";
import type { Mark } from "./marks.js";

const OUTCOME_NOTES: Partial<
  Record<WorkCall["outcome"], { tone: "bad" | "unknown"; text: string }>
> = {
  failed: { tone: "bad", text: ", failed" },
  unknown: { tone: "unknown", text: ", outcome unknown" },
};

const MAX_PACKED_ROWS = 3;

export const isWork = ({ lane }: Mark): boolean => lane === "model" || lane === "tool";

/** A server turn's model and tool calls. A tool call that an earlier release stored has no start. */
export function workMarks({ models, tools, turn }: TurnVerdict): Mark[] {
  return [
    ...models.map((call) => workMark("model", call, turn)),
    ...tools.map((call) => workMark("tool", call, turn)),
  ].filter(({ fromMs }) => Number.isFinite(fromMs));
}

function workMark(lane: "model" | "tool", call: WorkCall, turn: number): Mark {
  const { name, ms, waited_ms: waitedMs, started_at_ms: fromMs } = call;
  const note = OUTCOME_NOTES[call.outcome];
  const label = name ?? `${lane === "model" ? "Model" : "Tool"} call`;
  const isPartly = waitedMs !== null && seconds(waitedMs) !== seconds(ms);
  const counted = isPartly ? `; ${duration(waitedMs)} of it counts in the answer's wait` : "";
  return {
    lane,
    look: `${lane} ${note?.tone ?? ""}`,
    sign: note ? SIGNS[note.tone] : "",
    label,
    text: `${label}: ${duration(ms)}${note?.text ?? ""}${counted}`,
    fromMs,
    toMs: fromMs + ms,
    turn,
  };
}

/** Never rounds some time to none. */
export function duration(durationMs: number): string {
  return durationMs > 0 && durationMs < 10 ? `<${seconds(10)}` : seconds(durationMs);
}

/** Puts calls that overlap in different rows, as far as a few rows allow. `marks` are in time order. */
export function packedRows(marks: readonly Mark[]): Mark[][] {
  const rows: Mark[][] = [];
  for (const mark of marks) {
    const free = rows.find((row) => (row.at(-1)?.toMs ?? 0) <= mark.fromMs);
    const row = free ?? rows[MAX_PACKED_ROWS - 1];
    if (row) row.push(mark);
    else rows.push([mark]);
  }
  return rows;
}
