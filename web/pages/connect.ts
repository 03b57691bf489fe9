import { isIPv6 } from "node:net";
import { LATELY_MS } from "../../processor/coverage-now.js";
import { type Html, html } from "../../report/html.js";
import type { Intake, SpanArrivals } from "../context.js";
import { ago, utc } from "./format.js";

const EVERY_ADDRESS = ["0.0.0.0", "::"];

/** `askedHost` is the name by which the reader reached this server. */
export function connectSteps(intake: Intake, askedHost: string): Html {
  const { grpcPort, httpPort, usesTls, needsToken } = intake;
  const name = EVERY_ADDRESS.includes(intake.host) ? askedHost : intake.host;
  const host = isIPv6(name) ? `[${name}]` : name;
  // YAML would read an IPv6 address's brackets as a list.
  const endpoint = host.startsWith("[") ? `"${host}:${grpcPort}"` : `${host}:${grpcPort}`;
  return html`<ol class="steps">
    <li><strong>Write the hook and the settings</strong> into your Rasa project. The hook tells
      deadair which message is a confirmation, and needs Mantle 3.21 or later.
      <pre>deadair init path/to/your-agent</pre></li>
    <li><strong>Send Rasa's traces here</strong>, in <code>integrations.yml</code>. The endpoint is
      this server's <code>--otlp-grpc-port</code>. ${
        /^(127\.|::1$|localhost$)/.test(intake.host) &&
        html`If Rasa runs on another machine, start deadair with <code>--host 0.0.0.0</code>, a
          <code>--token</code> and an <code>--ingest-token</code>.`
      }
      <pre>tracing:
  type: otlp
  endpoint: ${endpoint}
  ${usesTls ? "root_certificates: /path/to/ca.pem" : "insecure: true"}
  service_name: my-agent</pre></li>
    ${
      needsToken &&
      html`<li><strong>Give the agent this server's <code>--ingest-token</code></strong>, without
        which its traces are refused. Put it in <code>DEADAIR_INGEST_TOKEN</code>, and run this where
        the agent starts, whatever its framework.
        <pre>export OTEL_EXPORTER_OTLP_HEADERS="authorization=Bearer%20$DEADAIR_INGEST_TOKEN"</pre></li>`
    }
    <li><strong>Run <code>rasa train</code></strong>, which packages the hook, and restart the agent.
      Make a call that uses a tool, and reload this page. A turn shows once its
      <code>--grace</code> has passed, without waiting for the call to end.</li>
  </ol>
  <p><strong>Rasa's CALM engine</strong> has no hooks. Put the same block in
    <code>endpoints.yml</code>, and start deadair with <code>--confirm-tool NAME</code> for each
    action that needs a yes.</p>
  <p><strong>A LiveKit or Pipecat agent</strong> exports its traces to
    <code>${usesTls ? "https" : "http"}://${host}:${httpPort}/v1/traces</code>, and uses the file from
    <code>deadair init --framework livekit</code> or <code>pipecat</code>.
    <code>docs/frameworks.md</code> has the lines to add.</p>
  <p class="muted">With no agent at hand, <code>deadair demo</code> serves simulated calls.</p>`;
}

/** What has reached this server's ports, where that explains why calls do not show. */
export function arrivalNotes(arrivals: SpanArrivals, hasTurns: boolean, nowMs: number): Html {
  const lately = (atMs: number | undefined): string | false =>
    atMs !== undefined && nowMs - atMs <= LATELY_MS && `${ago(atMs, nowMs)} (${utc(atMs)})`;
  const [voice, any] = [lately(arrivals.voiceAtMs), lately(arrivals.anyAtMs)];
  const [refused, malformed] = [lately(arrivals.refusedAtMs), lately(arrivals.malformedAtMs)];
  const notes = [
    any &&
      !voice &&
      html`<strong>Traces are arriving, but they hold no voice spans.</strong> The latest came ${any},
        so the address is right. ${hasTurns && "That is to be expected while nobody calls."} Make a
        voice call, as a text chat has no such spans. If this stays, check that the agent's release
        traces its voice channel, and that no sampler or filter on the way drops those spans.
        deadair knows Rasa, LiveKit Agents and Pipecat, and ignores any other framework's spans.`,
    voice &&
      !hasTurns &&
      html`<strong>Voice spans are arriving.</strong> The latest came ${voice}. Reload when a turn has
        ended and its <code>--grace</code> has passed.`,
    refused &&
      html`<strong>Traces were refused</strong>, last ${refused}. The exporter's log has the reason,
        such as a missing or wrong <code>--ingest-token</code>.`,
    malformed &&
      html`<strong>Some spans could not be read</strong>, last ${malformed}. deadair's answer to the
        exporter says what was wrong.`,
  ].filter((note) => note !== false);
  if (notes.length > 0) return html`${notes.map((note) => html`<p class="callout">${note}</p>`)}`;
  return html`${
    !hasTurns &&
    html`<p class="muted">No trace has reached this server ${
      arrivals.anyAtMs === undefined ? "since it started" : "in the last hour"
    }.</p>`
  }`;
}
