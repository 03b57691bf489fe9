import type { TurnReport } from "./report.js";

/** An OTLP array cannot hold a null, so this stands for a time that never came. */
const NEVER = -1;
const SPAN_KIND_CLIENT = 3;
const SEND_TIMEOUT_MS = 10_000;

export interface SendOptions {
  /** For the trusted route only. Never put a token in a web page. */
  token?: string;
  /** For the browser route: a ticket for this conversation, from your back end. */
  ticket?: string;
  /** Labels the call as a test, apart from real callers. The browser route ignores it. */
  synthetic?: boolean;
}

type Scalar = string | number | boolean;

/** Posts one report, and rejects unless all of it was accepted. */
export async function sendReport(
  url: string,
  report: TurnReport,
  options: SendOptions = {},
): Promise<void> {
  const bearer = options.ticket ?? options.token;
  const response = await fetch(url, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      ...(bearer ? { authorization: `Bearer ${bearer}` } : {}),
    },
    body: JSON.stringify(encodeReport(report, options)),
    // The last report is often sent while the page is closing.
    keepalive: true,
    signal: AbortSignal.timeout(SEND_TIMEOUT_MS),
  });
  const answer = await response.json().catch(() => null);
  if (answer?.ticket) throw new Error(`The report was not believed: ${answer.message}.`);
  if (!response.ok) {
    const cause = answer?.message ? `: ${answer.message}` : "";
    throw new Error(`The report was refused with status ${response.status}${cause}.`);
  }
  if (Number(answer?.partialSuccess?.rejectedSpans) > 0) {
    throw new Error(`The report was rejected: ${answer.partialSuccess.errorMessage}`);
  }
}

/** One report as an OTLP/JSON trace request. */
export function encodeReport(
  report: TurnReport,
  { synthetic = false }: Pick<SendOptions, "synthetic"> = {},
): object {
  // deadair never reads these two times. They only place the span in other tools.
  const endedAtMs = Date.now();
  const startedAtMs = Math.round(endedAtMs - (report.endedMs - report.inputEndedMs));
  const span = {
    traceId: report.session,
    spanId: report.sequence.toString(16).padStart(16, "0"),
    name: "caller turn",
    kind: SPAN_KIND_CLIENT,
    startTimeUnixNano: `${startedAtMs}000000`,
    endTimeUnixNano: `${endedAtMs}000000`,
    attributes: [
      ...keyValues({ "rasa.conversation.id": report.conversationId }, ""),
      ...keyValues(attributesOf(report), "deadair.caller."),
    ],
  };
  const resource = { "service.name": "deadair-meter", "deadair.synthetic": synthetic || null };
  return {
    resourceSpans: [
      {
        resource: { attributes: keyValues(resource, "") },
        scopeSpans: [{ scope: { name: "deadair.caller" }, spans: [span] }],
      },
    ],
  };
}

function attributesOf(report: TurnReport): Record<string, Scalar | Scalar[] | null> {
  const { segments, stretches } = report;
  return {
    session: report.session,
    sequence: report.sequence,
    complete: report.complete,
    build: report.build,
    sample_rate: report.sampleRate,
    input_started_ms: report.inputStartedMs,
    input_ended_ms: report.inputEndedMs,
    next_input_started_ms: report.nextInputStartedMs,
    ended_ms: report.endedMs,
    first_marker_ms: report.firstMarkerMs,
    first_audio_ms: report.firstAudioMs,
    first_audible_ms: report.firstAudibleMs,
    underruns: report.underruns,
    overlaps: report.overlaps,
    interruptions: report.interruptions,
    "segments.received_ms": segments.map(({ receivedMs }) => receivedMs),
    "segments.played_ms": segments.map(({ playedMs }) => playedMs),
    "segments.audible": segments.map(({ audible }) => audible),
    "segments.sounded_ms": segments.map(({ soundedMs }) => soundedMs ?? NEVER),
    "segments.finished_ms": segments.map(({ finishedMs }) => finishedMs ?? NEVER),
    "segments.cut": segments.map(({ cut }) => cut),
    "stretches.started_ms": stretches.map(({ startedMs }) => startedMs),
    "stretches.ended_ms": stretches.map(({ endedMs }) => endedMs),
  };
}

function keyValues(values: Record<string, Scalar | Scalar[] | null>, prefix: string): object[] {
  return Object.entries(values).flatMap(([name, value]) =>
    value === null ? [] : [{ key: prefix + name, value: anyValue(value, name.endsWith("_ms")) }],
  );
}

function anyValue(value: Scalar | Scalar[], isTime: boolean): object {
  if (Array.isArray(value)) {
    return { arrayValue: { values: value.map((item) => anyValue(item, isTime)) } };
  }
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  return isTime ? { doubleValue: Math.round(value * 1000) / 1000 } : { intValue: String(value) };
}
