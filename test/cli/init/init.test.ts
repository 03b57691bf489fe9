import {
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { STARTER_SCENARIOS } from "../../../caller/starter-scenarios.js";
import { monitoringFiles } from "../../../cli/init/monitoring.js";
import { deadair, fileWith, scratchDir } from "../../support/cli.js";

const HOOK = "hooks/deadair_hook.py";

const RULES = "prometheus/deadair-rules.yml";
const ALERTMANAGER = "alertmanager/alertmanager.yml";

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
    const { "tracing.yml": tracing = "", "deadair.yaml": config = "", ...others } = contents(dir);
    expect(parse(config)).toBeNull();
    expect(parse(tracing)).toEqual({
      tracing: {
        type: "otlp",
        endpoint: "127.0.0.1:4317",
        insecure: true,
        service_name: "my agent",
      },
    });
    expect(others).toEqual({
      ".deadair-init.json": expect.stringContaining(HOOK),
      "deadair.schema.json": source("generated/deadair.schema.json"),
      [HOOK]: source("agents/deadair_hook.py"),
      "otel-collector.yaml": source("otel-collector.yaml"),
      "agent.env": expect.stringMatching(/^OTEL_BSP_SCHEDULE_DELAY=250$/m),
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

  it("does not write through a link that points nowhere", async () => {
    const dir = scratchDir();
    symlinkSync(join(dir, "elsewhere"), join(dir, "tracing.yml"));
    expect((await deadair(["init", dir])).stderr).toMatch(/tracing\.yml is a link.*kept/);
    expect(readdirSync(dir)).not.toContain("elsewhere");
  });

  it("writes each team's part alone, and the two make the whole", async () => {
    const [apart, whole] = [scratchDir(), scratchDir()];
    const init = (dir: string, ...args: string[]) =>
      deadair(["init", dir, "--service-name", "bank", ...args]);
    await init(apart, "--only", "agent");
    expect(readdirSync(apart)).toEqual([
      ".deadair-init.json",
      "agent.env",
      "hooks",
      "scenarios",
      "tracing.yml",
    ]);
    expect((await init(apart, "--only", "monitoring")).stdout).not.toMatch(/hook|tracing/);
    await init(whole);
    expect(contents(apart)).toEqual(contents(whole));
  });

  it("writes another framework's file in place of Rasa's, and remembers the framework", async () => {
    const dir = scratchDir();
    const { stdout } = await deadair(["init", dir, "--framework", "livekit"]);
    expect(stdout).toContain("set_tracer_provider");
    await deadair(["init", dir]);
    expect(contents(dir)["deadair_livekit.py"]).toBe(source("agents/deadair_livekit.py"));
    expect(
      Object.keys(contents(dir)).filter((path) => /hooks|tracing|scenarios/.test(path)),
    ).toEqual([]);
  });

  it("builds from the file, follows the server's ports, and writes no secret", async () => {
    const [dir, elsewhere] = [scratchDir(), scratchDir()];
    const config = join(elsewhere, "deadair.yaml");
    writeFileSync(join(elsewhere, "key"), "s3cret");
    writeFileSync(
      config,
      `{port: 9000, otlp-grpc-port: 9001, token: s3cret, grafana-url: "http://file",
        objectives: [{wait: answer, within: 6s, target: 99%}],
        agents: {cards: {objectives: [{wait: answer, within: 4s}]}},
        receivers: {page: {pagerduty: {routing-key-file: key}}}}`,
    );
    const flags = ["--grafana-url", "http://flag", "--objective", "wait=answer,within=5s"];
    const { stdout, stderr } = await deadair(["init", dir, "--config", config, ...flags]);
    const files = contents(dir);
    expect(files["tracing.yml"]).toContain("127.0.0.1:9001");
    expect(files["prometheus/prometheus.yml"]).toContain("127.0.0.1:9000");
    expect(files[ALERTMANAGER]).toContain(`routing_key_file: ${join(elsewhere, "key")}`);
    for (const text of ["99% within 5s", "99% within 4s", "http://flag/d/", "localhost:9000/"])
      expect(files[RULES]).toContain(text);
    expect(files).not.toHaveProperty(["deadair.yaml"]);
    expect(stderr).toContain("Prometheus needs scrape-token-file");
    expect(JSON.stringify([files, stdout, stderr])).not.toContain("s3cret");
  });

  it("has Prometheus read the metrics token's file, which need not be on this machine", async () => {
    const [dir, config] = [scratchDir(), fileWith("{token-file: /a, metrics-token-file: /run/m}")];
    const { stderr } = await deadair(["init", dir, "--config", config]);
    const [job] = parse(contents(dir)["prometheus/prometheus.yml"]).scrape_configs;
    expect([job.authorization, stderr]).toEqual([{ credentials_file: "/run/m" }, ""]);
  });

  it("writes nothing for a bad configuration", async () => {
    const [dir, config] = [scratchDir(), fileWith("objectives: [{wait: answer, within: 7s}]")];
    await expectRefusal(dir, ["--config", config], /:1: objectives: 7s is not a histogram bucket/);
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

describe("deadair init, run again", () => {
  it("changes nothing, as its first flags went into deadair.yaml", async () => {
    const dir = scratchDir();
    await deadair([
      ...["init", dir, "--service-name", "007", "--threshold", "silent-share=0.7%"],
      ...[
        "--objective",
        "wait=answer,target=99.9%",
        "--objective",
        "wait=answer,agent=a,within=4s",
      ],
      ...["--without-confirmations", "faq", "--scrape-url", "http://a", "--scrape-url", "http://b"],
    ]);
    const before = contents(dir);
    expect((await deadair(["init", dir])).stdout).toMatch(/^(\d+) of \1 files needed no change/);
    expect(contents(dir)).toEqual(before);
  });

  it("takes every example of the starter", async () => {
    const dir = scratchDir();
    await deadair(["init", dir, "--only", "monitoring"]);
    const examples = contents(dir)["deadair.yaml"].replace(/^# (?=(?!yaml-)[a-z-]+:| )/gm, "");
    expect(Object.keys(parse(examples))).toHaveLength(10);
    expect((await deadair(["check", fileWith(examples), "--no-secrets"])).stderr).toBe("");
  });

  it("refreshes its own files, keeps edits, and with --force saves them aside", async () => {
    const dir = scratchDir();
    const write = (path: string, text: string) => writeFileSync(join(dir, path), text);
    await deadair(["init", dir]);
    const config = "public-url: https://new.example\n";
    const board = "grafana/dashboards/deadair-on-call.json";
    const mine = { [RULES]: "# mine", [HOOK]: "# mine", "scenarios/refusal.yaml": "# mine" };
    for (const [path, text] of Object.entries({ ...mine, "deadair.yaml": config }))
      write(path, text);
    write(board, contents(dir)[board].replaceAll("\n", "\r\n"));
    rmSync(join(dir, "scenarios/name-and-amount.yaml"));

    const kept = await deadair(["init", dir]);
    expect(kept.code).toBe(0);
    expect(kept.stderr.match(/warning.*/g)).toEqual([
      expect.stringMatching(/rules\.yml was edited.*rules\.yml\.new/),
    ]);
    const fresh = expect.stringContaining("https://new.example");
    expect(contents(dir)).toMatchObject({ ...mine, [board]: fresh, [`${RULES}.new`]: fresh });

    write(`${RULES}.saved`, "# earlier");
    expect((await deadair(["init", dir, "--force"])).stderr).toMatch(
      /saved as .*rules\.yml\.saved-2/,
    );
    const forced = contents(dir);
    expect(forced).toMatchObject({
      [RULES]: fresh,
      [`${RULES}.saved`]: "# earlier",
      [`${RULES}.saved-2`]: "# mine",
      [`${HOOK}.saved`]: "# mine",
      "scenarios/refusal.yaml": "# mine",
      "deadair.yaml": config,
    });
    expect(Object.keys(forced).filter((path) => /\.new$|name-and-amount/.test(path))).toEqual([]);
  });

  it("keeps new text that was itself edited", async () => {
    const dir = scratchDir();
    writeFileSync(join(dir, "runbooks.md"), "mine");
    await deadair(["init", dir]);
    writeFileSync(join(dir, "runbooks.md.new"), "half merged");
    await deadair(["init", dir]);
    await deadair(["init", dir, "--force"]);
    expect(contents(dir)).toMatchObject({
      "runbooks.md.saved": "mine",
      "runbooks.md.new": "half merged",
    });
  });

  it("does not drop the pager when --page-webhook is forgotten", async () => {
    const dir = scratchDir();
    await deadair(["init", dir, "--page-webhook", "https://pager.example/s3cret"]);
    expect((await deadair(["init", dir])).stderr).toContain("has a destination for deadair-page");
    expect(contents(dir)[ALERTMANAGER]).toContain("https://pager.example/s3cret");
    expect(contents(dir)["deadair.yaml"]).not.toContain("s3cret");
  });

  it("refreshes files from before it kept a record", async () => {
    const dir = scratchDir();
    const datasource = "grafana/provisioning/datasources/deadair.yaml";
    mkdirSync(join(dir, "grafana/provisioning/datasources"), { recursive: true });
    writeFileSync(join(dir, datasource), source("test/cli/init/unrecorded/datasource.yaml"));
    writeFileSync(join(dir, "tracing.yml"), source("test/cli/init/unrecorded/tracing.yml"));
    const { stdout, stderr } = await deadair(["init", dir, "--service-name", "old"]);
    expect([stdout.match(/^refreshed/gm)?.length, stderr]).toEqual([2, ""]);
    expect(contents(dir)[datasource]).toBe(monitoringFiles()[datasource]);
  });
});
