import { type Command, Option } from "commander";
import { flagOf, type Table } from "../config/setting.js";

/** With `checksAtOnce`, a bad value is refused as the command's other options are. */
export function addFlags(command: Command, table: Table, { checksAtOnce = false } = {}): void {
  for (const [name, { takes, help, default: fallback, separator, secret, parse }] of Object.entries(
    table,
  )) {
    const notes = [fallback && takes && `default: ${fallback}`, separator && "repeatable"].filter(
      Boolean,
    );
    const option = new Option(
      takes ? `${flagOf(name)} <${takes}>` : flagOf(name),
      notes.length > 0 ? `${help} (${notes.join(", ")})` : help,
    );
    const asTyped = (text: string): string => {
      if (checksAtOnce) parse(text);
      return text;
    };
    if (separator) option.argParser<string[]>(repeatable(asTyped));
    else if (takes) option.argParser(asTyped);
    command.addOption(option);
    if (secret) command.option(`${flagOf(name)}-file <file>`, `read ${flagOf(name)} from a file`);
  }
}

/** Makes a flag repeatable. */
export function repeatable<Value>(parse: (text: string) => Value) {
  return (text: string, earlier: readonly Value[] = []): Value[] => [...earlier, parse(text)];
}
