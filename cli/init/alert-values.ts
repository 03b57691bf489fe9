import { InvalidArgumentError } from "commander";
import { percent } from "../../alerts/condition.js";
import { FASTEST_BURN } from "../../alerts/rules/objectives.js";
import { type Objective, THRESHOLDS, type ThresholdName } from "../../alerts/settings.js";
import { BUCKETS_SECONDS, WAITS } from "../../metrics/labels.js";
import { VANTAGES } from "../../processor/model/verdict.js";
import { DEFAULT_OBJECTIVES } from "../../report/objectives.js";
import { parseCount, parseDurationMs, parseHttpUrl, parseText } from "../values.js";

// Parsers for the flags that shape alerts. Each refusal gives its reason.

const OBJECTIVE_KEYS = ["wait", "within", "target", "vantage", "agent"];

function named<Value extends string>(what: string, values: readonly Value[], text = ""): Value {
  const value = values.find((known) => known === text);
  if (value) return value;
  throw new InvalidArgumentError(`Expected ${what} to be one of ${values.join(", ")}.`);
}

function splitPair(text: string): [string, string] {
  const at = text.indexOf("=");
  if (at < 0) throw new InvalidArgumentError("Expected NAME=VALUE.");
  return [text.slice(0, at).trim(), text.slice(at + 1).trim()];
}

/** The sign is required, since 0.95 and 95 could each mean two things. */
function parseShare(text: string): number {
  const share = Number(`${/^(\d+(?:\.\d+)?)%$/.exec(text)?.[1]}e-2`);
  if (share > 0 && share <= 1) return share;
  throw new InvalidArgumentError("Expected a percentage above 0% and up to 100%, with its % sign.");
}

function parseSeconds(text: string): number {
  const seconds = parseDurationMs(text) / 1000;
  if (Number.isInteger(seconds) && seconds >= 30 && seconds <= 30 * 86_400) return seconds;
  throw new InvalidArgumentError("Expected whole seconds, from 30s to 30d.");
}

function parseTarget(text: string): number | null {
  if (text === "off") return null;
  const target = parseShare(text);
  if (target === 1) {
    throw new InvalidArgumentError("A target of 100% leaves no budget, so it has no burn rate.");
  }
  if (FASTEST_BURN * (1 - target) >= 1) {
    const lowest = percent(Math.ceil(1000 * (1 - 1 / FASTEST_BURN)) / 1000);
    throw new InvalidArgumentError(
      `At ${text}, missing every turn would not burn the budget ${FASTEST_BURN} times too fast, so the fastest alert could never fire. Use ${lowest} or more, with a longer wait if need be.`,
    );
  }
  return target;
}

function parseWithin(text: string): number {
  const seconds = parseDurationMs(text) / 1000;
  if (BUCKETS_SECONDS.includes(seconds)) return seconds;
  const buckets = BUCKETS_SECONDS.map((bound) => `${bound}s`).join(", ");
  throw new InvalidArgumentError(`${text} is not a histogram bucket. Use one of ${buckets}.`);
}

export function parseObjective(text: string): Objective {
  const fields = new Map<string, string>();
  // Only a comma before another key separates, so that an agent's name may hold one.
  for (const [key, value] of text.split(/,(?=\s*[\w-]+\s*=)/).map(splitPair)) {
    if (fields.has(key)) throw new InvalidArgumentError(`It gives ${key} twice.`);
    fields.set(named("each key", OBJECTIVE_KEYS, key), value);
  }
  const read = <Value>(key: string, parse: (text: string) => Value, fallback: Value): Value => {
    const value = fields.get(key);
    return value === undefined ? fallback : parse(value);
  };
  const wait = named("wait", WAITS, fields.get("wait"));
  return {
    wait,
    vantage: named("vantage", VANTAGES, fields.get("vantage") ?? "server"),
    agent: read<string | null>("agent", parseText, null),
    withinSeconds: read("within", parseWithin, DEFAULT_OBJECTIVES[wait].thresholdMs / 1000),
    target: read("target", parseTarget, DEFAULT_OBJECTIVES[wait].target),
  };
}

const UNIT_PARSERS = { count: parseCount, share: parseShare, seconds: parseSeconds };

export function parseThreshold(text: string): [ThresholdName, number] {
  const [key, value] = splitPair(text);
  const name = named("the name", Object.keys(THRESHOLDS) as ThresholdName[], key);
  const parsed = UNIT_PARSERS[THRESHOLDS[name].unit](value);
  // The outage fires at its share, and the other alerts only above theirs.
  if (THRESHOLDS[name].unit === "share" && parsed === 1 && name !== "outage-share") {
    throw new InvalidArgumentError("No share is above 100%, so the alert could never fire.");
  }
  return [name, parsed];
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
