import { monitoringFiles } from "../../cli/init/monitoring.js";

const dashboardsIn = (files: Record<string, string>): any[] =>
  Object.entries(files)
    .filter(([path]) => path.startsWith("grafana/dashboards/"))
    .map(([, text]) => JSON.parse(text));

export const DASHBOARDS = dashboardsIn(monitoringFiles());

export const panelsOf = (dashboard: any): any[] =>
  dashboard.panels.filter(({ type }: any) => type !== "row");

/** Every panel's queries, with the variables filled in as Grafana would when it opens, or as chosen. */
export const panelQueries = (files: Record<string, string>, chosen: Record<string, string> = {}) =>
  dashboardsIn(files).flatMap((dashboard) => {
    const values: Record<string, string> = { __rate_interval: "5m" };
    for (const { name, current, allValue } of dashboard.templating.list) {
      values[name] = current.value === "$__all" ? allValue : current.value;
    }
    return panelsOf(dashboard).flatMap((panel) =>
      panel.targets.map(({ expr, legendFormat }: any) => ({
        title: `${dashboard.title}: ${panel.title}: ${legendFormat}`,
        legend: legendFormat as string,
        expr: expr.replace(
          /\$(\w+)/g,
          (whole: string, name: string) => chosen[name] ?? values[name] ?? whole,
        ) as string,
      })),
    );
  });

export const PANEL_QUERIES = panelQueries(monitoringFiles());
