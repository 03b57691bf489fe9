import { execFile } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv, promisify } from "node:util";
import { parse, stringify } from "yaml";
import { type Receiver, startReceiver } from "../receiver.js";
import { type Agent, startAgent } from "./agent.js";
import {
  type HttpService,
  type Prometheus,
  startAlertmanager,
  startCollector,
  startPrometheus,
  uncommented,
} from "./monitoring.js";
import { answersOk, freePort, LOOPBACK, serviceDir, startService } from "./service.js";

/** One alert of a notification that Alertmanager sent. */
export interface Notified {
  readonly atMs: number;
  readonly status: "firing" | "resolved";
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
}

export function notifiedTo({ requests }: Receiver): Notified[] {
  return requests.flatMap(({ body, atMs }) => {
    const { alerts } = JSON.parse(String(body)) as { alerts: Omit<Notified, "atMs">[] };
    return alerts.map((alert) => ({ ...alert, atMs }));
  });
}

export interface Chain {
  readonly deadair: HttpService;
  readonly prometheus: Prometheus;
  /** Starts an agent that has the hook, and exports to the Collector. */
  startAgent(name: string): Agent;
  /** Sends spans to the Collector, as an agent with no hook would. */
  sendSpans(request: object): Promise<void>;
  /** Adds lines to the log file that the Collector follows. */
  writeLog(lines: readonly string[]): void;
  /** All that has reached the pager. */
  pages(): Notified[];
  /** All that has reached the receiver of tickets and warnings. */
  tickets(): Notified[];
  /** All that deadair's own webhook has posted. */
  posts(): (Record<string, unknown> & { atMs: number })[];
  /** Runs a command of deadair's beside its deadair.yaml, and gives its output. */
  run(...args: string[]): Promise<string>;
  close(): Promise<void>;
}

/**
 * Starts Collector -> deadair -> Prometheus -> Alertmanager -> a receiver, on the files that
 * `deadair init` writes. Only addresses differ from the defaults, and the Collector also takes logs
 * and OTLP over HTTP. `bin` is the built program, and `given` is added to its deadair.yaml.
 */
export async function startChain(bin: string, given: object = {}): Promise<Chain> {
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
    const [collectorHttpPort, collectorMetricsPort] = [await freePort(), await freePort()];
    const url = `http://${LOOPBACK}:${webPort}`;
    const project = serviceDir("chain");
    const [pager, tickets, chat] = [
      keep(await startReceiver()),
      keep(await startReceiver()),
      keep(await startReceiver()),
    ];
    const settings = {
      port: webPort,
      "otlp-http-port": otlpPort,
      "otlp-grpc-port": 0,
      "public-url": url,
      "scrape-url": url,
      "collector-url": `http://${LOOPBACK}:${collectorMetricsPort}`,
      "alertmanager-url": `http://${LOOPBACK}:${alertmanagerPort}`,
      receivers: {
        page: { webhook: { url: pager.url } },
        ticket: { webhook: { url: tickets.url } },
      },
    };
    writeFileSync(join(project, "deadair.yaml"), stringify({ ...settings, ...given }));
    const run = async (...args: string[]): Promise<string> =>
      (await promisify(execFile)(process.execPath, [bin, ...args], { cwd: project })).stdout;
    await run("init", ".");
    const deadair = keep(
      await startService({
        dir: project,
        command: process.execPath,
        args: [bin, "serve", "--webhook", chat.url],
        isReady: () => answersOk(`${url}/readyz`),
      }),
    );

    const read = (path: string): string => readFileSync(join(project, path), "utf8");
    const endpoint = `${LOOPBACK}:${collectorPort}`;
    const env = {
      OTELCOL_LISTEN: endpoint,
      OTELCOL_DEADAIR_URL: `http://${LOOPBACK}:${otlpPort}`,
      OTELCOL_METRICS_PORT: String(collectorMetricsPort),
      OTELCOL_RASA_LOGS: join(project, "rasa.log"),
    };
    const config = parse(uncommented(read("otel-collector.yaml"), "logs/deadair"));
    config.receivers.otlp.protocols.http = { endpoint: `${LOOPBACK}:${collectorHttpPort}` };
    keep(await startCollector({ config: stringify(config), env }));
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
      startAgent: (name) =>
        keep(
          startAgent({
            project,
            endpoint,
            name,
            env: parseEnv(read("agent.env")) as Record<string, string>,
          }),
        ),
      async sendSpans(request) {
        const response = await fetch(`http://${LOOPBACK}:${collectorHttpPort}/v1/traces`, {
          method: "POST",
          headers: { "content-type": "application/json" },
          body: JSON.stringify(request),
        });
        const answer = await response.text();
        if (!response.ok) throw new Error(`The Collector refused the spans: ${answer}`);
      },
      writeLog: (lines) => appendFileSync(env.OTELCOL_RASA_LOGS, `${lines.join("\n")}\n`),
      pages: () => notifiedTo(pager),
      tickets: () => notifiedTo(tickets),
      posts: () => chat.requests.map(({ body, atMs }) => ({ ...JSON.parse(String(body)), atMs })),
      run,
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
