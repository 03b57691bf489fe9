import { execFile, spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { simulateCall, toOtlpJson } from "../../simulator/simulate.js";
import { scratchDir } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { freePort, serviceDir, startService } from "../support/programs/index.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const TIMEOUT_MS = 900_000;

const checkout = { name: "a git checkout", present: existsSync(join(ROOT, ".git")) };
const registry = {
  name: "the npm registry, which DEADAIR_TEST_REQUIRE_ALL=1 allows",
  present: process.env.DEADAIR_TEST_REQUIRE_ALL === "1",
};

// What `npm test` exports describes this checkout, and would mislead another npm.
const USERS_ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|config_(local_|global_)?prefix)/.test(name),
  ),
);

async function run(cwd: string, [command = "", ...args]: string[], env = {}) {
  const options = { cwd, env: { ...USERS_ENV, ...env }, maxBuffer: 2 ** 26 };
  return (await promisify(execFile)(command, args, options)).stdout.trim();
}

/** The working tree, as one commit in a repository of its own. */
async function freshClone() {
  const clone = scratchDir();
  const listed = await run(ROOT, ["git", "ls-files", "--cached", "--others", "--exclude-standard"]);
  for (const path of listed.split("\n").filter((name) => name !== "node_modules")) {
    if (existsSync(join(ROOT, path))) cpSync(join(ROOT, path), join(clone, path));
  }
  const git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"];
  await run(clone, [...git, "init", "--quiet"]);
  await run(clone, [...git, "add", "--all"]);
  await run(clone, [...git, "commit", "--quiet", "--no-gpg-sign", "--message", "Test"]);
  return clone;
}

/**
 * A user's install, scripts included, but for one shortcut: better-sqlite3's installer is offered
 * this checkout's binary as its prebuild, which saves minutes of compiling.
 */
async function install(dir: string, ...args: string[]) {
  const sqlite = join(ROOT, "node_modules/better-sqlite3");
  const { version } = JSON.parse(readFileSync(join(sqlite, "package.json"), "utf8"));
  const target = `node-v${process.versions.modules}-${process.platform}-${process.arch}`;
  const prebuilds = scratchDir();
  const archive = join(prebuilds, `better-sqlite3-v${version}-${target}.tar.gz`);
  await run(sqlite, ["tar", "czf", archive, "build/Release/better_sqlite3.node"]);
  await run(dir, ["npm", "install", "--prefer-offline", "--no-audit", ...args], {
    npm_config_better_sqlite3_local_prebuilds: prebuilds,
  });
}

async function expectItWorks(bin: string) {
  const body = JSON.stringify(toOtlpJson(simulateCall({ question: "silent", turns: 3 }).spans));
  const dir = serviceDir("installed", { "traces.json": body });
  const port = await freePort();
  const server = await startService({
    dir,
    command: bin,
    args: ["serve", `--port=${port}`, "--otlp-grpc-port=0", "--otlp-http-port=0", "--grace=100ms"],
    isReady: (output) => output.includes("listening"),
  });
  onTestFinished(server.close);

  const audit = spawnSync(bin, ["audit", "--format=json", "traces.json"], { cwd: dir });
  expect(audit.status, String(audit.stderr)).toBe(1);
  expect(JSON.parse(String(audit.stdout)).confirmations).toMatchObject([
    { accepted_undelivered: true },
  ]);

  const url = `http://127.0.0.1:${port}`;
  const page = async (path: string) => (await fetch(url + path)).text();
  const headers = { "content-type": "application/json" };
  await fetch(`${url}/v1/traces`, { method: "POST", headers, body });
  await expect
    .poll(() => page("/metrics"), { timeout: 60_000 })
    .toMatch(/^deadair_accepted_undelivered_total\{.*\} 1$/m);
  expect(await page("/findings")).toContain("simulated-bank");

  // These two load every command, and every file that is shipped beside the code.
  expect(await run(dir, [bin, "--help"])).toContain("demo");
  for (const [framework, path] of [
    ["rasa", "hooks/deadair_hook.py"],
    ["livekit", "deadair_livekit.py"],
    ["pipecat", "deadair_pipecat.py"],
  ]) {
    await run(dir, [bin, "init", framework, "--framework", framework]);
    const source = readFileSync(join(ROOT, "agents", basename(path)), "utf8");
    expect(readFileSync(join(dir, framework, path), "utf8")).toBe(source);
  }
}

describeNeeding([checkout, registry], "the package, installed elsewhere", () => {
  it("audits and serves from a tarball", { timeout: TIMEOUT_MS }, async () => {
    const [clone, prefix] = [await freshClone(), scratchDir()];
    symlinkSync(join(ROOT, "node_modules"), join(clone, "node_modules"));
    const tarball = await run(clone, ["npm", "pack", "--silent"]);
    await install(prefix, "--global", `--prefix=${prefix}`, join(clone, tarball));
    await expectItWorks(join(prefix, "bin/deadair"));
  });

  it("audits and serves from a git URL", { timeout: TIMEOUT_MS }, async () => {
    const project = scratchDir();
    writeFileSync(join(project, "package.json"), "{}");
    await install(project, `git+${pathToFileURL(await freshClone())}`);
    await expectItWorks(join(project, "node_modules/.bin/deadair"));
  });
});
