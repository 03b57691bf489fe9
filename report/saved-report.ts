import { z } from "zod";
import { STAGES, VANTAGES } from "../processor/model/verdict.js";
import {
  DIMENSIONS,
  PERCENTILE_MEASURES,
  type Period,
  QUANTITIES,
  SHARE_MEASURES,
  WORK_KINDS,
} from "./shape.js";

const count = z.int().nonnegative();
const waitMs = z.number().nonnegative().nullable();
const wait = z.object({
  n: count,
  p50: waitMs,
  p90: waitMs,
  p95: waitMs,
  p99: waitMs,
  max: waitMs,
  mean: waitMs,
});

const figures = z.object({
  calls: count,
  turns: count,
  first_audio_ms: wait,
  answer_ms: wait,
  no_audio: count,
  no_answer: count,
  outcomes: z.object({ answered: count, unanswered: count, abandoned: count, unverified: count }),
  uncertainty: z.object({
    z: z.number().positive(),
    intervals_ms: z.record(
      z.enum(PERCENTILE_MEASURES),
      z.object({ low: z.number(), high: z.number() }).nullable(),
    ),
    design_effects: z.record(z.enum(SHARE_MEASURES), z.number().min(1)),
  }),
});

const name = z.string().nullable();
const size = z.number().nonnegative();
const workRows = z.array(z.object({ name, runs: count, run_ms: size, turn_ms: size }));

const answerParts = z.object({
  stages_ms: z.record(z.enum(STAGES), waitMs),
  turns_with_work: count,
  turns_with_speech: count,
  agents_without_work: z.array(z.string()),
  tools: workRows,
  models: workRows,
});

const plainSums = z.object({
  cells: z.array(count),
  n: z.array(count.positive()),
  mean: z.array(size),
  squares: z.array(size),
  call_variance: size,
  call_size: z.number().min(1),
});

const sums = plainSums
  .extend({ logs: plainSums.optional() })
  .refine((all) =>
    [all, all.logs ?? all]
      .flatMap(({ cells, n, mean, squares }) => [cells, n, mean, squares])
      .every((list) => list.length === all.cells.length),
  );

const profile = z.object({
  values: z.record(z.enum(DIMENSIONS), z.array(name)),
  cells: z.array(z.array(z.int().min(-1)).length(DIMENSIONS.length)),
  quantities: z.record(z.enum(QUANTITIES), sums),
  work: z.record(z.enum(WORK_KINDS), z.array(z.object({ name, waited: sums, runs: sums }))),
});

const savedReport = z.object({
  vantage: z.enum(VANTAGES),
  from: z.iso.datetime({ offset: true }).nullable(),
  to: z.iso.datetime({ offset: true }).nullable(),
  // Earlier releases saved none of the fields that have a default.
  service_version: name.default(null),
  past_retention: z.boolean().default(false),
  ...figures.shape,
  answer_parts: answerParts.nullable().default(null),
  profile: profile.nullable().default(null),
  splits: z.array(
    z.object({
      dimension: z.enum([...DIMENSIONS, "vantage"]),
      rows: z.array(figures.extend({ value: z.string().nullable() })),
      other_turns: count,
    }),
  ),
});

/** Takes from a report's parsed JSON what a comparison needs. Throws a one-line error if it cannot. */
export function periodOfSavedReport(json: unknown): Period {
  if (!z.object({ deadair_report: z.literal(1) }).safeParse(json).success) {
    throw new Error("This version of deadair reads only reports whose deadair_report is 1.");
  }
  const parsed = savedReport.safeParse(json);
  if (parsed.success) return parsed.data;
  throw new Error(`The report's ${parsed.error.issues[0]?.path.join(".")} is missing or invalid.`);
}
