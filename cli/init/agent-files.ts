import { readFileSync } from "node:fs";
import { stringify } from "yaml";

/** Rasa loads hooks.py and hooks/ side by side, so a project's own hooks stay as they are. */
export const HOOK_PATH = "hooks/deadair_hook.py";
/** This is never written as integrations.yml or endpoints.yml, which hold the rest of a project's settings. */
export const TRACING_PATH = "tracing.yml";
export const COLLECTOR_PATH = "otel-collector.yaml";

export interface AgentOptions {
  readonly serviceName: string;
  readonly otlpEndpoint: string;
}

/** The files that get an agent's spans to deadair, by relative path. */
export function agentFiles(options: AgentOptions): Record<string, string> {
  return {
    [HOOK_PATH]: shipped("../../agents/deadair_hook.py"),
    [TRACING_PATH]: tracingSettings(options),
    // The one at the package's root, above dist/.
    [COLLECTOR_PATH]: shipped("../../../otel-collector.yaml"),
  };
}

function shipped(path: string): string {
  return readFileSync(new URL(path, import.meta.url), "utf8");
}

function tracingSettings({ serviceName, otlpEndpoint }: AgentOptions): string {
  const tracing = {
    type: "otlp",
    endpoint: otlpEndpoint,
    insecure: true,
    service_name: serviceName,
  };
  return [
    "# Rasa does not read this file. Copy the block into the one that the agent's engine reads:",
    "#   integrations.yml for Mantle, 3.21 or later",
    "#   endpoints.yml for CALM",
    "# If that already has a tracing block, send its spans through otel-collector.yaml instead.",
    // Python reads YAML 1.1, where a name such as `no` needs quotes.
    stringify({ tracing }, { version: "1.1" }),
  ].join("\n");
}
