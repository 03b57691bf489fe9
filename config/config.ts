import { NO_POLICIES, type Policies } from "./policy.js";
import type { Receivers } from "./receivers.js";
import type { Written } from "./setting.js";

export const CONFIG_FILE = "deadair.yaml";

/** What deadair.yaml says. Flags and variables are laid over it by each command. */
export interface Config {
  /** Null when there is no file. */
  readonly path: string | null;
  readonly settings: Written;
  readonly policies: Policies;
  readonly receivers: Receivers;
  /** The variables that it names. */
  readonly variables: readonly string[];
}

export const NO_CONFIG: Config = {
  path: null,
  settings: {},
  policies: NO_POLICIES,
  receivers: {},
  variables: [],
};

/** Everything that is wrong in a file, each as `FILE:LINE: …`. */
export class ConfigFaults extends Error {
  readonly lines: readonly string[];

  constructor(lines: readonly string[]) {
    super(lines.join("\n"));
    this.lines = lines;
  }
}
