import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { DataqueryBuilder } from "@grafana/grafana-foundation-sdk/prometheus";
import { PanelBuilder as StatBuilder } from "@grafana/grafana-foundation-sdk/stat";
import { PanelBuilder as TimeseriesBuilder } from "@grafana/grafana-foundation-sdk/timeseries";
import { type Policies, reportObjectives } from "../config/policy.js";
import { METRICS } from "../metrics/catalogue.js";
import { BUCKETS_SECONDS, LABELS, type Wait } from "../metrics/labels.js";
import { forJob, select } from "../metrics/promql.js";
import type { Board, Panel, Query, Variable } from "./panel.js";

export interface DashboardSettings {
  readonly job: string;
  readonly publicUrl: string;
  readonly policies: Policies;
}

export const DATASOURCE = { uid: "deadair-prometheus", name: "Prometheus (deadair)" };

const PICKED_DATASOURCE = { type: "prometheus", uid: "$datasource" };
const TAG = "deadair";
const EVERY = { text: "All", value: "$__all" };
/** Calls are sparse, and a shorter step would often hold none. */
const MIN_STEP = "1m";

const refId = (position: number): string => String.fromCharCode(65 + position);

function link(title: string, url: string): dashboard.DashboardLinkBuilder {
  return new dashboard.DashboardLinkBuilder(title).url(url).targetBlank(true);
}

function target(query: Query, position: number, { kind }: Panel): DataqueryBuilder {
  const built = new DataqueryBuilder()
    .refId(refId(position))
    .datasource(PICKED_DATASOURCE)
    .expr(query.expr)
    .legendFormat(query.legend)
    .exemplar(query.exemplars ?? false);
  // A stat over a range would go on showing the last value after the data had stopped.
  return kind === "stat" ? built.instant() : built.range();
}

function stat({ alarm }: Panel): StatBuilder {
  const steps = alarm
    ? [
        // The base colour is also that of "No data", which must not look healthy.
        { value: null, color: "text" },
        { value: 0, color: "green" },
        { value: 1, color: alarm },
      ]
    : [{ value: null, color: "text" }];
  return new StatBuilder()
    .height(4)
    .decimals(0)
    .graphMode(common.BigValueGraphMode.None)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["last"]))
    .thresholds(
      new dashboard.ThresholdsConfigBuilder().mode(dashboard.ThresholdsMode.Absolute).steps(steps),
    );
}

function timeseries({ kind, queries }: Panel): TimeseriesBuilder {
  const built = new TimeseriesBuilder()
    .height(8)
    .min(0)
    .interval(MIN_STEP)
    .spanNulls(false)
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    )
    .tooltip(
      new common.VizTooltipOptionsBuilder()
        .mode(common.TooltipDisplayMode.Multi)
        .sort(common.SortOrder.Descending),
    );
  for (const [position, { overlay }] of queries.entries()) {
    if (!overlay) continue;
    const dashed = { id: "custom.lineStyle", value: { fill: "dash", dash: [10, 10] } };
    built.overrideByQuery(refId(position), [dashed]);
  }
  if (kind !== "stacked") return built;
  return built
    .drawStyle(common.GraphDrawStyle.Bars)
    .fillOpacity(80)
    .stacking(new common.StackingConfigBuilder().mode(common.StackingMode.Normal));
}

function panelOf(
  declared: Panel,
  id: number,
  { job, publicUrl, policies }: DashboardSettings,
): StatBuilder | TimeseriesBuilder {
  const panel = {
    ...declared,
    queries: [...declared.queries, ...(declared.policyQueries?.(policies) ?? [])].map((query) => ({
      ...query,
      expr: forJob(job, query.expr),
    })),
  };
  const { kind, title, description, unit, width, queries, callsPath } = panel;
  return (kind === "stat" ? stat(panel) : timeseries(panel))
    .id(id)
    .title(title)
    .description(description)
    .unit(unit)
    .span(width)
    .datasource(PICKED_DATASOURCE)
    .links(callsPath ? [link("Open in deadair", publicUrl + callsPath)] : [])
    .targets(queries.map((query, position) => target(query, position, panel)));
}

function choice(
  name: Variable,
  label: string,
  values: readonly (string | number)[],
  chosen: string | number,
): dashboard.CustomVariableBuilder {
  const option = (value: string | number): dashboard.VariableOption => ({
    text: String(value),
    value: String(value),
    selected: value === chosen,
  });
  return new dashboard.CustomVariableBuilder(name)
    .label(label)
    .values(values.join(","))
    .options(values.map(option))
    .current(option(chosen));
}

function variables(
  { synthetic }: Board,
  { job, policies }: DashboardSettings,
): Record<Variable, { build(): dashboard.VariableModel }> {
  const general = reportObjectives(policies, undefined).objectives;
  const within = (wait: Wait, label: string): dashboard.CustomVariableBuilder =>
    choice(
      `${wait}_within`,
      `${label} within (s)`,
      BUCKETS_SECONDS,
      general[wait].thresholdMs / 1000,
    );
  const names = (name: Variable, label: string): dashboard.QueryVariableBuilder =>
    new dashboard.QueryVariableBuilder(name)
      .label(label)
      .datasource(PICKED_DATASOURCE)
      .query(forJob(job, `label_values(${select(METRICS.calls)}, ${name})`))
      .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
      .sort(dashboard.VariableSort.AlphabeticalAsc)
      .multi(true)
      .includeAll(true)
      .current(EVERY);
  return {
    agent: names("agent", "Agent").allValue(".+"),
    // All includes the calls that name none.
    environment: names("environment", "Environment").allValue(".*"),
    synthetic: choice("synthetic", "Synthetic calls", ["false", "true"], "false")
      .includeAll(true)
      .allValue(".+")
      .current(synthetic === "shown" ? EVERY : { text: "false", value: "false" }),
    vantage: choice("vantage", "Vantage", LABELS.vantage.values, "server"),
    first_audio_within: within("first_audio", "First audio"),
    answer_within: within("answer", "Answer"),
  };
}

export function buildDashboard(board: Board, settings: DashboardSettings): dashboard.Dashboard {
  const built = new dashboard.DashboardBuilder(board.title)
    .uid(board.uid)
    .description(board.description)
    .tags([TAG])
    .readonly()
    .refresh("30s")
    .time({ from: board.from, to: "now" })
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .link(
      new dashboard.DashboardLinkBuilder("Dashboards")
        .type(dashboard.DashboardLinkType.Dashboards)
        .tags([TAG])
        .includeVars(true)
        .keepTime(true),
    )
    .link(link("Findings", `${settings.publicUrl}/findings`).type(dashboard.DashboardLinkType.Link))
    .withVariable(
      new dashboard.DatasourceVariableBuilder("datasource")
        .label("Data source")
        .type("prometheus")
        .current({ text: DATASOURCE.name, value: DATASOURCE.uid }),
    );
  const known = variables(board, settings);
  for (const name of board.variables) built.withVariable(known[name]);
  let id = 0;
  for (const [title, panels] of Object.entries(board.rows)) {
    built.withRow(new dashboard.RowBuilder(title).id(++id));
    for (const panel of panels) built.withPanel(panelOf(panel, ++id, settings));
  }
  return built.build();
}
