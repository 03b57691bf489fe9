import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { type SimulationOptions, simulateCall, toOtlpJson } from "../../simulator/simulate.js";
import { deadair, scratchDir } from "../support/cli.js";

type Lists = "turns" | "confirmations" | "unbound_events" | "calls" | "warnings" | "coverage";

export async function auditJson(args: string[]) {
  const { code, stdout, stderr } = await deadair(["audit", "--format", "json", ...args]);
  expect(stderr).toBe("");
  const result: Record<Lists, any[]> & Record<string, any> = JSON.parse(stdout);
  return { code, stdout, result };
}

/** Writes a file that lasts for the current test. Anything but text or bytes is saved as JSON. */
export function saved(content: unknown, name = "input") {
  const path = join(scratchDir(), name);
  const raw = typeof content === "string" || content instanceof Uint8Array;
  writeFileSync(path, raw ? content : JSON.stringify(content));
  return path;
}

/** One simulated call of three turns, as an OTLP request. Its second turn asks a question. */
export const callWith = (
  question: SimulationOptions["question"],
  options: SimulationOptions = {},
) => toOtlpJson(simulateCall({ question, turns: 3, faultShare: 0, ...options }).spans);

export const jsonLines = (documents: unknown[]) =>
  documents.map((document) => `${JSON.stringify(document)}\n`).join("");
