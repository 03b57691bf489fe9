import { programPath } from "./find-program.js";
import {
  answersOk,
  freePort,
  LOOPBACK,
  type Service,
  serviceDir,
  startService,
} from "./service.js";

export interface HttpService extends Service {
  readonly url: string;
}

export interface Sample {
  readonly labels: Readonly<Record<string, string>>;
  readonly value: number;
}

export interface Prometheus extends HttpService {
  /** Runs an instant query that gives a vector. One that Prometheus refuses throws its reason. */
  query(expression: string): Promise<Sample[]>;
}

export interface Configuration {
  /** The main configuration file's text. */
  readonly config: string;
  /** Files to put beside it, by relative path. */
  readonly files?: Readonly<Record<string, string>>;
}

export interface HttpOptions extends Configuration {
  /** By default, a free one. */
  readonly port?: number;
}

interface QueryAnswer {
  readonly error?: string;
  readonly data: { result: { metric: Record<string, string>; value: [number, string] }[] };
}

async function startHttpService(
  name: "prometheus" | "alertmanager",
  { config, files, port }: HttpOptions,
  args: readonly string[],
): Promise<HttpService> {
  const address = `${LOOPBACK}:${port ?? (await freePort())}`;
  const url = `http://${address}`;
  const service = await startService({
    dir: serviceDir(name, { ...files, [`${name}.yml`]: config }),
    command: programPath(name),
    args: [`--config.file=${name}.yml`, `--web.listen-address=${address}`, ...args],
    isReady: () => answersOk(`${url}/-/ready`),
  });
  return { ...service, url };
}

export async function startPrometheus(options: HttpOptions): Promise<Prometheus> {
  const service = await startHttpService("prometheus", options, [
    "--storage.tsdb.path=data",
    "--enable-feature=exemplar-storage",
  ]);
  return {
    ...service,
    async query(expression: string): Promise<Sample[]> {
      const body = new URLSearchParams({ query: expression });
      const response = await fetch(`${service.url}/api/v1/query`, { method: "POST", body });
      const { error, data } = (await response.json()) as QueryAnswer;
      if (error) throw new Error(`${error}: ${expression}`);
      return data.result.map(({ metric, value }) => ({
        labels: metric,
        value: Number(value[1].replace("Inf", "Infinity")),
      }));
    },
  };
}

export function startAlertmanager(options: HttpOptions): Promise<HttpService> {
  // An empty cluster address turns off gossip, which would listen on every interface.
  const args = ["--storage.path=data", "--cluster.listen-address="];
  return startHttpService("alertmanager", options, args);
}

export interface CollectorOptions extends Configuration {
  /** Values for the configuration's `${env:…}` references. */
  readonly env?: Readonly<Record<string, string>>;
}

/**
 * The configuration names the ports, so take them from `freePort`. Its own metrics are off unless
 * `OTELCOL_METRICS_PORT` is given: they would take port 8888, which only one Collector can have.
 */
export function startCollector({ config, files, env }: CollectorOptions): Promise<Service> {
  const metrics = env?.OTELCOL_METRICS_PORT ? [] : ["--set=service.telemetry.metrics.level=none"];
  return startService({
    dir: serviceDir("collector", { ...files, "collector.yaml": config }),
    command: programPath("collector"),
    args: ["--config=collector.yaml", ...metrics],
    spawn: { env: { ...process.env, ...env } },
    isReady: (output) => output.includes("Everything is ready"),
  });
}

/** Turns on a pipeline that the shipped Collector file has as a comment. */
export function uncommented(config: string, pipeline: string): string {
  return config.replace(new RegExp(`^    # ${pipeline}:\n(    #   .*\n)+`, "m"), (block) =>
    block.replaceAll("    # ", "    "),
  );
}
