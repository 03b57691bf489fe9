import { GUARD_DECISIONS } from "../../processor/model/evidence.js";
import { DELIVERIES, isFault } from "../../processor/model/verdict.js";
import { RATES, type RateName } from "../../processor/summary.js";
import {
  type AcceptedReviews,
  MEASURES,
  type Measure,
  type MeasureChange,
  type ObjectiveResult,
  type Report,
  type SlowTurn,
  WAITS,
} from "../shape.js";
import {
  counted,
  formatChange,
  formatMeasure,
  formatMs,
  formatNumber,
  formatShare,
  formatTime,
  GUARD_WORDS,
  MEASURE_NAMES,
  NO_FIGURE,
  nameObjective,
  WAIT_NAMES,
} from "../words.js";
import { causesSection, stagesSection } from "./answer.js";
import { type Cell, present, type RichCell, type Section } from "./document.js";
import { describePeriod } from "./lead.js";
import { splitsSection } from "./splits.js";

const READINGS: Readonly<Record<MeasureChange["status"], RichCell>> = {
  worse: { text: "▲ worse", tone: "bad" },
  better: { text: "▼ better", tone: "good" },
  within_noise: { text: "within noise" },
  too_few: { text: "too few turns", tone: "unsure" },
};

const OBJECTIVE_STATES: Readonly<Record<ObjectiveResult["status"], RichCell>> = {
  met: { text: "met", tone: "good" },
  missed: { text: "missed", tone: "bad" },
  unverified: { text: "unverified", tone: "unsure" },
  no_turns: { text: "no turns", tone: "unsure" },
};

const RATE_NAMES: Readonly<Record<RateName, string>> = {
  barge_in: "Accepted barge-ins",
  silence_timeout: "Silence timeouts",
  silent_message: "Silent messages",
  failure: "Speech or channel failures",
  suppressed_while_question_pending: "Input suppressed while a question was pending",
};

export function sectionsOf(report: Report): Section[] {
  const hasTurns = report.turns > 0;
  return present([
    causesSection(report),
    hasTurns && waitsSection(report),
    stagesSection(report),
    comparisonSection(report),
    hasTurns && objectivesSection(report),
    hasTurns && splitsSection(report),
    confirmationsSection(report),
    hasTurns && ratesSection(report),
    report.slowest_turns.length > 0 && slowestSection(report),
  ]);
}

function waitsSection(report: Report): Section {
  const { outcomes, invalid_waits, stages_ms: stages } = report;
  const rows = WAITS.map((wait) => {
    const { n, p50, p90, p95, p99, max } = report[`${wait}_ms`];
    const waits = [p50, p90, p95, p99, max].map((ms) =>
      ms === null ? NO_FIGURE : formatNumber(ms, 1, 1),
    );
    return [WAIT_NAMES[wait], ...waits, formatNumber(n), formatNumber(report.turns - n)];
  });
  const byOutcome = Object.entries(outcomes).map(([name, n]) => `${formatNumber(n)} ${name}`);
  return {
    id: "waits",
    title: "The two waits",
    blocks: present([
      { columns: ["Wait, in ms", "p50", "p90", "p95", "p99", "Max", "n", "No sample"], rows },
      present([
        "First audio ends at any speech, a filler included; the answer at the first that is no filler.",
        `Of ${counted(report.turns, "turn")}, ${formatNumber(report.no_audio)} have no first audio`,
        `and ${formatNumber(report.no_answer)} no timed answer, so give no sample.`,
        `By outcome: ${byOutcome.join(", ")}.`,
        invalid_waits > 0 && `Left out as negative or absurd: ${counted(invalid_waits, "wait")}.`,
      ]).join(" "),
      stages &&
        `On average, first audio took ${formatMs(stages.processing)} of processing, ` +
          `${formatMs(stages.first_byte)} to the first byte of speech and ${formatMs(stages.other)} ` +
          `elsewhere, in the ${counted(stages.n, "turn")} that report their stages.`,
    ]),
  };
}

function comparisonSection({ comparison: { baseline, changes } }: Report): Section | null {
  if (!baseline || !changes) return null;
  const row = (measure: Measure): Cell[] => {
    const { baseline: before, current, change, interval, status } = changes[measure];
    return [
      MEASURE_NAMES[measure],
      READINGS[status],
      formatMeasure(measure, before),
      formatMeasure(measure, current),
      formatChange(measure, change),
      interval
        ? `${formatChange(measure, interval.low, false)} to ${formatChange(measure, interval.high)}`
        : NO_FIGURE,
    ];
  };
  const release = baseline.service_version !== null && `release ${baseline.service_version}`;
  const source = present([baseline.file, release, describePeriod(baseline)]).join(", ");
  return {
    id: "comparison",
    title:
      baseline.file === null && !release ? "Against the previous period" : "Against the baseline",
    blocks: [
      {
        columns: ["Measure", "Reading", "Before", "Now", "Change", "95% interval"],
        rows: MEASURES.map(row),
      },
      `Before: ${source}; ${counted(baseline.turns, "turn")} in ${counted(baseline.calls, "call")}. ` +
        "The intervals allow for turns of one call being alike, and for the number of comparisons. " +
        "A change counts if its interval excludes zero and it is at least 50 ms and 5%, or for a " +
        "share 0.1 percentage points (pt) and a tenth.",
    ],
  };
}

function objectivesSection({ objectives }: Report): Section {
  const rows = WAITS.map((wait): Cell[] => {
    const { threshold_ms, target, status, share_within, missed, unverified, budget_left } =
      objectives[wait];
    return [
      nameObjective(wait, threshold_ms),
      OBJECTIVE_STATES[status],
      formatShare(target),
      formatShare(share_within),
      formatNumber(missed),
      formatNumber(unverified),
      describeBudget(budget_left),
    ];
  });
  return {
    id: "objectives",
    title: "Objectives",
    blocks: [
      {
        columns: ["Objective", "Result", "Target", "Within", "Missed", "Unverified", "Budget left"],
        rows,
      },
      "Unanswered turns are misses, and so are turns abandoned after the threshold. Turns " +
        "abandoned sooner count neither way. Unverified turns spend the budget, and are never a pass.",
    ],
  };
}

function describeBudget(left: number | null): Cell {
  if (left === null || left >= 0) return formatShare(left);
  return { text: "none", note: `${formatNumber((1 - left) * 100)}% spent` };
}

function confirmationsSection(report: Report): Section {
  const { confirmations, accepted_undelivered, accepted_reviews: reviews, guard } = report;
  const total = DELIVERIES.reduce((sum, delivery) => sum + confirmations[delivery], 0);
  const rows = DELIVERIES.filter((delivery) => confirmations[delivery] > 0).map(
    (delivery): Cell[] => [
      isFault(delivery) ? { text: `${delivery} (a finding)`, tone: "bad" } : delivery,
      formatNumber(confirmations[delivery]),
      formatShare(confirmations[delivery] / total),
    ],
  );
  const decided = GUARD_DECISIONS.filter((decision) => guard[decision] > 0).map(
    (decision): Cell[] => [GUARD_WORDS[decision], formatNumber(guard[decision])],
  );
  return {
    id: "confirmations",
    title: "Confirmations",
    blocks:
      total === 0
        ? ["None was found. Either none was asked, or no source reports them."]
        : [
            { columns: ["Delivery", "Questions", "Share"], rows },
            `Accepted undelivered: ${formatNumber(accepted_undelivered)} of ${formatNumber(total)}.`,
            ...(reviews && accepted_undelivered > 0 ? [describeReviews(reviews)] : []),
            ...(decided.length > 0 ? [{ columns: ["The guard", "Yeses"], rows: decided }] : []),
          ],
  };
}

/** A finding with no disposition may be a false alarm too, so it counts on neither side. */
function describeReviews({ open, undecided, ...decided }: AcceptedReviews): string {
  const total = Object.values(decided).reduce((sum, count) => sum + count);
  const { false_alarm, ...real } = decided;
  const others = Object.entries(real).map(([name, count]) => `${formatNumber(count)} ${name}`);
  return present([
    "These are the findings that page.",
    total === 0
      ? "False alarms: not known, as none has a disposition."
      : `False alarms: ${formatNumber(false_alarm)} of the ${formatNumber(total)} that have a ` +
        `disposition, with ${others.join(", ")}.`,
    undecided > 0 && `Reviewed without a disposition: ${formatNumber(undecided)}.`,
    open > 0 && `Not reviewed yet: ${formatNumber(open)}.`,
  ]).join(" ");
}

function ratesSection({ rates }: Report): Section {
  const table = rates && {
    columns: ["Event", "Count", "Calls", "Share of calls"],
    rows: RATES.map((name) => [
      RATE_NAMES[name],
      formatNumber(rates[name].count),
      formatNumber(rates[name].calls),
      formatShare(rates[name].share_of_calls),
    ]),
  };
  return {
    id: "rates",
    title: "Barge-ins, silence and failures",
    blocks: [table ?? "Not known: these are counted from spans, and these calls have none."],
  };
}

function describeAnswer({ answer_ms, outcome, waited_ms }: SlowTurn): Cell {
  if (answer_ms !== null) return formatMs(answer_ms);
  if (outcome === "answered") return "not timed";
  if (outcome === "unanswered") {
    return { text: outcome, note: `waited at least ${formatMs(waited_ms)}`, tone: "bad" };
  }
  return outcome === "abandoned"
    ? { text: outcome, note: `waited ${formatMs(waited_ms)}` }
    : outcome;
}

function slowestSection({ slowest_turns }: Report): Section {
  const rows = slowest_turns.map((turn): Cell[] => [
    { text: turn.conversation_id, url: turn.url, note: `turn ${turn.turn}, ${turn.agent}` },
    formatMs(turn.first_audio_ms),
    describeAnswer(turn),
    turn.tts_provider ?? NO_FIGURE,
    formatTime(turn.at_ms),
  ]);
  return {
    id: "slowest",
    title: "The slowest turns",
    blocks: [{ columns: ["Call", "First audio", "Answer", "TTS provider", "Time, UTC"], rows }],
  };
}
