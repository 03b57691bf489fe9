import { METRICS } from "../../metrics/catalogue.js";
import type { Metric } from "../../metrics/metric.js";
import { aggregate, identity, type Matchers, select } from "../../metrics/promql.js";
import { AGENT, type Alert, agentPage, COUNT, label } from "../alert.js";

const PROVIDER = `Speech provider: ${label("tts_provider")}.`;

/**
 * These alerts read stored gauges, not counters, so they fire for an agent's very first finding and
 * clear on review. While no node exposes a series, as in a restart or a failover, its last value
 * stands in, so that the alert does not resolve and page again. `max` counts a partition once while
 * two nodes both think that they own it.
 */
function anyOpen<Name extends string>(gauge: Metric<Name>, where?: Matchers<Name>): string {
  const series = select(gauge, where);
  const live = aggregate("max", identity(gauge), series);
  const last = aggregate("max", identity(gauge), `last_over_time(${series}[10m])`);
  return `${aggregate("sum", ["agent", "tts_provider"], `\n  ${live}\n  or\n  ${last}\n`)} > 0`;
}

function warning(
  name: Alert["name"],
  where: { delivery: string; resolution?: string },
  words: { summary: string; when: string; meaning: string },
): Alert {
  return {
    name,
    severity: "warning",
    group: "urgent",
    condition: anyOpen(METRICS.findingsOpen, where),
    when: words.when,
    summary: `${AGENT}: ${words.summary}`,
    description: `${words.meaning} Unreviewed in the last 24 h: ${COUNT}. ${PROVIDER}`,
    callsPath: agentPage("/findings", `role=confirmation&delivery=${where.delivery}&review=open`),
    dashboard: "on-call",
  };
}

export function confirmationAlerts(): Alert[] {
  return [
    {
      name: "DeadairAcceptedUndelivered",
      severity: "critical",
      group: "urgent",
      condition: anyOpen(METRICS.acceptedUndeliveredOpen),
      when: "A yes followed a question that was not delivered. One is enough.",
      summary: `${AGENT}: a caller said yes to a question that was not delivered`,
      description: `An action may have run without consent. Unreviewed in the last 24 h: ${COUNT}. ${PROVIDER}`,
      callsPath: agentPage("/findings", "accepted=true&review=open"),
      dashboard: "on-call",
    },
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
