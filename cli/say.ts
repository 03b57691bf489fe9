import { printable } from "../audit/output.js";

/** On standard error, as standard output holds a command's result. */
export function say(line: string): void {
  console.error(printable(`deadair: ${line}`));
}
