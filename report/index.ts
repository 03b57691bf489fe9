import { markdownReport } from "./render/markdown.js";
import { htmlReport } from "./render/page.js";
import type { Report } from "./shape.js";

export { DEFAULT_OBJECTIVES, type Objectives } from "../config/objectives.js";
export {
  type LatencyOptions,
  latencyOfStore,
  type ReportOptions,
  reportOfBatches,
  reportOfStore,
} from "./build.js";
export { ALL_TIME, checkRange, type Range, weekUnlessGiven } from "./range.js";
export { waitCharts } from "./render/charts.js";
export { REPORT_CSS, REPORT_PAGE_CSS, reportBody } from "./render/page.js";
export { periodOfSavedReport } from "./saved-report.js";
export type { Bin, Latency, Percentiles, Report, SeriesPoint, SlowTurn } from "./shape.js";

export const REPORT_FORMATS = ["html", "markdown", "json"] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

export function renderReport(report: Report, format: ReportFormat, baseUrl?: string): string {
  if (format === "html") return htmlReport(report, baseUrl);
  if (format === "markdown") return markdownReport(report);
  // The profile's lists of numbers would otherwise take a line for each.
  const json = JSON.stringify(report, null, 2);
  return `${json.replace(/\[\n[-+.,e\d\s]+\]/g, (list) => list.replace(/\s/g, ""))}\n`;
}
