import { readFileSync } from "node:fs";
import type { InitFile } from "./write-files.js";

/** The files that go to one team, and what that team does with them. */
export interface Part {
  readonly files: readonly InitFile[];
  readonly steps: readonly string[];
}

/** Gives a written file's path as the user would type it. */
export type Locate = (path: string) => string;

/** A file of the package, by its path from this folder. */
export function shipped(path: string): string {
  return readFileSync(new URL(path, import.meta.url), "utf8");
}
