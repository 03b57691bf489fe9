import { isAbsolute, join } from "node:path";
import { stringify } from "yaml";
import { INIT_SETTINGS, policiesOf } from "../../config/monitoring.js";
import type { GivenPolicy } from "../../config/policy.js";
import { SCHEMA_FILE } from "../../config/schema.js";
import { type Flags, keyOf } from "../../config/setting.js";
import { formatThreshold, type ThresholdName } from "../../config/thresholds.js";
import { formatDuration, formatShare } from "../../config/values.js";
import type { InitOptions } from "./options.js";

const HEADER = `# yaml-language-server: $schema=./${SCHEMA_FILE}
# deadair's configuration. This file is yours: \`deadair init\` reads it, and never rewrites it.
# After a change, run \`deadair check\` and \`deadair init\`, and restart \`deadair serve\`.
`;

/** By the key that each one shows. */
const EXAMPLES = {
  "public-url": `# Any flag of serve, and any address of init, by its name.
# public-url: https://deadair.example.com
`,
  token: `# Name a secret by its variable or its file.
# token: \${WEB_TOKEN}
# ingest-token-file: secrets/ingest-token
# metrics-token-file: secrets/metrics-token
`,
  objectives: `# The alerts, the dashboards and the report all use these.
# objectives:
#   - {wait: first_audio, within: 2s, target: 95%}
#   - {wait: answer, within: 6s, target: 99%}
`,
  thresholds: `# thresholds:
#   outage-calls: 5
`,
  "page-environment": `# Every environment pages until this is set. Then the rest only warn. Calls that name none still page.
# page-environment: [production]
`,
  tools: `# tools:
#   transfer_money: {confirm: true}     # its running is a yes
#   set_language: {severity: ticket}    # page is the default
`,
  agents: `# An agent's own values, by its service.name, over the general ones.
# agents:
#   cards:
#     objectives: [{wait: answer, within: 4s}]
#     tools: {block_card: {confirm: true}}
`,
  receivers: `# Nobody is paged until this is set. Alertmanager reads each file.
# receivers:
#   page:
#     pagerduty: {routing-key-file: /etc/alertmanager/pagerduty-key}
#   ticket:
#     slack: {url-file: /etc/alertmanager/slack-url}
`,
};

/** A commented deadair.yaml. It holds this run's flags, so that the next run does not undo them. */
export function starterConfig(flags: Flags, options: InitOptions): string {
  const given = flagsAsKeys(flags, options);
  const examples = Object.entries(EXAMPLES).filter(([key]) => given[key] === undefined);
  const hasGiven = Object.values(given).some((value) => value !== undefined);
  const parts = [HEADER, hasGiven ? stringify(given) : [], examples.map(([, text]) => text)];
  return parts.flat().join("\n");
}

/** The webhooks are left out, as their addresses may be secrets. */
function flagsAsKeys(flags: Flags, options: InitOptions): Record<string, unknown> {
  const { threshold, withoutConfirmations } = options;
  const tokenFile = flags.scrapeTokenFile && options.scrapeTokenFile;
  const objective = flags.objective ? options.objective : [];
  const { general, agents } = policiesOf({ objective, threshold, withoutConfirmations });
  const own = [...agents].map(([agent, policy]) => [agent, policyAsKeys(policy)]);
  return {
    ...Object.fromEntries(Object.keys(INIT_SETTINGS).map((name) => [keyOf(name), flags[name]])),
    // Prometheus looks for a relative path beside its own file.
    ...(tokenFile &&
      !isAbsolute(tokenFile) && { "scrape-token-file": join("prometheus", tokenFile) }),
    ...policyAsKeys(general),
    agents: own.length > 0 ? Object.fromEntries(own) : undefined,
  };
}

function policyAsKeys(policy: GivenPolicy): object {
  const objectives = policy.objectives.map(({ wait, vantage, thresholdMs, target }) => ({
    wait,
    vantage,
    within: thresholdMs && formatDuration(thresholdMs),
    target: target === null ? "off" : target && formatShare(target),
  }));
  const thresholds = Object.entries(policy.thresholds).map(([name, value]) => [
    name,
    formatThreshold(name as ThresholdName, value),
  ]);
  return {
    objectives: objectives.length > 0 ? objectives : undefined,
    thresholds: thresholds.length > 0 ? Object.fromEntries(thresholds) : undefined,
    "without-confirmations": policy.withoutConfirmations,
  };
}
