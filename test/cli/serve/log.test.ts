import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, it, onTestFinished } from "vitest";
import { simulateCalls, toOtlpJson } from "../../../simulator/simulate.js";
import { BIN, scratchDir } from "../../support/cli.js";
import { sumOf } from "../../support/exposition.js";
import { describeNeeding } from "../../support/needs.js";
import { answersOk, freePort } from "../../support/programs/service.js";

const PATIENT = { timeout: 90_000 };
const DROPPED = "deadair_log_lines_dropped_total";
const ANY_OTLP_PORTS = ["--otlp-grpc-port", "0", "--otlp-http-port", "0"];

/** A server whose standard output is the given file. */
async function serveInto(stdout: number) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const flags = ["--port", `${port}`, ...ANY_OTLP_PORTS, "--grace", "0s", "--data", scratchDir()];
  const child = spawn(process.execPath, [BIN, "serve", ...flags], {
    stdio: ["ignore", stdout, "inherit"],
  });
  closeSync(stdout);
  const exited = once(child, "exit");
  onTestFinished(() => void child.kill("SIGKILL"));
  await expect.poll(() => answersOk(`${url}/readyz`), PATIENT).toBe(true);

  const metric = async (name: string) => sumOf(await (await fetch(`${url}/metrics`)).text(), name);
  let callCount = 0;
  return {
    metric,
    callCount: () => callCount,
    /** Each call has one finding, and so one line. Together they are more than a pipe holds. */
    async judgeSilentCalls() {
      const options = { seed: callCount, question: "silent", turns: 3, faultShare: 0 } as const;
      const spans = [...simulateCalls(500, options)].flatMap((call) => call.spans);
      const { status } = await fetch(`${url}/v1/traces`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(toOtlpJson(spans)),
      });
      expect(status).toBe(200);
      callCount += 500;
      await expect
        .poll(() => metric("deadair_accepted_undelivered_total"), PATIENT)
        .toBe(callCount);
    },
    async stop() {
      child.kill("SIGTERM");
      return (await exited)[0];
    },
  };
}

/** A real pipe, which nobody reads until `read` is called. */
function unreadPipe() {
  const path = join(scratchDir(), "pipe");
  execFileSync("mkfifo", [path]);
  return {
    fd: openSync(path, "r+"),
    read() {
      const lines: any[] = [];
      const reader = createInterface(spawn("cat", [path]).stdout);
      reader.on("line", (line) => lines.push(JSON.parse(line)));
      return { lines, ended: once(reader, "close") };
    },
  };
}

const findingsIn = (lines: { msg: string }[]) =>
  lines.filter(({ msg }) => msg === "finding").length;

it("judges on while nobody reads its log, and accounts for every line afterwards", async () => {
  const pipe = unreadPipe();
  const server = await serveInto(pipe.fd);
  while ((await server.metric(DROPPED)) === 0) {
    expect(server.callCount()).toBeLessThan(15_000);
    await server.judgeSilentCalls();
  }

  const { lines } = pipe.read();
  const notices = () => lines.filter((line) => "dropped" in line);
  await expect.poll(notices, PATIENT).not.toEqual([]);
  await server.judgeSilentCalls();
  const dropped = (await server.metric(DROPPED)) ?? 0;
  await expect.poll(() => findingsIn(lines), PATIENT).toBe(server.callCount() - dropped);
  expect(notices()).toMatchObject([{ level: "error", dropped }]);
});

it("writes the lines that still wait before it exits", async () => {
  const pipe = unreadPipe();
  const server = await serveInto(pipe.fd);
  await server.judgeSilentCalls();
  const stopping = server.stop();
  const { lines, ended } = pipe.read();
  await ended;
  expect([await stopping, findingsIn(lines)]).toEqual([0, server.callCount()]);
});

it("exits cleanly though its reader never comes back", async () => {
  const server = await serveInto(unreadPipe().fd);
  await server.judgeSilentCalls();
  expect(await server.stop()).toBe(0);
});

describeNeeding([{ name: "/dev/full", present: existsSync("/dev/full") }], "a full disk", () => {
  it("under the log costs only its lines, which are counted", async () => {
    const server = await serveInto(openSync("/dev/full", "w"));
    await server.judgeSilentCalls();
    // One more for the line that says where it listens.
    await expect.poll(() => server.metric(DROPPED), PATIENT).toBe(server.callCount() + 1);
    expect(await server.stop()).toBe(0);
  });
});
