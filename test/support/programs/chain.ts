import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { startReceiver } from "../receiver.js";
import { type Agent, startAgent } from "./agent.js";
import {
  type HttpService,
  type Prometheus,
  startAlertmanager,
  startCollector,
  startPrometheus,
} from "./monitoring.js";
import { answersOk, freePort, LOOPBACK, serviceDir, startService } from "./service.js";

/** One alert of a notification that Alertmanager sent. */
export interface Notified {
  readonly atMs: number;
  readonly status: "firing" | "resolved";
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
}

export interface Chain {
  readonly deadair: HttpService;
  readonly prometheus: Prometheus;
  /** Starts an agent that has the hook, and exports to the Collector. */
  startAgent(name: string): Agent;
  /** All that has reached the pager. */
  pages(): Notified[];
  close(): Promise<void>;
}

/**
 * Starts Collector -> deadair -> Prometheus -> Alertmanager -> a receiver, on the files that
 * `deadair init` writes. Only addresses differ from the defaults. `bin` is the built program.
 */
export async function startChain(bin: string): Promise<Chain> {
  const parts: { close(): Promise<void> }[] = [];
  const keep = <Part extends (typeof parts)[number]>(part: Part): Part => {
    parts.unshift(part);
    return part;
  };
  async function close(): Promise<void> {
    for (const part of parts.splice(0)) await part.close();
  }

  try {
    const [webPort, otlpPort] = [await freePort(), await freePort()];
    const [collectorPort, alertmanagerPort] = [await freePort(), await freePort()];
    const url = `http://${LOOPBACK}:${webPort}`;
    const project = serviceDir("chain");
    const ports = [`--port=${webPort}`, `--otlp-http-port=${otlpPort}`, "--otlp-grpc-port=0"];
    const deadair = keep(
      await startService({
        dir: project,
        command: process.execPath,
        args: [bin, "serve", ...ports],
        isReady: () => answersOk(`${url}/readyz`),
      }),
    );
    const pager = keep(await startReceiver());

    await promisify(execFile)(process.execPath, [
      ...[bin, "init", project, "--scrape-url", url, "--page-webhook", pager.url],
      ...["--alertmanager-url", `http://${LOOPBACK}:${alertmanagerPort}`],
    ]);
    const read = (path: string): string => readFileSync(join(project, path), "utf8");
    const endpoint = `${LOOPBACK}:${collectorPort}`;
    const env = { OTELCOL_LISTEN: endpoint, OTELCOL_DEADAIR_URL: `http://${LOOPBACK}:${otlpPort}` };
    keep(await startCollector({ config: read("otel-collector.yaml"), env }));
    const routing = read("alertmanager/alertmanager.yml");
    keep(await startAlertmanager({ config: routing, port: alertmanagerPort }));
    const prometheus = keep(
      await startPrometheus({
        config: read("prometheus/prometheus.yml"),
        files: { "deadair-rules.yml": read("prometheus/deadair-rules.yml") },
      }),
    );

    return {
      deadair: { ...deadair, url },
      prometheus,
      startAgent: (name) => keep(startAgent({ project, endpoint, name })),
      pages: () =>
        pager.requests.flatMap(({ body, atMs }) => {
          const { alerts } = JSON.parse(String(body)) as { alerts: Omit<Notified, "atMs">[] };
          return alerts.map((alert) => ({ ...alert, atMs }));
        }),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
