import { InvalidArgumentError } from "commander";

// Parsers for flag values. Commander adds the flag's name to the errors that they throw.

const UNIT_MS: Record<string, number> = { ms: 1, s: 1e3, m: 60e3, h: 3600e3, d: 86_400e3 };

export function parseDurationMs(text: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/.exec(text.trim()) ?? [];
  const unitMs = UNIT_MS[unit];
  if (unitMs === undefined) {
    throw new InvalidArgumentError("Expected a duration such as 500ms, 10s or 35d.");
  }
  return Number(amount) * unitMs;
}

export function parsePort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) {
    throw new InvalidArgumentError("Expected a port from 0 to 65535.");
  }
  return Number(text);
}

export function parseHttpUrl(text: string): string {
  if (!URL.canParse(text) || !/^https?:$/.test(new URL(text).protocol)) {
    throw new InvalidArgumentError("Expected an http:// or https:// URL.");
  }
  return text;
}

export function parseText(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("Expected some text.");
  return text;
}

/** Makes a flag repeatable. */
export function repeatable<Value>(parse: (text: string) => Value) {
  return (text: string, earlier: readonly Value[] = []): Value[] => [...earlier, parse(text)];
}

/** The shortest way to write a duration that `parseDurationMs` reads back. */
export function formatDuration(durationMs: number): string {
  const [unit, unitMs] = Object.entries(UNIT_MS).findLast(([, ms]) => durationMs % ms === 0) ?? [
    "ms",
    1,
  ];
  return `${durationMs / unitMs}${unit}`;
}

export function parseCount(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text))
    throw new InvalidArgumentError("Expected a whole number from 1.");
  return Number(text);
}

export function parseSwitch(text: string): boolean {
  if (!/^(true|false|1|0)$/i.test(text)) throw new InvalidArgumentError("Expected true or false.");
  return /^(true|1)$/i.test(text);
}

export function oneOf<const Choice extends string>(
  choices: readonly Choice[],
): (text: string) => Choice {
  return (text) => {
    const choice = choices.find((one) => one.toLowerCase() === text.toLowerCase());
    if (!choice) throw new InvalidArgumentError(`Expected one of ${choices.join(", ")}.`);
    return choice;
  };
}
