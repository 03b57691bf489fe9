import type { AgentCoverage } from "../processor/coverage.js";
import { type Framework, SOURCES } from "../processor/model/evidence.js";
import { OUTCOMES, type Vantage } from "../processor/model/verdict.js";
import { counted, formatMs, formatNumber, scopeOfWaits } from "../report/words.js";
import { paragraph, table, utcTime } from "./layout.js";
import type { VantageWaits } from "./summary.js";

const PERCENTS = [50, 90, 95, 99, 100];

export function waitsText(
  vantage: Vantage,
  waits: VantageWaits,
  frameworks: ReadonlySet<Framework>,
): string {
  const { turns, firstAudioMs, answerMs, outcomes, invalid } = waits;
  const ends = OUTCOMES.filter((outcome) => outcomes.has(outcome)).map(
    (outcome) => `${formatNumber(outcomes.get(outcome) ?? 0)} ${outcome}`,
  );
  const untimed = formatNumber(turns - firstAudioMs.length);
  const dropped = invalid > 0 ? ` ${counted(invalid, "invalid wait")} gave no sample.` : "";
  return [
    table(
      [
        [`Vantage: ${vantage}`, "n", "p50", "p90", "p95", "p99", "max"],
        ["First audio", ...figuresOf(firstAudioMs)],
        ["Answer", ...figuresOf(answerMs)],
      ],
      1,
    ),
    paragraph(
      `${counted(turns, "turn")}: ${ends.join(", ")}. No first audio was timed in ${untimed}.${dropped}`,
    ),
    paragraph(scopeOfWaits(vantage, frameworks)),
  ].join("");
}

/** The count, then each percentile by nearest rank. */
function figuresOf(waitsMs: readonly number[]): string[] {
  const sorted = Float64Array.from(waitsMs).sort();
  const at = (percent: number): number | null =>
    sorted[Math.ceil((percent * sorted.length) / 100) - 1] ?? null;
  return [formatNumber(sorted.length), ...PERCENTS.map((percent) => formatMs(at(percent)))];
}

export function coverageText({ agent, turns, sources, problems }: AgentCoverage): string {
  const seen = SOURCES.flatMap((source) => {
    const atMs = sources[source];
    return atMs === null ? [] : `${source} (last seen ${utcTime(atMs)})`;
  });
  const outline = `${counted(turns, "turn")}. Confirmation sources: ${seen.join(", ") || "none"}.`;
  return [
    paragraph(`Agent ${agent}: ${outline}`),
    ...problems.flatMap(({ kind, name, count, conversation_id, meaning, advice }) => [
      paragraph(
        `${kind}${name ? ` (${name})` : ""}: ${formatNumber(count)}, last in ${conversation_id}. ${meaning}`,
        "  - ",
      ),
      paragraph(`What to do: ${advice}`, "    "),
    ]),
  ].join("");
}
