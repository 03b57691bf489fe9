import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const BIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** Runs the built program to its end. */
export function deadair(
  args: string[],
  options: { cwd?: string; env?: object; input?: string | Buffer } = {},
) {
  return new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(
      process.execPath,
      [BIN, ...args],
      { cwd: options.cwd, env: { ...process.env, ...options.env }, maxBuffer: 2 ** 28 },
      (_error, stdout, stderr) => resolve({ code: child.exitCode, stdout, stderr }),
    );
    if (options.input !== undefined) child.stdin?.end(options.input);
  });
}

/** A folder that is removed when the current test ends. */
export function scratchDir() {
  const dir = mkdtempSync(join(tmpdir(), "deadair-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** A file that is removed when the current test ends. */
export function fileWith(text: string) {
  const path = join(scratchDir(), "file");
  writeFileSync(path, text);
  return path;
}
