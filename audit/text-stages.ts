import { describeStages, HOW_TO_REPORT_WORK } from "../report/stage-words.js";
import { capitalised, counted, formatMs, formatShare, UNKNOWN_VALUE } from "../report/words.js";
import { paragraph, table } from "./layout.js";
import type { Part, StageTally } from "./stage-tally.js";

const TOOLS_SHOWN = 5;
const MAX_NAME_LENGTH = 50;

/** Why the answers took as long as they did. */
export function stagesText(tally: StageTally): string {
  const { withWork, withoutWork, slowest } = tally;
  if (slowest.length === 0) {
    return paragraph("Not reported: only the agent's spans show where an answer's wait went.");
  }
  const answers = slowest.map(({ conversation_id, turn, answer_ms, answer_stages_ms: stages }) =>
    paragraph(
      `${conversation_id}, turn ${turn}, ${formatMs(answer_ms)}: ${stages && describeStages(stages, formatMs)}`,
      "  - ",
    ),
  );
  return [
    withWork > 0 && stageTable(tally),
    withoutWork > 0 &&
      paragraph(
        `Tool and model time is not reported for ${counted(withoutWork, "answer")}` +
          `${withWork > 0 ? ", which the table leaves out" : ""}. ${HOW_TO_REPORT_WORK}`,
      ),
    paragraph("The slowest answers:"),
    ...answers,
  ]
    .filter(Boolean)
    .join("");
}

function stageTable({ stages, tools, withWork, hasModels }: StageTally): string {
  const waitedMs = [...stages.values()].reduce((sum, { totalMs }) => sum + totalMs, 0);
  const row = (name: string, { totalMs, longestMs }: Part): string[] => [
    name.length > MAX_NAME_LENGTH ? `${[...name].slice(0, MAX_NAME_LENGTH).join("")}…` : name,
    formatMs(totalMs / withWork),
    formatShare(waitedMs > 0 ? totalMs / waitedMs : null),
    formatMs(longestMs),
  ];
  const toolRows = [...tools]
    .sort(([, left], [, right]) => right.totalMs - left.totalMs)
    .slice(0, TOOLS_SHOWN)
    .map(([name, part]) => row(`  ${name ?? UNKNOWN_VALUE}`, part));
  const rows = [...stages].flatMap(([stage, part]) => [
    stage === "model" && !hasModels
      ? ["Model", "not reported", "", ""]
      : row(capitalised(stage), part),
    ...(stage === "tools" ? toolRows : []),
  ]);
  return table([[`${counted(withWork, "answer")}, server`, "mean", "share", "max"], ...rows], 1);
}
