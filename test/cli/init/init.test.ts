import {
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { STARTER_SCENARIOS } from "../../../caller/starter-scenarios.js";
import { monitoringFiles } from "../../../cli/init/monitoring.js";
import { deadair, scratchDir } from "../../support/cli.js";

const HOOK = "hooks/deadair_hook.py";

const source = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");

function contents(dir: string): Record<string, string> {
  const paths = readdirSync(dir, { recursive: true, encoding: "utf8" });
  return Object.fromEntries(
    paths
      .filter((path) => statSync(join(dir, path), { throwIfNoEntry: false })?.isFile())
      .map((path) => [path, readFileSync(join(dir, path), "utf8")]),
  );
}

/** Expects one line of error, and the folder to be left exactly as it was. */
async function expectRefusal(dir: string, args: string[], cause: RegExp) {
  const snapshot = () => [readdirSync(dir, { recursive: true }), contents(dir)];
  const before = snapshot();
  const { code, stdout, stderr } = await deadair(["init", dir, ...args]);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr.trimEnd().split("\n")).toEqual([expect.stringMatching(cause)]);
  expect(snapshot()).toEqual(before);
}

describe("deadair init", () => {
  it("writes every file into a new folder, and says what to do next", async () => {
    const dir = join(scratchDir(), "new", "my agent");
    const { code, stdout } = await deadair(["init", dir]);
    expect(code).toBe(0);
    const { "tracing.yml": tracing = "", ...others } = contents(dir);
    expect(parse(tracing)).toEqual({
      tracing: {
        type: "otlp",
        endpoint: "127.0.0.1:4317",
        insecure: true,
        service_name: "my agent",
      },
    });
    expect(others).toEqual({
      [HOOK]: source("agents/deadair_hook.py"),
      "otel-collector.yaml": source("otel-collector.yaml"),
      ...monitoringFiles(),
      ...Object.fromEntries(
        Object.entries(STARTER_SCENARIOS).map(([name, text]) => [`scenarios/${name}`, text]),
      ),
    });
    expect(stdout).toMatch(/integrations\.yml.*rasa train.*deadair serve.*Nobody is paged/s);
    for (const text of [stdout, tracing]) {
      expect(text).toMatch(/integrations\.yml for Mantle.*endpoints\.yml for CALM/s);
    }
    expect(stdout).toMatch(/hook needs Mantle 3\.21.*--confirm-tool/s);
  });

  it.each(["no", "a: b # c\nd"])("keeps the name %j a string for Python's YAML", async (name) => {
    const dir = scratchDir();
    await deadair(["init", dir, "--service-name", name, "--otlp-endpoint", "[::1]:14317"]);
    expect(parse(contents(dir)["tracing.yml"] ?? "", { version: "1.1" }).tracing).toMatchObject({
      service_name: name,
      endpoint: "[::1]:14317",
    });
  });

  it("leaves a project's own hooks and integrations alone, even with --force", async () => {
    const dir = scratchDir();
    const own = { "hooks.py": "# mine", "hooks/audit.py": "# mine", "integrations.yml": "llm: {}" };
    mkdirSync(join(dir, "hooks"));
    for (const [path, text] of Object.entries(own)) writeFileSync(join(dir, path), text);
    symlinkSync(join(dir, "integrations.yml"), join(dir, "tracing.yml"));

    expect((await deadair(["init", dir, "--force"])).code).toBe(0);
    expect(contents(dir)).toMatchObject(own);
    // With an __init__.py, `import hooks` would find the folder and no longer hooks.py.
    expect(readdirSync(join(dir, "hooks"))).toEqual(["audit.py", "deadair_hook.py"]);
  });

  it("writes nothing if one file exists, and overwrites it with --force", async () => {
    const dir = scratchDir();
    writeFileSync(join(dir, "runbooks.md"), "mine");
    await expectRefusal(dir, [], /runbooks\.md already exists.*--force/);
    expect((await deadair(["init", dir, "--force"])).code).toBe(0);
    expect(contents(dir)["runbooks.md"]).toBe(monitoringFiles()["runbooks.md"]);
  });

  it("does not write through a link that points nowhere", async () => {
    const dir = scratchDir();
    symlinkSync(join(dir, "elsewhere"), join(dir, "tracing.yml"));
    await expectRefusal(dir, [], /tracing\.yml already exists/);
  });

  it("writes nothing if a file or a folder is in the way, even with --force", async () => {
    const [withFile, withFolder] = [scratchDir(), scratchDir()];
    writeFileSync(join(withFile, "grafana"), "");
    mkdirSync(join(withFolder, "runbooks.md"));
    await expectRefusal(withFile, ["--force"], /grafana is not a folder/);
    await expectRefusal(withFolder, ["--force"], /runbooks\.md is a folder/);
  });

  it.each([
    ["--otlp-endpoint", "http://deadair:4317"],
    ["--otlp-endpoint", "deadair:0"],
    ["--service-name", " "],
    ["--objective", "wait=answer,within=7.77s"],
  ])("writes nothing for %s %j, and names the flag", (flag, value) =>
    expectRefusal(scratchDir(), [flag, value], new RegExp(flag)),
  );
});
