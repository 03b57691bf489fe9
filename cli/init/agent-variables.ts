import type { Locate, Part } from "./part.js";

const PATH = "agent.env";
const TEXT = `# Give this to the agent's process, as with \`docker run --env-file\`.
# The OpenTelemetry SDK holds spans for 5000 ms by default, and a page waits for them.
OTEL_BSP_SCHEDULE_DELAY=250
`;

/** The same for every framework, as they all export through the SDK. */
export function variablesPart(at: Locate): Part {
  return {
    files: [{ path: PATH, text: TEXT }],
    steps: [`For a faster page, give the agent the variable in ${at(PATH)}.`],
  };
}
