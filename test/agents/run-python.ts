import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { startPython } from "../../examples/live-calls.js";

/** Runs a script in a framework's Python, and gives the JSON that it prints. */
export async function runPython(...script: Parameters<typeof startPython>) {
  const child = startPython(...script);
  const [output, log, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  expect(code, log.slice(-3000)).toBe(0);
  return JSON.parse(output);
}
