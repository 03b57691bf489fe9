import { RULES_FILE, SCRAPE_INTERVAL } from "../../alerts/prometheus.js";
import { DEFAULT_URLS, INIT_SETTINGS } from "../../config/monitoring.js";
import { jsonSchemaText } from "../../config/schema.js";
import { keyOf } from "../../config/setting.js";
import { PAIRS, SETTINGS } from "../../config/settings.js";
import { BOARDS } from "../../dashboards/index.js";
import { JOB } from "../../metrics/catalogue.js";
import { FILE_KEYS, SECRET_KEYS, valuesSchema } from "./values-schema.js";

export const CHART = "deploy/helm/deadair";

/** The keys, at any depth of deadair.yaml, that change the rules or the dashboards. */
const POLICY_KEYS = ["objective", "objectives", "thresholds", "severity", "without-confirmations"];
/** The chart writes these into the rules and dashboards itself. */
const LINKS = ["publicUrl", "grafanaUrl", "runbookUrl"];
/** These are only for the files of `init` that the chart has no use for. */
const UNUSED = [
  ...["framework", "serviceName", "otlpEndpoint", "scrapeUrl", "scrapeTokenFile"],
  ...["collectorUrl", "prometheusUrl", "alertmanagerUrl"],
];

/** What the templates need to know about deadair. */
function facts(): object {
  // Until it is listed above, a new setting of `init` is taken to shape rules and dashboards.
  const others = Object.keys(INIT_SETTINGS).filter((name) => ![...LINKS, ...UNUSED].includes(name));
  const pairs = PAIRS.flatMap(([one, other]) => [
    [one, other],
    [other, one],
  ]);
  const signIn = ["oidcIssuer", "oidcClientId", "oidcClientSecret"];
  return {
    ports: {
      web: Number(SETTINGS.port.default),
      "otlp-grpc": Number(SETTINGS.otlpGrpcPort.default),
      "otlp-http": Number(SETTINGS.otlpHttpPort.default),
    },
    job: JOB,
    scrapeInterval: SCRAPE_INTERVAL,
    defaultLinks: { public: DEFAULT_URLS.publicUrl, grafana: DEFAULT_URLS.grafanaUrl },
    dashboards: BOARDS.map(({ uid }) => uid),
    configKeys: Object.keys(JSON.parse(jsonSchemaText()).properties),
    secretKeys: SECRET_KEYS,
    fileKeys: FILE_KEYS,
    needs: [
      ...pairs,
      ["reportSchedule", "webhook"],
      ...signIn.flatMap((one) =>
        [...signIn, "publicUrl"].filter((other) => other !== one).map((other) => [one, other]),
      ),
    ].map((names) => names.map(keyOf)),
    monitoringKeys: [...POLICY_KEYS, ...others.map(keyOf)],
  };
}

const json = (data: object): string => `${JSON.stringify(data, null, 2)}\n`;

/** The chart's generated files, given those that `init` writes by default. */
export function chartFiles(monitoring: Readonly<Record<string, string>>): Record<string, string> {
  const bundled = Object.entries(monitoring)
    .filter(([path]) => path.endsWith(RULES_FILE) || path.startsWith("grafana/dashboards/"))
    .map(([path, text]) => [`${CHART}/generated/${path.split("/").at(-1)}`, text]);
  return {
    ...Object.fromEntries(bundled),
    [`${CHART}/generated/facts.json`]: json(facts()),
    [`${CHART}/values.schema.json`]: json(valuesSchema()),
  };
}
