import { TOOL_OUTCOMES, type ToolOutcome } from "../../processor/model/evidence.js";
import type { FindingSummary, ToolSummary } from "../../store/findings.js";
import { count } from "./format.js";
import { TOOL_WORDS } from "./words.js";

export const UNNAMED_TOOL = "Tool not known";

export const TOOL_HEADINGS = [
  "Tool",
  "Findings",
  "Accepted undelivered",
  ...TOOL_OUTCOMES.map((outcome) => TOOL_WORDS[outcome]),
];

/** One for each of the `TOOL_HEADINGS` after the first. */
export function toolFigures(tool: ToolSummary): string[] {
  const outcomes = TOOL_OUTCOMES.map((outcome) => tool[outcome]);
  return [tool.findings, tool.accepted_undelivered, ...outcomes].map((figure) => count(figure));
}

/** How many actions went through. One whose outcome is unknown may have, so it is never a zero. */
export function actionsInWords({ tools }: FindingSummary): { figure: string; detail: string } {
  const total = (outcome: ToolOutcome): number =>
    tools.reduce((sum, tool) => sum + tool[outcome], 0);
  const [succeeded, unknown] = [total("succeeded"), total("unknown")];
  if (unknown === 0) return { figure: count(succeeded), detail: "every outcome is known" };
  return {
    figure: succeeded === 0 ? "Not known" : `At least ${count(succeeded)}`,
    detail: `${count(unknown)} with an unknown outcome`,
  };
}
