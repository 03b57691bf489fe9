import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { describeNeeding, type Need, samplePath } from "../support/needs.js";

const RUNNER = samplePath("cases/run");
const ROOT = fileURLToPath(new URL("../..", import.meta.url));

const program = (name: string): Need => ({
  name,
  present: spawnSync(name, ["--version"]).status === 0,
});
const cases: Need = { name: "the cases in ../shared", present: existsSync(RUNNER) };

describeNeeding([cases, program("jq"), program("python3")], "the sample cases", () => {
  it("each give their right result", () => {
    const { status, stdout, stderr } = spawnSync("python3", [RUNNER], {
      cwd: ROOT,
      encoding: "utf8",
    });
    expect(stdout + stderr).toMatch(/^([1-9]\d*) of \1 right; wrong: none\n$/);
    expect(status).toBe(0);
  }, 600_000);
});
