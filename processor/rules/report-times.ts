import type { Dated, Question, Reply } from "../model/evidence.js";

/** How long after a question or a reply a source may date its report of it. */
export const LATE_REPORT_MS = 2000;

const SECOND_MS = 1000;

/** The latest moment that a report's time can stand for: Rasa's log prefix drops the fraction. */
export function latestTimeOf({ source, atMs }: Dated<Question | Reply>): number {
  return source === "logs" && atMs % SECOND_MS === 0 ? atMs + SECOND_MS - 1 : atMs;
}
