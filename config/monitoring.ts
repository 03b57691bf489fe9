import type { GivenObjective } from "./objectives.js";
import { changed, NO_POLICIES, type Policies, scopeOf } from "./policy.js";
import type { Receivers } from "./receivers.js";
import type { Table } from "./setting.js";
import { SETTINGS } from "./settings.js";
import type { ThresholdName } from "./thresholds.js";
import { oneOf, parseEndpoint, parseLinkUrl, parseOriginUrl, parseText } from "./values.js";

/** What shapes the alerts, the dashboards and their programs' files. */
export interface MonitoringOptions {
  /** From the configuration file. Read them with `policiesOf` and `receiversOf`, which add the flags. */
  readonly policies?: Policies;
  readonly receivers?: Receivers;
  readonly objective?: readonly GivenObjective[];
  readonly threshold?: readonly (readonly [ThresholdName, number])[];
  readonly withoutConfirmations?: readonly string[];
  readonly pageEnvironment?: readonly string[];
  readonly prometheusJob?: string;
  readonly publicUrl?: string;
  readonly grafanaUrl?: string;
  readonly runbookUrl?: string;
  readonly scrapeUrl?: readonly string[];
  readonly scrapeTokenFile?: string;
  readonly collectorUrl?: readonly string[];
  readonly prometheusUrl?: string;
  readonly alertmanagerUrl?: string;
  readonly pageWebhook?: string;
  readonly warningWebhook?: string;
}

export const DEFAULT_JOB = "deadair";

export const DEFAULT_URLS = {
  publicUrl: "http://localhost:9464",
  grafanaUrl: "http://localhost:3000",
  scrapeUrl: "http://127.0.0.1:9464",
  collectorUrl: "http://127.0.0.1:8888",
  prometheusUrl: "http://localhost:9090",
  alertmanagerUrl: "http://localhost:9093",
};

/** Those that have a file in agents/. */
export const INIT_FRAMEWORKS = ["rasa", "livekit", "pipecat"] as const;

const link = (help: string) => ({ takes: "url", help, parse: parseLinkUrl });
const origin = (help: string) => ({ takes: "url", help, parse: parseOriginUrl });

/** The flags of `init` that the file can set too. */
export const INIT_SETTINGS = {
  framework: {
    takes: "name",
    help: `the agent's framework, one of ${INIT_FRAMEWORKS.join(", ")}`,
    parse: oneOf(INIT_FRAMEWORKS),
    default: "rasa",
  },
  serviceName: {
    takes: "name",
    help: "what to call the agent, if not by its folder's name",
    parse: parseText,
  },
  otlpEndpoint: {
    takes: "host:port",
    help: "deadair or the Collector, as the agent reaches it",
    parse: parseEndpoint,
    default: "127.0.0.1:4317",
  },
  publicUrl: { ...link("deadair's web view, for links"), default: DEFAULT_URLS.publicUrl },
  grafanaUrl: { ...link("Grafana, for links"), default: DEFAULT_URLS.grafanaUrl },
  runbookUrl: link("where you publish runbooks.md, if not the web view's /runbooks"),
  pageEnvironment: SETTINGS.pageEnvironment,
  prometheusJob: {
    takes: "name",
    help: "the Prometheus job that scrapes deadair, which the rules and dashboards select",
    parse: parseText,
    default: DEFAULT_JOB,
  },
  scrapeUrl: {
    ...origin("a deadair node, as Prometheus reaches it"),
    default: DEFAULT_URLS.scrapeUrl,
    separator: ",",
  },
  scrapeTokenFile: {
    takes: "path",
    help: "where Prometheus finds deadair's --metrics-token, if not at --metrics-token-file",
    parse: parseText,
  },
  collectorUrl: {
    ...origin("a Collector's own metrics, as Prometheus reaches them"),
    default: DEFAULT_URLS.collectorUrl,
    separator: ",",
  },
  prometheusUrl: {
    ...link("Prometheus, as Grafana reaches it"),
    default: DEFAULT_URLS.prometheusUrl,
  },
  alertmanagerUrl: {
    ...origin("Alertmanager, as Prometheus reaches it"),
    default: DEFAULT_URLS.alertmanagerUrl,
  },
} as const satisfies Table;

export function policiesOf(options: MonitoringOptions): Policies {
  const thresholds = Object.fromEntries(options.threshold ?? []);
  const pageEnvironments = options.pageEnvironment;
  let policies = changed(options.policies ?? NO_POLICIES, null, { thresholds, pageEnvironments });
  const scopes = new Set<string>();
  for (const objective of options.objective ?? []) {
    const { agent = null } = objective;
    const scope = `${scopeOf(objective)}${agent === null ? "" : ` of ${JSON.stringify(agent)}`}`;
    if (scopes.has(scope)) throw new Error(`--objective is given twice for ${scope}.`);
    scopes.add(scope);
    policies = changed(policies, agent, { objectives: [objective] });
  }
  for (const agent of options.withoutConfirmations ?? []) {
    policies = changed(policies, agent, { withoutConfirmations: true });
  }
  return policies;
}

export function receiversOf(options: MonitoringOptions): Receivers {
  const { receivers: { page, ticket } = {}, pageWebhook, warningWebhook } = options;
  return {
    page: pageWebhook ? { ...page, webhook: { url: pageWebhook } } : page,
    ticket: warningWebhook ? { ...ticket, webhook: { url: warningWebhook } } : ticket,
  };
}
