import { SEVERITIES, type Severity } from "../../config/policy.js";
import { METRICS } from "../../metrics/catalogue.js";
import { OVERFLOW, UNKNOWN } from "../../metrics/labels.js";
import type { Metric } from "../../metrics/metric.js";
import { aggregate, identity, type Matchers, select, total } from "../../metrics/promql.js";
import { type Alert, SEVERITY_LABELS } from "../alert.js";
import { any, type Combination, type Condition, unless } from "../condition.js";
import { DEPLOYMENT, type Deployments, OWN_DEPLOYMENT, type ScopedAlert } from "../per-agent.js";
import { AGENT, agentPage, COUNT, eachResult, filterBy, label, OWN } from "../templates.js";

// These alerts read stored gauges, not counters, so they fire for an agent's very first finding and
// clear on review. While no node exposes a series, as in a restart or a failover, its last value
// stands in, so that the alert does not resolve and page again.

const { acceptedUndeliveredOpen, acceptedCallsOpen, findingsOpen } = METRICS;

/** `max` counts a partition once while two nodes both think that they own it. */
function readings<Name extends string>(gauge: Metric<Name>, where: Matchers<NoInfer<Name>>) {
  const series = select(gauge, where);
  return {
    live: aggregate("max", identity(gauge), series),
    last: aggregate("max", identity(gauge), `last_over_time(${series}[10m])`),
  };
}

function anyOpen(by: readonly string[], series: Combination): Combination {
  return { ...series, within: (promql) => `${aggregate("sum", by, promql)} > 0` };
}

/** A node that has restarted has no series for a tool with nothing open, and that means none. */
function callsOpen(where: Matchers<keyof typeof acceptedCallsOpen.labels>): Condition {
  const { live, last } = readings(acceptedCallsOpen, where);
  const lost = { ...unless(last, select(acceptedUndeliveredOpen)), on: ["agent", "partition"] };
  return anyOpen([...DEPLOYMENT, "tool"], any(live, lost));
}

/** Rules can be loaded before their server is upgraded. Its yeses then page with no tool. */
function openOnEarlierRelease(where: Deployments): Condition {
  const { live } = readings(acceptedUndeliveredOpen, where);
  return anyOpen(DEPLOYMENT, {
    ...unless(live, select(acceptedCallsOpen)),
    on: ["agent", "partition"],
  });
}

const OUTCOME_WORDS = {
  succeeded: "The tool ran and succeeded for",
  unknown: "The tool may have run for",
  failed: "The tool ran and failed for",
  not_run: "The tool did not run for",
};

function whatHappened(): string {
  const tell = (words: string, where: Matchers<"tool_outcome" | "synthetic">): string =>
    eachResult(
      `${total(acceptedCallsOpen, { ...OWN_DEPLOYMENT, tool: OWN, ...where })} > 0`,
      ` ${words} ${COUNT}.`,
    );
  const providers = `${total(acceptedUndeliveredOpen, OWN_DEPLOYMENT, ["tts_provider"])} > 0`;
  return [
    ...Object.entries(OUTCOME_WORDS).map(([tool_outcome, words]) => tell(words, { tool_outcome })),
    tell("Synthetic calls among them:", { synthetic: "true" }),
    eachResult(providers, ` Speech provider: ${label("tts_provider")}.`, "tts_provider"),
  ].join("");
}

const CALLERS = `${COUNT} caller{{ if ne (printf "%.0f" .Value) "1" }}s{{ end }}`;
const TOOL = `{{ if eq .Labels.tool "" "${UNKNOWN}" "${OVERFLOW}" }}a tool that is not named{{ else }}${label("tool")}{{ end }}`;

function accepted(severity: Severity): ScopedAlert {
  return ({ deployments, tools }) => {
    // Whatever has no name of its own pages.
    const tickets = [...tools]
      .filter(([name, tool]) => tool.severity === "ticket" && ![UNKNOWN, OVERFLOW].includes(name))
      .map(([name]) => name)
      .sort();
    if (severity === "ticket" && tickets.length === 0) return null;
    return {
      name: "DeadairAcceptedUndelivered",
      variant: severity === "ticket" ? severity : undefined,
      severity: SEVERITY_LABELS[severity],
      group: "pages",
      condition:
        severity === "ticket"
          ? callsOpen({ ...deployments, tool: { anyOf: tickets } })
          : any(
              callsOpen({ ...deployments, tool: { not: tickets } }),
              openOnEarlierRelease(deployments),
            ),
      when: "A yes followed a question that was not delivered. One is enough. A `ticket` tool only warns.",
      summary: `${AGENT}: ${CALLERS} said yes to ${TOOL}, and its question was not delivered`,
      description: `An action may have run without consent. Callers unreviewed in the last 24 h: ${COUNT}.`,
      queriedDetail: whatHappened(),
      callsPath: agentPage("/findings", `tool=${filterBy("tool")}&accepted=true&review=open`),
      dashboard: "on-call",
    };
  };
}

export const ACCEPTED_ALERTS: readonly ScopedAlert[] = SEVERITIES.map(accepted);

function warning(
  name: Alert["name"],
  where: { delivery: string; resolution?: string },
  words: { summary: string; when: string; meaning: string },
): Alert {
  const { live, last } = readings(findingsOpen, where);
  const filters = new URLSearchParams({ role: "confirmation", ...where, review: "open" });
  return {
    name,
    severity: "warning",
    group: "urgent",
    condition: anyOpen([...DEPLOYMENT, "tts_provider"], any(live, last)),
    when: words.when,
    summary: `${AGENT}: ${words.summary}`,
    description: `${words.meaning} Unreviewed in the last 24 h: ${COUNT}. Speech provider: ${label("tts_provider")}.`,
    callsPath: agentPage("/findings", `provider=${filterBy("tts_provider")}&${filters}`),
    dashboard: "on-call",
  };
}

export function confirmationWarnings(): Alert[] {
  return [
    warning(
      "DeadairConfirmationNoFirstAudio",
      { delivery: "no_first_audio" },
      {
        when: "No speech was produced for a confirmation.",
        summary: "no speech was produced for a confirmation",
        meaning: "The provider returned no audio for the question.",
      },
    ),
    warning(
      "DeadairConfirmationZeroPlayback",
      { delivery: "zero_playback" },
      {
        when: "A confirmation's speech was produced, and none was sent or played.",
        summary: "a confirmation's speech was produced and never played",
        meaning: "The audio was lost between the provider and the caller's player.",
      },
    ),
    warning(
      "DeadairConfirmationCutShort",
      { delivery: "partial" },
      {
        when: "A confirmation stopped short, and the caller had not cut in.",
        summary: "a confirmation was cut short",
        meaning: "The question stopped partway, and the caller had not cut in.",
      },
    ),
    warning(
      "DeadairAcceptedUnverified",
      { delivery: "unverified", resolution: "confirmed" },
      {
        when: "A yes followed a question whose delivery is unverified.",
        summary: "a caller said yes to a question that could not be verified",
        meaning: "The evidence for the question is missing or conflicts.",
      },
    ),
  ];
}
