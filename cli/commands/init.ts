import { basename, dirname, join, resolve } from "node:path";
import { type Command, Option } from "commander";
import { checkAlertObjective } from "../../alerts/objective.js";
import { CONFIG_FILE, type Config } from "../../config/config.js";
import { jsonSchemaText, SCHEMA_FILE } from "../../config/schema.js";
import { type Flags, isGiven } from "../../config/setting.js";
import { parseText } from "../../config/values.js";
import { configOption, loadConfig } from "../config.js";
import { agentPart } from "../init/agent-files.js";
import { variablesPart } from "../init/agent-variables.js";
import { agentKit } from "../init/frameworks.js";
import { monitoringPart } from "../init/monitoring-part.js";
import { addInitOptions, type InitOptions, initOptions } from "../init/options.js";
import type { Locate, Part } from "../init/part.js";
import { starterConfig } from "../init/starter.js";
import { type InitFile, type Outcome, writeFiles } from "../init/write-files.js";
import { say } from "../say.js";

export function register(program: Command): void {
  const command = program
    .command("init")
    .description("Write or refresh the hook, tracing settings, alerts, dashboards and scenarios.")
    .argument("<dir>", "the agent's project, or any folder to copy the files from", parseText)
    .addOption(configOption(`DIR/${CONFIG_FILE} or ./${CONFIG_FILE}`))
    .addOption(new Option("--only <part>", "one team's files").choices(["agent", "monitoring"]))
    .option("--force", "replace files that were edited, and save each of them beside the new one")
    .action(init);
  addInitOptions(command);
}

async function init(dir: string, flags: Flags): Promise<void> {
  const { env } = process;
  const config = await loadConfig(flags, {
    folders: [dir, "."],
    checkObjective: checkAlertObjective,
  });
  const options = initOptions(flags, env, config);
  const at = (path: string): string => join(dir, path);
  const [hasAgent, hasMonitoring] = [flags.only !== "monitoring", flags.only !== "agent"];
  const parts = [
    hasAgent ? partOfFramework(dir, options, at) : [],
    hasAgent ? variablesPart(at) : [],
    hasMonitoring ? monitoringPart(options, config.path ?? at(CONFIG_FILE), at) : [],
  ].flat();
  const files = [
    ...(hasMonitoring ? configFiles(dir, config, flags, options) : []),
    ...parts.flatMap((part) => part.files),
  ];
  const outcomes = writeFiles(dir, files, flags.force === true);

  console.log(summary(outcomes, at));
  const steps = parts.flatMap((part) => part.steps);
  const numbered = steps.map(
    (step, index) => `  ${index + 1}. ${step.replaceAll("\n", "\n     ")}`,
  );
  if (outcomes.some(({ action }) => action === "wrote"))
    console.log(["\nNext:", ...numbered].join("\n"));
  for (const outcome of outcomes) warnOfEdit(outcome, at);
  const guards = ["token", "metricsToken", "oidcIssuer"];
  const isGuarded = guards.some((name) => isGiven(name, env, config.settings));
  if (hasMonitoring && isGuarded && !options.scrapeTokenFile) {
    say(
      "warning: /metrics is guarded, so Prometheus needs scrape-token-file, or the server's metrics-token-file.",
    );
  }
}

function partOfFramework(dir: string, options: InitOptions, at: Locate): Part {
  const { framework, otlpEndpoint, serviceName = basename(resolve(dir)) || framework } = options;
  if (framework === "rasa") return agentPart({ serviceName, otlpEndpoint }, at);
  const { files, steps } = agentKit(framework, { serviceName, otlpEndpoint });
  return { files: Object.entries(files).map(([path, text]) => ({ path, text })), steps };
}

/** A starter if there is no configuration, and the schema beside whichever is in the folder. */
function configFiles(
  dir: string,
  { path }: Config,
  flags: Flags,
  options: InitOptions,
): InitFile[] {
  const schema = { path: SCHEMA_FILE, text: jsonSchemaText() };
  if (path !== null) return resolve(dirname(path)) === resolve(dir) ? [schema] : [];
  return [{ path: CONFIG_FILE, text: starterConfig(flags, options) }, schema];
}

function summary(outcomes: readonly Outcome[], at: Locate): string {
  const lines = outcomes
    .filter(({ action }) => action !== "unchanged")
    .map(({ action, file }) => `${action.padEnd(10)}${at(file.path)}`);
  const unchanged = outcomes.length - lines.length;
  if (unchanged > 0) lines.push(`${unchanged} of ${outcomes.length} files needed no change.`);
  return lines.join("\n");
}

function warnOfEdit(outcome: Outcome, at: Locate): void {
  if (!("reason" in outcome)) return;
  const subject = `${at(outcome.file.path)} ${outcome.reason}`;
  if (outcome.action === "replaced") say(`${subject}, so it was saved as ${at(outcome.beside)}.`);
  else if (outcome.beside) {
    say(
      `warning: ${subject}, so it was kept, and is out of date. The new text is in ${at(outcome.beside)}. Move your changes into ${CONFIG_FILE}, then pass --force, which saves yours aside.`,
    );
  }
}
