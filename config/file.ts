import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import type { z } from "zod";
import { type Config, ConfigFaults } from "./config.js";
import { nearest } from "./nearest.js";
import { type GivenPolicy, NO_POLICY } from "./policy.js";
import { FILE_FLAGS, fileSchema, type Reading, type ReadText, VARIABLE } from "./schema.js";
import { type Given, keyOf, type Written } from "./setting.js";
import { type Fault, readYaml, type YamlText } from "./yaml.js";

const MOST_KEYS_LISTED = 20;

export type ReadOptions = Omit<Reading, "folder">;

export function readConfig(path: string, options: ReadOptions): Config {
  const yaml = readYaml(textOf(path));
  const schema = fileSchema({ ...options, folder: dirname(path) });
  const parsed = yaml.data === undefined ? undefined : schema.safeParse(yaml.data);
  const issues = parsed?.error?.issues.flatMap((issue) => faultsOf(issue, yaml)) ?? [];
  const faults = [...yaml.faults, ...issues, ...secretsGivenTwice(yaml)];
  if (!parsed?.success || faults.length > 0) {
    faults.sort((left, right) => left.line - right.line);
    const lines = new Set(faults.map(({ line, message }) => `${path}:${line}: ${message}`));
    throw new ConfigFaults([...lines]);
  }
  const { agents = [], receivers = {} } = parsed.data;
  return {
    path,
    settings: settingsOf(parsed.data, (key) => `${path}:${yaml.lineOf([key])}: ${key}`),
    policies: {
      general: givenPolicy(parsed.data),
      agents: new Map(
        [...agents].map(([agent, own]) => [agent, givenPolicy(own, own["without-confirmations"])]),
      ),
    },
    receivers,
    variables: [...JSON.stringify(yaml.data).matchAll(VARIABLE)].map(([, name]) => name as string),
  };
}

function textOf(path: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const cause = { ENOENT: "does not exist", EISDIR: "is a folder" }[code ?? ""];
    throw new Error(`The configuration ${path} ${cause ?? `cannot be read (${code})`}.`);
  }
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)];
  const text = new TextDecoder(encoding).decode(bytes);
  const line = text.split("\n").findIndex((one) => /[\0\uFFFD]/.test(one)) + 1;
  if (line > 0) throw new Error(`${path}:${line}: This is not UTF-8 text. Save the file as UTF-8.`);
  return text;
}

function faultsOf(issue: z.core.$ZodIssue, { lineOf }: YamlText): Fault[] {
  const place = issue.path.filter((step) => typeof step === "string").join(".");
  if (issue.code !== "unrecognized_keys") {
    return [{ line: lineOf(issue.path), message: `${place && `${place}: `}${issue.message}` }];
  }
  return issue.keys.map((key) => {
    const line = lineOf([...issue.path, key]);
    // Without a space after its colon, a key takes in its value, which is not to be quoted.
    if (/[:=]/.test(key))
      return { line, message: "Expected KEY: VALUE, with a space after the colon." };
    const advice = adviceOn(key, issue.message.split(", "));
    return { line, message: `${key} is not a key${place && ` of ${place}`}. ${advice}` };
  });
}

function adviceOn(key: string, known: readonly string[]): string {
  const meant = nearest(key, known);
  if (meant) return `Did you mean ${meant}?`;
  return known.length > MOST_KEYS_LISTED
    ? "Check its indentation, or see docs/settings.md."
    : `The keys here are ${known.join(", ")}.`;
}

function secretsGivenTwice({ data, lineOf }: YamlText): Fault[] {
  const given = Object.keys(data ?? {});
  return given
    .filter((key) => given.includes(`${key}-file`))
    .map((key) => ({ line: lineOf([key]), message: `Give ${key} or ${key}-file, not both.` }));
}

function settingsOf(contents: object, placeOf: (key: string) => string): Written {
  const values = contents as Record<string, ReadText | ReadText[] | undefined>;
  const written: Record<string, Given> = {};
  for (const name of Object.keys(FILE_FLAGS)) {
    for (const key of [keyOf(name), `${keyOf(name)}-file`]) {
      const reads = values[key];
      if (!reads) continue;
      const all = [reads].flat();
      written[name] = {
        from: placeOf(key),
        read: () => all.map((one) => one()),
        file: all[0]?.file,
      };
    }
  }
  return written;
}

function givenPolicy(given: Partial<GivenPolicy>, withoutConfirmations?: boolean): GivenPolicy {
  const { objectives, thresholds, tools } = { ...NO_POLICY, ...given };
  return { objectives, thresholds, tools, withoutConfirmations };
}
