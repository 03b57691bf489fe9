import { NO_POLICIES, type Policies } from "./policy.js";
import type { Receivers } from "./receivers.js";
import type { Written } from "./setting.js";

/** What deadair.yaml says. Flags and variables are laid over it by each command. */
export interface Config {
  /** Null when there is no file. */
  readonly path: string | null;
  readonly settings: Written;
  readonly policies: Policies;
  readonly receivers: Receivers;
}

export const NO_CONFIG: Config = { path: null, settings: {}, policies: NO_POLICIES, receivers: {} };
