import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BIN } from "./cli.js";
import { netOf, sumOf } from "./exposition.js";

export type RunningServer = Awaited<ReturnType<typeof startServer>>;

/**
 * Runs the built `deadair serve` on free ports with a short grace. Flags in `args` override those.
 * Without `--data` it gets a folder of its own, which `stop` removes.
 */
export async function startServer(args: string[] = [], env: Record<string, string> = {}) {
  const ownsData = !args.includes("--data");
  const dataDir = ownsData
    ? mkdtempSync(join(tmpdir(), "deadair-test-"))
    : args[args.indexOf("--data") + 1];
  const defaults = [
    "--port",
    "0",
    "--otlp-grpc-port",
    "0",
    "--otlp-http-port",
    "0",
    "--grace",
    "200ms",
  ];
  const child = spawn(process.execPath, [BIN, "serve", ...defaults, "--data", dataDir, ...args], {
    env: { ...process.env, ...env },
  });
  const exited = once(child, "close");
  let output = "";
  const logs = () =>
    output
      .split("\n")
      .slice(0, -1)
      .filter((line) => line.startsWith("{"))
      .map((line) => JSON.parse(line));

  const listening = await new Promise<any>((resolve, reject) => {
    let line: unknown;
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        output += text;
        line ??= logs().find(({ msg }) => msg === "listening");
        if (line) resolve(line);
      });
    }
    exited.then(([code]) => {
      if (ownsData) rmSync(dataDir, { recursive: true, force: true });
      reject(new Error(`deadair exited with ${code}: ${output}`));
    });
  });

  const flag = (name: string) => (args.includes(name) ? args[args.indexOf(name) + 1] : undefined);
  const bearer = (name: string): Record<string, string> =>
    flag(name) ? { authorization: `Bearer ${flag(name)}` } : {};
  const get = (path: string) => fetch(`${listening.url}${path}`, { headers: bearer("--token") });

  return {
    url: listening.url as string,
    otlpHttpUrl: listening.otlp_http as string,
    otlpGrpcUrl: listening.otlp_grpc as string,
    dataDir,
    child,
    output: () => output,
    logs,
    get,
    json: async (path: string): Promise<any> => (await get(path)).json(),

    /** Bytes go as protobuf, and anything else as JSON. */
    send(body: Uint8Array | string | object, path = "/v1/traces") {
      const isBytes = body instanceof Uint8Array;
      return fetch(`${listening.otlp_http}${path}`, {
        method: "POST",
        headers: {
          "content-type": `application/${isBytes ? "x-protobuf" : "json"}`,
          ...bearer("--ingest-token"),
        },
        body: isBytes || typeof body === "string" ? (body as BodyInit) : JSON.stringify(body),
      });
    },

    /** The sum of a metric's series that have these labels; undefined if there are none. */
    async metric(name: string, labels: Record<string, string> = {}) {
      return sumOf(await (await get("/metrics")).text(), name, labels);
    },

    /** Resolves with the exit code. */
    async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<number | null> {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}

export { netOf, sumOf };
