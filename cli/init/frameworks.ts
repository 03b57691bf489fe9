import { readFileSync } from "node:fs";
import type { Framework } from "../../processor/model/evidence.js";

/** What `init` writes into an agent that is not Rasa's, and what the user then does with it. */
export interface AgentKit {
  readonly files: Record<string, string>;
  /** Each step's lines, without its number. */
  readonly steps: readonly string[];
}

export type PythonFramework = Exclude<Framework, "rasa">;

interface Destination {
  readonly serviceName: string;
  readonly otlpEndpoint: string;
}

const TRACING: Record<PythonFramework, string> = {
  livekit: "give it to livekit.agents.telemetry.set_tracer_provider",
  pipecat: "make it the global one, and set enable_tracing",
};

export function agentKit(framework: PythonFramework, destination: Destination): AgentKit {
  const file = `deadair_${framework}.py`;
  return {
    files: { [file]: readFileSync(new URL(`../../agents/${file}`, import.meta.url), "utf8") },
    steps: [
      `Make a TracerProvider for "${destination.serviceName}" that sends OTLP over gRPC to ${destination.otlpEndpoint},\n` +
        `and ${TRACING[framework]}. docs/frameworks.md has the lines.`,
      `Keep ${file} beside the agent, and add the few lines that are at the top of it.\n` +
        "Its guard is off until you name a tool.",
    ],
  };
}
