import { STAGES, type Stages } from "../processor/model/verdict.js";

export const HOW_TO_REPORT_WORK =
  "Add spans whose `gen_ai.operation.name` is `chat` or `execute_tool` to the call's trace. " +
  "For Rasa, the hook from `deadair init` does that.";

/** Such as "speech 0.2 s, other 1.4 s (not reported, and so within other: tools, model)". */
export function describeStages(stages: Stages, format: (durationMs: number) => string): string {
  const known = STAGES.flatMap((stage) => {
    const stageMs = stages[stage];
    return stageMs === null ? [] : `${stage} ${format(stageMs)}`;
  }).join(", ");
  const unknown = STAGES.filter((stage) => stages[stage] === null).join(", ");
  return unknown ? `${known} (not reported, and so within other: ${unknown})` : known;
}
