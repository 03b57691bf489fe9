import { InvalidArgumentError } from "commander";

// Each refusal gives its reason. Whoever calls a parser adds the setting's name to it.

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

/** Names in evidence are trimmed, so one that is to match them is too. */
export function parseName(text: string): string {
  return parseText(text).trim();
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

export function named<Value extends string>(
  what: string,
  values: readonly Value[],
  text = "",
): Value {
  const value = values.find((known) => known === text);
  if (value) return value;
  throw new InvalidArgumentError(`Expected ${what} to be one of ${values.join(", ")}.`);
}

export function splitPair(text: string): [string, string] {
  const at = text.indexOf("=");
  if (at < 0) throw new InvalidArgumentError("Expected NAME=VALUE.");
  return [text.slice(0, at).trim(), text.slice(at + 1).trim()];
}

/** The sign is required, since 0.95 and 95 could each mean two things. */
export function parseShare(text: string): number {
  const share = Number(`${/^(\d+(?:\.\d+)?)%$/.exec(text)?.[1]}e-2`);
  if (share > 0 && share <= 1) return share;
  throw new InvalidArgumentError("Expected a percentage above 0% and up to 100%, with its % sign.");
}

export function formatShare(share: number): string {
  return `${Number((share * 100).toPrecision(12))}%`;
}

/** An address that paths and anchors are added to, inside templates that everyone on call can read. */
export function parseLinkUrl(text: string): string {
  const url = new URL(parseHttpUrl(text));
  if (url.username || url.password || /[?#{}]/.test(url.href)) {
    throw new InvalidArgumentError("Expected a URL with no password, query, fragment or braces.");
  }
  return url.href.replace(/\/+$/, "");
}

export function parseOriginUrl(text: string): string {
  const url = parseLinkUrl(text);
  if (url === new URL(url).origin) return url;
  throw new InvalidArgumentError("Expected a scheme, a host and a port, with no path.");
}

export function parseEndpoint(text: string): string {
  const port = Number(/^(?:[\w.-]+|\[[\da-f:]+\]):(\d{1,5})$/i.exec(text)?.[1]);
  if (!(port >= 1 && port <= 65_535)) {
    throw new InvalidArgumentError("Expected HOST:PORT, such as deadair:4317.");
  }
  return text;
}

/** Gives an origin as browsers spell it, or throws. */
export function parseCallerOrigin(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== `${url.origin}/`) {
    throw new InvalidArgumentError(
      "A caller origin is a scheme and a host, such as https://app.example.com.",
    );
  }
  if (url.host.includes("*"))
    throw new InvalidArgumentError("A caller origin cannot have a wildcard.");
  return url.origin;
}

const KAFKA_PORT = 9092;
const BROKER = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i;

export function parseBroker(text: string): { host: string; port: number } {
  const [, ipv6, name, digits] = BROKER.exec(text.trim()) ?? [];
  const host = ipv6 ?? name;
  const port = digits === undefined ? KAFKA_PORT : Number(digits);
  if (host === undefined || port < 1 || port > 65_535) {
    throw new InvalidArgumentError("Expected a Kafka broker as host:port, such as kafka:9092.");
  }
  return { host, port };
}
