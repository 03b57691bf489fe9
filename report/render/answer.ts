import { STAGES } from "../../processor/model/verdict.js";
import { measuredBy } from "../causes/explain.js";
import type { AnswerParts, Report, WorkRow } from "../shape.js";
import { describeCause } from "../summary.js";
import {
  capitalised,
  counted,
  formatChange,
  formatMs,
  formatNumber,
  listNames,
  NO_FIGURE,
  shownName,
  UNKNOWN_VALUE,
} from "../words.js";
import { type Cell, present, type Section, type Table } from "./document.js";

/** The JSON has the rest. */
const NAMES_SHOWN = 8;
const NOT_REPORTED = "not reported";

export function causesSection({
  comparison: { causes, baseline },
  ...now
}: Report): Section | null {
  const [first] = causes;
  if (!first || !baseline) return null;
  const [wait, name] =
    measuredBy(first.measure) === "answer"
      ? (["answer_ms", "the answer"] as const)
      : (["first_audio_ms", "first audio"] as const);
  const rows = causes.map((cause): Cell[] => {
    const { example, measure, ms } = cause;
    return [
      capitalised(describeCause(cause)),
      formatChange(measure, ms),
      example
        ? {
            text: shownName(example.conversation_id),
            url: example.url,
            note: `turn ${example.turn}`,
          }
        : NO_FIGURE,
    ];
  });
  return {
    id: "causes",
    title: "Causes",
    blocks: [
      { columns: ["Cause", "Added to the mean", "Example call"], rows },
      `The mean wait for ${name} went from ${formatMs(baseline[wait].mean)} to ${formatMs(now[wait].mean)}. ` +
        "No millisecond is in two causes. The rest is noise, something that got faster, or unexplained.",
    ],
  };
}

export function stagesSection({
  answer_parts: now,
  answer_ms,
  comparison,
}: Report): Section | null {
  if (!now) return null;
  const before = (comparison.changes && comparison.baseline?.answer_parts) ?? null;
  const row = (name: string, { stages_ms }: AnswerParts): Cell[] => [
    name,
    ...STAGES.map((stage) =>
      stages_ms[stage] === null ? NOT_REPORTED : formatMs(stages_ms[stage]),
    ),
  ];
  return {
    id: "stages",
    title: "Where the wait for the answer went",
    blocks: present<Table | string>([
      {
        columns: ["Mean wait", ...STAGES.map(capitalised)],
        rows: present([row("Now", now), before && row("Before", before)]),
      },
      describeMissingWork(now, answer_ms.n),
      workTable("Tool", now.tools, before?.tools),
      workTable("Model", now.models, before?.models),
    ]),
  };
}

function describeMissingWork(
  { turns_with_work, agents_without_work }: AnswerParts,
  answers: number,
): string | null {
  if (turns_with_work === answers) return null;
  const agents =
    agents_without_work.length > 0
      ? ` No work is reported by ${listNames(agents_without_work)}.`
      : "";
  return `In ${formatNumber(answers - turns_with_work)} of ${counted(answers, "answered turn")}, tool and model time is not known, and so is within Other.${agents}`;
}

function workTable(
  kind: string,
  now: readonly WorkRow[],
  before: readonly WorkRow[] = [],
): Table | null {
  if (now.length === 0) return null;
  const rows = now.slice(0, NAMES_SHOWN).map(({ name, runs, run_ms, turn_ms }): Cell[] => {
    const earlier = before.find((row) => row.name === name);
    return [
      name === null ? UNKNOWN_VALUE : shownName(name),
      { text: formatNumber(runs), note: earlier && `was ${formatNumber(earlier.runs)}` },
      { text: formatMs(run_ms), note: earlier && `was ${formatMs(earlier.run_ms)}` },
      { text: formatMs(turn_ms), note: earlier && `was ${formatMs(earlier.turn_ms)}` },
    ];
  });
  return { columns: [kind, "Calls", "Wait for each", "Part of the mean wait"], rows };
}
