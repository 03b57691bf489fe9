import { type Alert, annotationsOf, INTERVAL_SECONDS, labelsOf, queryOf } from "./alert.js";
import { groupAlerts } from "./rules/index.js";
import { type AlertSettings, durationText } from "./settings.js";

export const RULES_FILE = "deadair-rules.yml";

/** A page waits for the next scrape. But this is also its timeout, and a failed one pages nobody. */
export const SCRAPE_INTERVAL = "3s";

export interface ScrapeSettings {
  readonly job: string;
  /** Each node's own address, all with one scheme. */
  readonly scrapeUrls: readonly string[];
  readonly scrapeTokenFile: string | undefined;
  readonly collectorUrls: readonly string[];
  readonly alertmanagerUrl: string;
}

function rule(alert: Alert, settings: AlertSettings): object {
  return {
    alert: alert.name,
    expr: queryOf(alert, settings),
    for: alert.for,
    labels: labelsOf(alert),
    annotations: annotationsOf(alert, settings, { canQuery: true }),
  };
}

export function prometheusRules(alerts: readonly Alert[], settings: AlertSettings): object {
  return {
    groups: groupAlerts(alerts).map((group) => ({
      name: group.name,
      interval: durationText(group.intervalSeconds),
      rules: group.alerts.map((alert) => rule(alert, settings)),
    })),
  };
}

function targets(urls: readonly string[]): object {
  const parsed = urls.map((url) => new URL(url));
  return {
    scheme: parsed[0]?.protocol.replace(":", ""),
    static_configs: [{ targets: parsed.map(({ host }) => host) }],
  };
}

export function prometheusConfig(settings: ScrapeSettings): object {
  const { job, scrapeUrls, scrapeTokenFile, collectorUrls, alertmanagerUrl } = settings;
  return {
    global: { evaluation_interval: durationText(INTERVAL_SECONDS.urgent) },
    rule_files: [RULES_FILE],
    alerting: { alertmanagers: [targets([alertmanagerUrl])] },
    scrape_configs: [
      {
        job_name: job,
        // Otherwise a target's own `environment` would take the place of each call's.
        honor_labels: true,
        scrape_interval: SCRAPE_INTERVAL,
        scrape_timeout: SCRAPE_INTERVAL,
        authorization: scrapeTokenFile && { credentials_file: scrapeTokenFile },
        ...targets(scrapeUrls),
      },
      { job_name: `${job}-collector`, scrape_interval: "15s", ...targets(collectorUrls) },
    ],
  };
}
