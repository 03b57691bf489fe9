import type { Objectives } from "../../config/objectives.js";
import { type Html, html } from "../html.js";
import { stepUrl } from "../series.js";
import { type Latency, type SeriesPoint, WAITS, type Wait } from "../shape.js";
import { counted, formatMs, formatNumber, formatShare, formatTime, WAIT_NAMES } from "../words.js";

// Across, everything is placed in percent and there is no viewBox, so text keeps its size at any width.

const PLOT_HEIGHT = 160;
const TOP = 12;
const BOTTOM = TOP + PLOT_HEIGHT;
const HEIGHT = BOTTOM + 22;

const percent = (fraction: number): string => `${(fraction * 100).toFixed(2)}%`;
const heightOf = (fraction: number): string => (BOTTOM - fraction * PLOT_HEIGHT).toFixed(1);
const seconds = (ms: number): string => formatNumber(ms / 1000, 2);

type Thresholds = Readonly<Record<Wait, Pick<Objectives[Wait], "thresholdMs">>>;

/**
 * Both waits over time and as distributions, each pair on one scale so that heights can be compared.
 * `REPORT_CSS` styles them inside a `.report`. With the web view's `baseUrl`, each point is a link.
 */
export function waitCharts(latency: Latency, objectives: Thresholds, baseUrl?: string): Html {
  const timed = WAITS.filter((wait) => latency[`${wait}_ms`].n > 0);
  const steps = latency.series.points.filter(({ turns }) => turns > 0);
  const heightsMs = timed.flatMap((wait) => [
    objectives[wait].thresholdMs,
    ...steps.map((step) => step[`${wait}_ms`].p95 ?? 0),
  ]);
  const topMs = axisTop(Math.max(...heightsMs));
  const counts = timed.flatMap((wait) => barsOf(latency, wait).map(({ count }) => count));
  const topShare = axisTop((Math.max(...counts) / latency.turns) * 100) / 100;
  const overTime = (wait: Wait): Html =>
    seriesChart(
      latency,
      { wait, thresholdMs: objectives[wait].thresholdMs, topMs },
      // Both charts have the same links, so the Tab key goes through them once.
      stepColumns(latency, wait === timed[0], baseUrl),
    );
  return html`<div class="charts">
    ${steps.length > 1 && timed.map(overTime)}
    ${timed.map((wait) => distributionChart(latency, wait, objectives[wait].thresholdMs, topShare))}
  </div>
  ${
    steps.length > 1 &&
    baseUrl !== undefined &&
    html`<p class="hint">Each point in time leads to its slowest calls.</p>`
  }`;
}

function figure(
  title: string,
  legend: Html,
  description: string,
  drawing: Html,
  role = "img",
): Html {
  return html`<figure>
    <figcaption><b>${title}</b> ${legend}</figcaption>
    <svg width="100%" height="${HEIGHT}" role="${role}" aria-label="${description}">${drawing}</svg>
  </figure>`;
}

function key(kind: string, label: string): Html {
  const line = html`<line class="${kind}" x1="0" x2="20" y1="5" y2="5"/>`;
  return html`<span><svg width="20" height="10" aria-hidden="true">${line}</svg> ${label}</span>`;
}

/** The least of 1, 2, 3, 4, 6 and 8 times a power of ten that reaches the value. Each halves neatly. */
function axisTop(value: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

/** A column over each step with turns, far easier to hit than a dot. It leads to the step's calls. */
function stepColumns(latency: Latency, tabStops: boolean, baseUrl?: string): Html[] {
  const { points } = latency.series;
  return points.flatMap((point, step) => {
    if (point.turns === 0) return [];
    const column = html`<rect class="step" x="${percent(step / points.length)}" y="${TOP}"
      width="${percent(1 / points.length)}" height="${PLOT_HEIGHT}"/>`;
    const title = html`<title>${describeStep(point)}</title>`;
    const url = stepUrl(latency, point, baseUrl);
    return url === null
      ? html`<g>${title}${column}</g>`
      : html`<a href="${url}" tabindex="${tabStops ? 0 : -1}">${title}${column}</a>`;
  });
}

function describeStep(point: SeriesPoint): string {
  const waits = WAITS.map((wait) => {
    const { n, p50, p95 } = point[`${wait}_ms`];
    const figures = [
      ...(n > 0 ? [`p50 ${formatMs(p50)}`, `p95 ${formatMs(p95)}`] : []),
      ...(n < point.turns ? [`${formatNumber(point.turns - n)} with no sample`] : []),
    ];
    return `${WAIT_NAMES[wait]}: ${figures.join(", ")}.`;
  });
  return [`${formatTime(point.at_ms)}, ${counted(point.turns, "turn")}.`, ...waits].join("\n");
}

function seriesChart(
  { series }: Latency,
  { wait, thresholdMs, topMs }: { wait: Wait; thresholdMs: number; topMs: number },
  columns: readonly Html[],
): Html {
  const { points, step_ms } = series;
  const across = (step: number): string => percent((step + 0.5) / points.length);
  const rule = (kind: string, ms: number): Html => {
    const y = heightOf(ms / topMs);
    return html`<line class="${kind}" x1="0" x2="100%" y1="${y}" y2="${y}"/>`;
  };

  const trace = (rank: "p50" | "p95"): Html[] => {
    const valueAt = (point?: SeriesPoint): number | null => point?.[`${wait}_ms`][rank] ?? null;
    return points.flatMap((point, step) => {
      const [ms, nextMs] = [valueAt(point), valueAt(points[step + 1])];
      if (ms === null) return [];
      const [x, y] = [across(step), heightOf(ms / topMs)];
      // A step without turns breaks the line: it is no data, rather than zero.
      const onward =
        nextMs !== null &&
        html`<line class="${rank}" x1="${x}" y1="${y}" x2="${across(step + 1)}" y2="${heightOf(nextMs / topMs)}"/>`;
      return [html`${onward}<circle class="${rank}" cx="${x}" cy="${y}" r="2.5"/>`];
    });
  };

  // Turns that all went without this wait are the worst of steps, and must not look like a quiet one.
  const crosses = points.flatMap((point, step) =>
    point.turns > 0 && point[`${wait}_ms`].n === 0
      ? html`<text class="no-sample" x="${across(step)}" y="${TOP + 12}" text-anchor="middle">×</text>`
      : [],
  );

  const startMs = points[0]?.at_ms ?? 0;
  const label = (ms: number): Html =>
    html`<text x="-6" y="${heightOf(ms / topMs)}" dy="4" text-anchor="end">${seconds(ms)} s</text>`;
  return figure(
    `${WAIT_NAMES[wait]} over time`,
    html`${key("p95", "p95")} ${key("p50", "p50")} ${key("objective", "objective")}
      ${crosses.length > 0 && html`<span><span class="no-sample">×</span> no sample</span>`}`,
    `${WAIT_NAMES[wait]} p50 and p95 in ${counted(points.length, "step")}`,
    html`${[0, topMs / 2, topMs].map((ms) => [rule("grid", ms), label(ms)])}
      ${rule("objective", thresholdMs)}${trace("p95")}${trace("p50")}${crosses}${columns}
      <text x="0" y="${HEIGHT - 4}">${formatTime(startMs)}</text>
      <text x="100%" y="${HEIGHT - 4}" text-anchor="end">${formatTime(startMs + points.length * step_ms)}</text>`,
    // What is inside an image is hidden from a screen reader, links included.
    "group",
  );
}

/** `fromMs` is null for the turns that gave no sample. */
function barsOf(
  latency: Latency,
  wait: Wait,
): { count: number; name: string; fromMs: number | null }[] {
  const { distribution, turns } = latency;
  return [
    ...distribution.map((bin, place) => {
      const fromMs = distribution[place - 1]?.up_to_ms ?? 0;
      const range = bin.up_to_ms === null ? "or more" : `to ${seconds(bin.up_to_ms)} s`;
      return { count: bin[wait], name: `${seconds(fromMs)} s ${range}`, fromMs };
    }),
    { count: turns - latency[`${wait}_ms`].n, name: "No sample", fromMs: null },
  ];
}

function distributionChart(
  latency: Latency,
  wait: Wait,
  thresholdMs: number,
  topShare: number,
): Html {
  const { distribution, turns } = latency;
  const bars = barsOf(latency, wait);
  const slot = 1 / bars.length;
  const drawn = bars.map(({ count, name, fromMs }, place) => {
    const kind = fromMs === null ? "absent" : fromMs >= thresholdMs ? "late" : "bar";
    // Even one turn in a million leaves a mark.
    const height = count === 0 ? 0 : Math.max(count / turns / topShare, 1 / PLOT_HEIGHT);
    return html`<rect class="${kind}" x="${percent((place + 0.06) * slot)}" width="${percent(slot * 0.88)}"
      y="${heightOf(height)}" height="${(height * PLOT_HEIGHT).toFixed(1)}"><title>${name}: ${counted(count, "turn")}</title></rect>`;
  });
  const limits = distribution.map(
    ({ up_to_ms }, place) =>
      up_to_ms !== null &&
      html`<text x="${percent((place + 1) * slot)}" y="${HEIGHT - 4}" text-anchor="middle">${seconds(up_to_ms).replace(/^0/, "")}</text>`,
  );
  const grid = [0, 0.5, 1].map(
    (
      fraction,
    ) => html`<line class="grid" x1="0" x2="100%" y1="${heightOf(fraction)}" y2="${heightOf(fraction)}"/>
      <text x="-6" y="${heightOf(fraction)}" dy="4" text-anchor="end">${formatShare(fraction * topShare)}</text>`,
  );
  // Only a threshold that falls between two bars can be drawn.
  const barsWithin = distribution.findIndex((bin) => bin.up_to_ms === thresholdMs) + 1;
  const x = percent(barsWithin * slot);
  const threshold =
    barsWithin > 0 &&
    html`<line class="objective" x1="${x}" x2="${x}" y1="${TOP}" y2="${BOTTOM}"/>`;
  return figure(
    `${WAIT_NAMES[wait]}, by seconds`,
    html`${threshold && key("objective", "objective")}`,
    bars.map(({ name, count }) => `${name}: ${formatNumber(count)}`).join("; "),
    html`${grid}${drawn}${threshold}${limits}
      <text x="${percent(1 - slot / 2)}" y="${HEIGHT - 4}" text-anchor="middle">none</text>`,
  );
}
