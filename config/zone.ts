import { InvalidArgumentError } from "commander";

export function parseZone(text: string): string {
  try {
    return new Intl.DateTimeFormat("en", { timeZone: text.trim() }).resolvedOptions().timeZone;
  } catch {
    throw new InvalidArgumentError("Expected a time zone such as UTC, Europe/Berlin or +05:30.");
  }
}
