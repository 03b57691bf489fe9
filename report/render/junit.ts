import type { Check } from "../gate.js";

export interface Suite {
  /** Tells one agent's results from another's. */
  readonly agent?: string;
  readonly properties?: Readonly<Record<string, string | null | undefined>>;
  readonly checks: readonly (Omit<Check, "gate"> & { readonly gate: string })[];
  /** Lines that CI shows beside the results. */
  readonly notes?: readonly string[];
}

/** What could not be checked is an error: CI shows a skipped test as no trouble. */
const PROBLEM_TAGS = { failed: "failure", unchecked: "error" };

/** XML 1.0 has no way to write these, not even as a reference. */
const NOT_XML = /[^\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu;

export function junitXml({ agent, properties = {}, checks, notes = [] }: Suite): string {
  const name = agent === undefined ? "deadair" : `deadair.${agent}`;
  const count = (status: Check["status"]): number =>
    checks.filter((check) => check.status === status).length;
  const totals = `name="${escaped(name)}" tests="${checks.length}" failures="${count("failed")}" errors="${count("unchecked")}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    `  <testsuite ${totals} skipped="0">`,
    "    <properties>",
    ...Object.entries(properties).flatMap(([key, value]) =>
      value ? `      <property name="${key}" value="${escaped(value)}"/>` : [],
    ),
    "    </properties>",
    ...checks.flatMap((check) => [
      `    <testcase classname="${escaped(`${name}.${check.gate}`)}" name="${escaped(check.name)}">`,
      `      ${resultElement(check)}`,
      "    </testcase>",
    ]),
    `    <system-out>${notes.map(escaped).join("\n")}</system-out>`,
    "  </testsuite>",
    "</testsuites>\n",
  ].join("\n");
}

function resultElement({ status, reason }: Pick<Check, "status" | "reason">): string {
  const text = escaped(reason);
  if (status === "passed") return `<system-out>${text}</system-out>`;
  const tag = PROBLEM_TAGS[status];
  return `<${tag} type="${status}" message="${text}">${text}</${tag}>`;
}

function escaped(text: string): string {
  return text
    .replace(NOT_XML, "\uFFFD")
    .replace(/[&<>"\t\n\r]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}
