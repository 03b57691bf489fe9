import { SEVERITIES, type Severity } from "../config/policy.js";
import type { Receiver, Receivers } from "../config/receivers.js";

/** Tickets go to the receiver of warnings. */
export const RECEIVER_NAMES: Readonly<Record<Severity, string>> = {
  page: "deadair-page",
  ticket: "deadair-warning",
};

/** A group keeps its resolved alerts for a while, and those must not head a new page. */
const CURRENT = "(or .Alerts.Firing .Alerts)";
const LINKS = { Calls: "calls_url", Runbook: "runbook_url", Dashboard: "dashboard_url" };

const ofFirst = (annotation: string): string =>
  `{{ (index ${CURRENT} 0).Annotations.${annotation} }}`;
const ofEach = (template: string): string => `{{ range ${CURRENT} }}${template}\n{{ end }}`;

/** Names come from evidence, and Slack would read `<!channel>` in one as a mention. */
function forSlack(annotation: string): string {
  const escapes = Object.entries({ "&": "&amp;", "<": "&lt;", ">": "&gt;" });
  const steps = escapes.map(([sign, entity]) => `reReplaceAll "${sign}" "${entity}"`);
  return `{{ .Annotations.${annotation} | ${steps.join(" | ")} }}`;
}

function pagerdutyConfig(
  { routingKeyFile, url }: NonNullable<Receiver["pagerduty"]>,
  severity: Severity,
): object {
  return {
    routing_key_file: routingKeyFile,
    url,
    severity: severity === "page" ? "critical" : "warning",
    description: ofFirst("summary"),
    client: "deadair",
    client_url: ofFirst("calls_url"),
    links: Object.entries(LINKS).map(([text, annotation]) => ({ text, href: ofFirst(annotation) })),
    details: {
      firing: ofEach(
        "{{ .Annotations.summary }}\n{{ .Annotations.description }}\n{{ .Annotations.calls_url }}\n",
      ),
    },
  };
}

function slackConfig({ urlFile, channel }: NonNullable<Receiver["slack"]>): object {
  const links = Object.entries(LINKS).map(([text, name]) => `<{{ .Annotations.${name} }}|${text}>`);
  const resolved = '{{ if eq .Status "resolved" }}Resolved: {{ end }}';
  const title = `${resolved}{{ with index ${CURRENT} 0 }}${forSlack("summary")}{{ end }}`;
  return {
    api_url_file: urlFile,
    channel,
    title,
    fallback: title,
    title_link: ofFirst("calls_url"),
    text: ofEach(`${forSlack("description")}\n${links.join(" · ")}`),
  };
}

export function alertmanagerReceivers(receivers: Receivers): object[] {
  const only = (config: object): object[] => [{ ...config, send_resolved: true }];
  return SEVERITIES.map((severity) => {
    const { pagerduty, slack, webhook } = receivers[severity] ?? {};
    return {
      name: RECEIVER_NAMES[severity],
      pagerduty_configs: pagerduty && only(pagerdutyConfig(pagerduty, severity)),
      slack_configs: slack && only(slackConfig(slack)),
      webhook_configs: webhook && only({ url: webhook.url, url_file: webhook.urlFile }),
    };
  });
}
