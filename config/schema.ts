import { homedir } from "node:os";
import { resolve } from "node:path";
import { z } from "zod";
import { INIT_SETTINGS } from "./monitoring.js";
import { type GivenObjective, parseTarget, parseWithinMs, VANTAGES, WAITS } from "./objectives.js";
import { type GivenPolicy, SEVERITIES, scopeOf } from "./policy.js";
import type { Receiver } from "./receivers.js";
import { type Env, keyOf, readText, type Setting, type Table } from "./setting.js";
import { SETTINGS } from "./settings.js";
import { attempt, byName, keys, list, optional, value } from "./shapes.js";
import { parseThreshold, THRESHOLDS } from "./thresholds.js";
import { oneOf, parseHttpUrl, parseSwitch, parseText } from "./values.js";

/** Every flag that the file can set. */
export const FILE_FLAGS: Table = { ...INIT_SETTINGS, ...SETTINGS };

export const VARIABLE = /\$\{([A-Za-z_]\w*)\}/g;

export interface Reading {
  /** What relative paths are relative to. */
  readonly folder: string;
  readonly env: Env;
  /** Read every variable and file that a setting names at once, and not when a command needs it. */
  readonly readsNamed?: boolean;
  /** Throws for an objective that the reader cannot use. */
  readonly checkObjective?: (objective: GivenObjective) => void;
}

/** Gives a setting's text, once the variables and the file that it names have been read. */
export type ReadText = (() => string) & { readonly file?: () => string };

const choice = <const Choice extends string>(choices: readonly Choice[]) =>
  value(oneOf(choices), { enum: choices });
const yesOrNo = () => value(parseSwitch, { type: "boolean" });

function pathIn({ folder }: Reading, text: string): string {
  return resolve(folder, parseText(text).replace(/^~(?=\/)/, homedir()));
}

function withVariables(text: string, env: Env): string {
  return text.replace(VARIABLE, (_all, name: string) => {
    if (!env[name]) throw new Error(`The variable ${name} is empty or not set.`);
    return env[name];
  });
}

function settingValue(setting: Setting<unknown>, reading: Reading, isSecretFile = false) {
  const isPath = isSecretFile || ["file", "dir", "path"].includes(setting.takes ?? "");
  const parse = (text: string): ReadText => {
    const literal = text.replace(VARIABLE, "");
    // Taken as it stands, a mistyped name would become a secret that anyone could guess.
    if (literal.includes("${") || /^\$[A-Z_][A-Z\d_]*$/.test(text))
      throw new Error(`Name a variable as \${NAME}, with nothing else in the braces.`);
    const read = (): string => {
      const filled = withVariables(text, reading.env);
      if (isSecretFile) return readText(pathIn(reading, filled)).trim();
      return isPath ? pathIn(reading, filled) : filled;
    };
    const isNamed = isSecretFile || setting.takes === "file" || literal !== text;
    if (!isNamed || reading.readsNamed) setting.parse(read());
    const file = (): string => pathIn(reading, withVariables(text, reading.env));
    return isSecretFile ? Object.assign(read, { file }) : read;
  };
  const one = value(parse, setting.default ? { examples: [setting.default] } : {});
  return setting.separator ? list(one) : one;
}

function settingKeys(reading: Reading): Record<never, z.ZodType> {
  const entries = Object.entries(FILE_FLAGS).flatMap(([name, setting]) => {
    const key = keyOf(name);
    const direct = [key, optional<unknown>(setting.help, settingValue(setting, reading))];
    const file = settingValue(setting, reading, true);
    return setting.secret
      ? [direct, [`${key}-file`, optional<unknown>(`a file that holds ${key}`, file)]]
      : [direct];
  });
  return Object.fromEntries(entries);
}

function objectives({ checkObjective }: Reading) {
  const objective = keys({
    wait: choice(WAITS),
    within: optional("the longest good wait, such as 6s", value(parseWithinMs)),
    target: optional("the share of turns within it, such as 99%, or off", value(parseTarget)),
    vantage: optional("whose waits; the server's by default", choice(VANTAGES)),
  }).transform(({ within, ...others }, context): GivenObjective => {
    const given = { ...others, ...(within !== undefined && { thresholdMs: within }) };
    attempt(context, () => checkObjective?.(given));
    return given;
  });
  return list(objective).superRefine((given, context) => {
    const scopes = given.map(scopeOf);
    for (const [position, scope] of scopes.entries()) {
      if (scopes.indexOf(scope) === position) continue;
      const message = `There is already an objective for ${scope}.`;
      context.addIssue({ code: "custom", path: [position], message });
    }
  });
}

function policyKeys(reading: Reading) {
  const thresholds = Object.entries(THRESHOLDS).map(([name, { meaning }]) => [
    name,
    optional(
      meaning,
      value((text) => parseThreshold(`${name}=${text}`)[1]),
    ),
  ]);
  const tool = keys({
    confirm: optional("it must be confirmed first, so that its running is a yes", yesOrNo()),
    severity: optional("what a yes to its undelivered question raises", choice(SEVERITIES)),
  });
  return {
    objectives: optional("latency objectives, for alerts and reports", objectives(reading)),
    thresholds: optional<GivenPolicy["thresholds"]>(
      "the thresholds of alerts",
      keys(Object.fromEntries(thresholds)),
    ),
    tools: optional("tools, by name", byName(tool)),
  };
}

/** These go into Alertmanager's file as they stand, so none may be a secret. */
function receiver(reading: Reading): z.ZodType<Receiver, unknown> {
  const plain = <Value>(parse: (text: string) => Value) =>
    value((text) => {
      if (!text.includes("$")) return parse(text);
      throw new Error("Alertmanager reads no variables. Put a secret in a file, and name that.");
    });
  const file = plain((text) => {
    if (!text.includes("://")) return pathIn(reading, text);
    throw new Error("Expected the path of a file that holds the URL.");
  });
  const url = plain((text) => {
    const { password, hostname } = new URL(parseHttpUrl(text));
    if (!password && hostname !== "hooks.slack.com") return text;
    throw new Error("This URL is a secret. Put it in a file, and name that as url-file.");
  });
  const pagerduty = keys({
    "routing-key-file": file,
    url: optional("the Events API v2, if not PagerDuty's own in the US", url),
  }).transform((given) => ({ routingKeyFile: given["routing-key-file"], url: given.url }));
  const slack = keys({
    "url-file": file,
    channel: optional("in quotes, as # begins a comment", plain(parseText)),
  }).transform((given) => ({ urlFile: given["url-file"], channel: given.channel }));
  const webhook = keys({
    url: optional("a URL that is no secret", url),
    "url-file": optional("a file that holds the URL; needs Alertmanager 0.26", file),
  })
    .transform((given) => ({ url: given.url, urlFile: given["url-file"] }))
    .refine((given) => !given.url !== !given.urlFile, "Give one of url and url-file.");
  return keys({
    pagerduty: optional("a PagerDuty service", pagerduty),
    slack: optional("a Slack incoming webhook", slack),
    webhook: optional("an address for Alertmanager's own JSON", webhook),
  });
}

export function fileSchema(reading: Reading) {
  const agent = keys({
    ...policyKeys(reading),
    "without-confirmations": optional("it never asks for confirmation", yesOrNo()),
  });
  const receivers = keys({
    page: optional("where pages go", receiver(reading)),
    ticket: optional("where tickets and warnings go", receiver(reading)),
  });
  return keys({
    ...settingKeys(reading),
    ...policyKeys(reading),
    agents: optional(
      "each agent's own values, by its service.name, over the general ones",
      byName(agent),
    ),
    receivers: optional("where Alertmanager sends alerts", receivers),
  });
}

export const SCHEMA_FILE = "deadair.schema.json";

/** The JSON Schema, for editors. */
export function jsonSchemaText(): string {
  const schema = z.toJSONSchema(fileSchema({ folder: "", env: {} }), {
    io: "input",
    target: "draft-7",
  });
  return `${JSON.stringify({ title: "deadair.yaml", ...schema }, null, 2)}\n`;
}
