import { resolve as absolutePath } from "node:path";
import type { Command } from "commander";
import { parseAlertObjective } from "../../alerts/objective.js";
import type { Config } from "../../config/config.js";
import {
  type INIT_FRAMEWORKS,
  INIT_SETTINGS,
  type MonitoringOptions,
} from "../../config/monitoring.js";
import { type Env, type Flags, isGiven, resolve } from "../../config/setting.js";
import { SETTINGS } from "../../config/settings.js";
import { parseThreshold, THRESHOLDS } from "../../config/thresholds.js";
import { parseHttpUrl, parseText } from "../../config/values.js";
import { addFlags, repeatable } from "../flags.js";

const TABLE = {
  ...INIT_SETTINGS,
  objective: {
    ...SETTINGS.objective,
    help: "a latency objective, such as wait=answer,within=6s,target=99%,vantage=caller,agent=billing",
    parse: parseAlertObjective,
  },
};

export interface InitOptions extends MonitoringOptions {
  readonly framework: (typeof INIT_FRAMEWORKS)[number];
  readonly serviceName: string | undefined;
  readonly otlpEndpoint: string;
}

export function addInitOptions(command: Command): Command {
  addFlags(command, TABLE, { checksAtOnce: true });
  return command
    .option(
      "--threshold <name=value>",
      `an alert's threshold (repeatable): ${Object.keys(THRESHOLDS).join(", ")}`,
      repeatable(parseThreshold),
    )
    .option(
      "--without-confirmations <agent>",
      "an agent that never asks for confirmation, and so needs no source (repeatable)",
      repeatable(parseText),
    )
    .option("--page-webhook <url>", "where Alertmanager posts critical alerts", parseHttpUrl)
    .option("--warning-webhook <url>", "where Alertmanager posts warnings", parseHttpUrl);
}

/** `flags` are those of `addInitOptions`. */
export function initOptions(flags: object, env: Env, config: Config): InitOptions {
  const { settings, policies, receivers } = config;
  const table = { ...TABLE, ...addressesOfServer(env, config) };
  const options = resolve(table, flags as Flags, env, settings);
  const scrapeTokenFile = options.scrapeTokenFile ?? metricsTokenFile(env, config);
  return { ...flags, ...options, scrapeTokenFile, policies, receivers };
}

function metricsTokenFile(env: Env, { settings }: Config): string | undefined {
  const file = env.DEADAIR_METRICS_TOKEN_FILE;
  return file ? absolutePath(file) : settings.metricsToken?.file?.();
}

/** The addresses that were not given follow the server's own ports. */
function addressesOfServer(env: Env, { settings }: Config) {
  const { port, otlpGrpcPort } = SETTINGS;
  const ports = resolve({ port, otlpGrpcPort }, {}, env, settings);
  const scheme = isGiven("tlsCert", env, settings) ? "https" : "http";
  const webPort = ports.port || port.default;
  return {
    publicUrl: { ...TABLE.publicUrl, default: `${scheme}://localhost:${webPort}` },
    scrapeUrl: { ...TABLE.scrapeUrl, default: `${scheme}://127.0.0.1:${webPort}` },
    otlpEndpoint: {
      ...TABLE.otlpEndpoint,
      default: `127.0.0.1:${ports.otlpGrpcPort || otlpGrpcPort.default}`,
    },
  };
}
