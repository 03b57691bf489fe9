import { setTimeout as sleep } from "node:timers/promises";
import { encodeReport } from "../caller/meter/index.js";
import { RESOURCE } from "../collector/sources/rasa/names.js";
import { startSpanSender } from "./sdk.js";
import { DEMO_AGENT, DemoTraffic, HISTORY_DAYS, type Traffic } from "./traffic.js";

export interface FeedOptions {
  /** The server's `/v1/traces`. */
  readonly url: string;
  readonly token: string | undefined;
  readonly signal: AbortSignal;
  now(): number;
  /** Some calls were lost, as when the machine slept or the server was too busy. */
  onError(error: Error): void;
}

const TICK_MS = 1000;

/** Sends simulated calls until the signal is aborted. */
export async function feed({ url, token, signal, now, onError }: FeedOptions): Promise<void> {
  const traffic = new DemoTraffic(now());
  const resource = { [RESOURCE.agent]: DEMO_AGENT, [RESOURCE.serviceVersion]: "simulated" };
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
  const sender = startSpanSender(resource, url, headers);

  async function send({ spans, reports }: Traffic): Promise<void> {
    await sender.send(spans);
    if (reports.length === 0) return;
    // A day of history has too many reports to give each a request, as a real client does.
    const resourceSpans = reports.flatMap(
      ({ report }) => (encodeReport(report) as { resourceSpans: object[] }).resourceSpans,
    );
    const response = await fetch(url, {
      method: "POST",
      headers: { ...headers, "content-type": "application/json" },
      body: JSON.stringify({ resourceSpans }),
    });
    const answer = await response.text();
    if (!response.ok) throw new Error(`status ${response.status}, ${answer}`);
  }

  for (let tick = 1; !signal.aborted; tick += 1) {
    await send(traffic.due(now())).catch(onError);
    if (tick <= HISTORY_DAYS) await send(traffic.history(tick)).catch(onError);
    else await sleep(TICK_MS, undefined, { signal }).catch(() => undefined);
  }
  await sender.close().catch(onError);
}
