import { stringify } from "yaml";
import { STARTER_SCENARIOS } from "../../caller/starter-scenarios.js";
import { type Locate, type Part, shipped } from "./part.js";

/** Rasa loads hooks.py and hooks/ side by side, so a project's own hooks stay as they are. */
const HOOK_PATH = "hooks/deadair_hook.py";
/** This is never written as integrations.yml or endpoints.yml, which hold the rest of a project's settings. */
export const TRACING_PATH = "tracing.yml";

export interface AgentOptions {
  readonly serviceName: string;
  readonly otlpEndpoint: string;
}

/** What gets a Rasa agent's spans to deadair, and the scenarios that test it. */
export function agentPart(options: AgentOptions, at: Locate): Part {
  const scenarios = Object.entries(STARTER_SCENARIOS).map(([name, text]) => ({
    path: `scenarios/${name}`,
    text,
    isStarter: true,
  }));
  return {
    files: [
      { path: HOOK_PATH, text: shipped("../../agents/deadair_hook.py") },
      { path: TRACING_PATH, text: tracingSettings(options) },
      ...scenarios,
    ],
    steps: [
      `Copy the block in ${at(TRACING_PATH)} into the file that the agent's engine reads:
integrations.yml for Mantle, or endpoints.yml for CALM.`,
      `With ${HOOK_PATH} in the agent's project, run \`rasa train\` and restart the agent.
The hook needs Mantle 3.21 or later. CALM has no hooks, and needs only the restart: for each
action that needs a yes, set confirm in deadair.yaml, or give the server --confirm-tool NAME.`,
    ],
  };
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
