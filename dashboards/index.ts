import { DATASOURCE } from "./build.js";
import { LATENCY } from "./latency.js";
import { ON_CALL } from "./on-call.js";
import type { Board } from "./panel.js";
import { PIPELINE } from "./pipeline.js";

export const BOARDS: readonly Board[] = [ON_CALL, LATENCY, PIPELINE];

export const FOLDER = "deadair";

/** Where Grafana looks for the dashboards' JSON. */
const DASHBOARDS_PATH = "/var/lib/grafana/dashboards/deadair";

export interface DatasourceSettings {
  readonly prometheusUrl: string;
  readonly publicUrl: string;
  readonly scrapeInterval: string;
}

/** Grafana expands environment variables in a data source file, and `$$` is a dollar sign. */
const literal = (text: string): string => text.split("$").join("$$");

export function datasourceProvisioning(settings: DatasourceSettings): object {
  const { prometheusUrl, publicUrl, scrapeInterval } = settings;
  const callUrl = literal(`${publicUrl}/calls/\${__value.raw}`);
  return {
    apiVersion: 1,
    datasources: [
      {
        ...DATASOURCE,
        type: "prometheus",
        access: "proxy",
        url: literal(prometheusUrl),
        jsonData: {
          timeInterval: scrapeInterval,
          exemplarTraceIdDestinations: [
            { name: "trace_id", url: callUrl, urlDisplayLabel: "Open the call in deadair" },
          ],
        },
      },
    ],
  };
}

export function dashboardProvisioning(): object {
  return {
    apiVersion: 1,
    providers: [{ name: FOLDER, type: "file", folder: FOLDER, options: { path: DASHBOARDS_PATH } }],
  };
}
