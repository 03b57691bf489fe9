import type { Verdicts } from "../processor/model/verdict.js";
import type { FileWarning } from "./judge-files.js";
import type { Summary } from "./summary.js";

/** One format of an audit's result. It takes in everything first, and then gives its text. */
export interface Output {
  add(verdicts: Verdicts): void;
  warn(warning: FileWarning): void;
  render(summary: Summary): Iterable<string | Buffer>;
}

/** Control characters, and the marks that break a line or reorder the text around them. */
const UNSAFE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/** Spells out whatever a terminal would act on. Inside a JSON string the result is still JSON. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
