// The spans that the files in agents/ write. They mean the same on every framework.

export const HOOK_SCOPE = "deadair.hook";

export const HOOK_SPAN = {
  request: "request confirmation",
  resolve: "resolve confirmation",
  alive: "hook alive",
  /** What an audio output did with one synthesis, which is its parent. */
  send: "send audio",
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
  /** Those sent; or on a framework's own span of a synthesis, those made. */
  bytes: "deadair.audio_bytes",
  complete: "deadair.complete",
  /** With no output there is no synthesis, so the parent is the turn. */
  outputOff: "deadair.output_off",
} as const;
