import { existsSync } from "node:fs";
import { join } from "node:path";
import { Option } from "commander";
import { CONFIG_FILE, type Config, NO_CONFIG } from "../config/config.js";
import type { ReadOptions } from "../config/file.js";
import { parseText } from "../config/values.js";
import { unknownVariables } from "../config/variables.js";
import { say } from "./say.js";

export function configOption(found = `./${CONFIG_FILE}`): Option {
  return new Option(
    "--config <file>",
    `the configuration file (default: DEADAIR_CONFIG, or else ${found}, if there is one)`,
  ).argParser(parseText);
}

export interface LoadOptions extends Omit<ReadOptions, "env"> {
  /** Where to look for a file that was not named, in order. */
  readonly folders?: readonly string[];
}

/** Reads the file that was named or can be found, and warns of variables that nothing reads. */
export async function loadConfig(
  flags: { readonly config?: unknown },
  { folders = ["."], ...options }: LoadOptions = {},
): Promise<Config> {
  const { env } = process;
  const named = (flags.config as string | undefined) || env.DEADAIR_CONFIG;
  const path = named || folders.map((folder) => join(folder, CONFIG_FILE)).find(existsSync);
  if (path && !named) say(`using ${path}`);
  // The parsers are slow to load, and many runs have no file.
  const config = path
    ? (await import("../config/file.js")).readConfig(path, { ...options, env })
    : NO_CONFIG;
  for (const warning of unknownVariables(env, config.variables)) say(`warning: ${warning}`);
  return config;
}
