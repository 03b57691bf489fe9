// The spans that the files in agents/ write. They mean the same on every framework.

export const HOOK_SCOPE = "deadair.hook";

export const HOOK_SPAN = {
  request: "request confirmation",
  resolve: "resolve confirmation",
  alive: "hook alive",
} as const;

export const HOOK_ATTRIBUTE = {
  /** On every span. Rasa's hook leaves it out. */
  framework: "deadair.framework",
  tool: "gen_ai.tool.name",
  confirmed: "deadair.confirmed",
  toolOutcome: "deadair.tool_outcome",
  version: "deadair.hook_version",
  /** On a request: the guard is on for the tool, and not only watching. */
  guarded: "deadair.guarded",
  /** On a yes, and on the span of a tool that ran only to refuse: what the guard decided. */
  guard: "deadair.guard",
} as const;
