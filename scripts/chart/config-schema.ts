import { FILE_FLAGS, jsonSchemaText } from "../../config/schema.js";
import { keyOf, type Setting } from "../../config/setting.js";
import { THRESHOLDS } from "../../config/thresholds.js";

interface Schema {
  type?: string | string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
}

interface Form {
  readonly type: string | string[];
  readonly pattern: string;
}

const VARIABLE = String.raw`\$\{`;
const SHARE = String.raw`^\d+(\.\d+)?%$`;
const DURATION = String.raw`^\d+(\.\d+)?(ms|s|m|h|d)$`;

const text = (pattern: string) => ({ type: "string", pattern });
const count = { type: ["integer", "string"], minimum: 1, pattern: String.raw`^[1-9]\d*$` };

const OF_POLICIES: Readonly<Record<string, object>> = {
  within: text(DURATION),
  // Helm reads a plain `off` as false.
  target: { ...text(`${SHARE}|^off$`), type: ["string", "boolean"], not: { const: true } },
  ...Object.fromEntries(
    Object.entries(THRESHOLDS).map(([name, { unit }]) => [
      name,
      { count, share: text(SHARE), seconds: text(DURATION) }[unit],
    ]),
  ),
};

const BY_WHAT_IT_TAKES: Readonly<Record<string, Form>> = {
  count,
  duration: text(DURATION),
  url: text("^https?://[^/ ]"),
  origin: text("^https?://[^/ *]+/?$"),
  "host:port": text(String.raw`^((\[[\dA-Fa-f:.]+\]|[\w.-]+)(:\d+)?(, *|$))+$`),
  switch: { type: ["boolean", "string"], pattern: "^(true|false)$" },
};

function formOf({ takes, help, secret }: Setting<unknown>): object | undefined {
  const choices = /one of (.+)$/.exec(help)?.[1]?.replaceAll(", ", "|");
  const form = choices ? text(`^(${choices})$`) : BY_WHAT_IT_TAKES[takes ?? "switch"];
  // A refusal by the schema quotes the value.
  if (!form || secret) return undefined;
  return { ...form, pattern: `${form.pattern}|${VARIABLE}` };
}

function narrow(schema: Schema, forms: Readonly<Record<string, object | undefined>>): void {
  for (const [key, child] of Object.entries(schema.properties ?? {})) {
    const form = forms[key];
    // A list of values can also be written as one value.
    if (form && child.items) {
      Object.assign(child, form, { type: ["array", "string", "null"], items: form });
    } else Object.assign(child, form);
  }
}

function narrowPolicies(schema: Schema): void {
  narrow(schema, OF_POLICIES);
  const { properties = {}, items, additionalProperties } = schema;
  for (const child of [...Object.values(properties), items, additionalProperties]) {
    if (typeof child === "object") narrowPolicies(child);
  }
}

/**
 * The schema of deadair.yaml, which knows its keys, with the form of its values added. Without
 * that, `grace: 10` would be found only by a pod that does not start.
 */
export function configSchema(): object {
  const { $schema: _draft, ...schema } = JSON.parse(jsonSchemaText());
  const flags = Object.entries(FILE_FLAGS).map(([name, setting]) => [keyOf(name), formOf(setting)]);
  narrow(schema, Object.fromEntries(flags));
  narrowPolicies(schema);
  return schema;
}
