import { basename, join, resolve } from "node:path";
import type { Command } from "commander";
import { STARTER_SCENARIOS } from "../../caller/starter-scenarios.js";
import type { MonitoringOptions } from "../../config/monitoring.js";
import { parseEndpoint, parseText } from "../../config/values.js";
import {
  type AgentOptions,
  agentFiles,
  COLLECTOR_PATH,
  HOOK_PATH,
  TRACING_PATH,
} from "../init/agent-files.js";
import { addMonitoringOptions, monitoringFiles } from "../init/monitoring.js";
import { writeFiles } from "../init/write-files.js";

interface InitOptions extends MonitoringOptions, Omit<AgentOptions, "serviceName"> {
  readonly serviceName?: string;
  readonly force?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("init")
    .description("Write the hook, tracing settings, alerts, dashboards and starter scenarios.")
    .argument("<dir>", "the Rasa project, or any folder to copy the files from", parseText)
    .option("--force", "overwrite files of the same names")
    .option(
      "--service-name <name>",
      "what to call the agent (default: the folder's name)",
      parseText,
    )
    .option(
      "--otlp-endpoint <host:port>",
      "deadair or the Collector, as Rasa reaches it",
      parseEndpoint,
      "127.0.0.1:4317",
    )
    .action(init);
  addMonitoringOptions(command);
}

function init(dir: string, options: InitOptions): void {
  const serviceName = options.serviceName ?? (basename(resolve(dir)) || "rasa");
  const scenarios = Object.entries(STARTER_SCENARIOS).map(([name, text]) => [
    `scenarios/${name}`,
    text,
  ]);
  const files: Record<string, string> = {
    ...agentFiles({ ...options, serviceName }),
    ...monitoringFiles(options),
    ...Object.fromEntries(scenarios),
  };
  writeFiles(dir, files, options.force === true);

  const at = (path: string): string => join(dir, path);
  const pager = options.pageWebhook
    ? ""
    : "\n     Nobody is paged until that file has a receiver: add yours, or pass --page-webhook.";
  console.log(`Wrote ${Object.keys(files).length} files:
${Object.keys(files)
  .map((path) => `  ${at(path)}`)
  .join("\n")}

Next:
  1. Copy the block in ${at(TRACING_PATH)} into the file that the agent's engine reads:
     integrations.yml for Mantle, or endpoints.yml for CALM.
  2. With ${HOOK_PATH} in the agent's project, run \`rasa train\` and restart the agent.
     The hook needs Mantle 3.21 or later. CALM has no hooks, and needs only the restart.
  3. Run \`deadair serve\`, make a call, and open ${options.publicUrl}/setup.
     For CALM, add --confirm-tool NAME for each action that needs a yes.
  4. Start Prometheus on ${at("prometheus/prometheus.yml")}, and
     Alertmanager on ${at("alertmanager/alertmanager.yml")}.${pager}

Rasa drops spans that it cannot deliver within 10 s. In production, put a Collector
on ${at(COLLECTOR_PATH)} between them, so that a restart of deadair loses nothing.`);
}
