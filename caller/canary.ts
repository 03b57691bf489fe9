import { randomBytes } from "node:crypto";
import { CALLER_SCOPE } from "../collector/sources/playback/spans.js";
import { TEST_CALL, TEST_CALL_SPAN } from "../collector/sources/playback/test-call.js";
import type { Standing } from "../processor/model/test-call.js";
import { type ReportAddress, tracesUrl, withRetry } from "./call/reporter.js";

const SEND_TIMEOUT_MS = 10_000;

export interface Canary extends ReportAddress {
  /** The name that its scenarios are filed, and alerted on, under. */
  readonly agent: string;
}

/** Tells deadair how a scenario stands. Gives what went wrong, if anything did. */
export async function tellStanding(
  { url, token, agent }: Canary,
  scenario: string,
  standing: Standing,
): Promise<string | null> {
  const body = JSON.stringify(encodeStanding(agent, scenario, standing));
  const problem = await withRetry(async () => {
    const response = await fetch(tracesUrl(url), {
      method: "POST",
      headers: {
        "content-type": "application/json",
        ...(token ? { authorization: `Bearer ${token}` } : {}),
      },
      body,
      signal: AbortSignal.timeout(SEND_TIMEOUT_MS),
    });
    const rejection = (await response.json().catch(() => null))?.partialSuccess;
    if (!response.ok) throw new Error(`status ${response.status}`);
    if (Number(rejection?.rejectedSpans) > 0) throw new Error(rejection.errorMessage);
  });
  return problem && `deadair was not told about ${JSON.stringify(scenario)}: ${problem}`;
}

/** As an OTLP/JSON trace request, in the scope that the shipped Collector file passes whole. */
export function encodeStanding(
  agent: string,
  scenario: string,
  { result, everyMs }: Standing,
): object {
  const text = (key: string, stringValue: string): object => ({ key, value: { stringValue } });
  const nowNs = `${Date.now()}000000`;
  const span = {
    traceId: randomBytes(16).toString("hex"),
    spanId: randomBytes(8).toString("hex"),
    name: TEST_CALL_SPAN,
    startTimeUnixNano: nowNs,
    endTimeUnixNano: nowNs,
    attributes: [
      text(TEST_CALL.agent, agent),
      text(TEST_CALL.scenario, scenario),
      text(TEST_CALL.result, result),
      ...(everyMs === null ? [] : [{ key: TEST_CALL.everyMs, value: { doubleValue: everyMs } }]),
    ],
  };
  const resource = { attributes: [text("service.name", "deadair-caller")] };
  return {
    resourceSpans: [{ resource, scopeSpans: [{ scope: { name: CALLER_SCOPE }, spans: [span] }] }],
  };
}
