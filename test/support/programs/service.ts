import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const LOOPBACK = "127.0.0.1";

const START_TIMEOUT_MS = 100_000;
const STOP_TIMEOUT_MS = 20_000;
const POLL_MS = 100;
const KEPT_OUTPUT_CHARS = 200_000;

/** A real program, running in a temporary folder of its own. */
export interface Service {
  readonly dir: string;
  /** The current process's id. */
  pid(): number;
  /** The end of what it has printed, over all of its runs. */
  output(): string;
  /** Ends the process and keeps its folder and ports. */
  stop(signal?: NodeJS.Signals): Promise<void>;
  /** Starts it again after `stop`, and waits until it is ready. */
  start(): Promise<void>;
  /** Ends the process and removes its folder. */
  close(): Promise<void>;
}

export interface ServiceSpec {
  readonly dir: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly spawn?: Pick<SpawnOptions, "env" | "uid" | "gid">;
  readonly stopSignal?: NodeJS.Signals;
  /** Ends it at once, along with any processes of its own. */
  readonly killSignal?: NodeJS.Signals;
  /** Is given what this run has printed so far. */
  isReady(output: string): boolean | Promise<boolean>;
}

const killers = new Set<() => void>();
process.on("exit", () => {
  for (const kill of killers) kill();
});

export async function startService(spec: ServiceSpec): Promise<Service> {
  const { dir, command, args, stopSignal = "SIGTERM", killSignal = "SIGKILL" } = spec;
  let child: ChildProcess;
  let ended: Promise<unknown> = Promise.resolve();
  let earlierOutput = "";
  let output = "";
  const kill = (): void => void child.kill(killSignal);

  async function start(): Promise<void> {
    earlierOutput = (earlierOutput + output).slice(-KEPT_OUTPUT_CHARS);
    output = "";
    const keep = (text: unknown): void => {
      output = (output + text).slice(-KEPT_OUTPUT_CHARS);
    };
    child = spawn(command, args, { ...spec.spawn, cwd: dir, stdio: ["ignore", "pipe", "pipe"] });
    child.stdout?.on("data", keep);
    child.stderr?.on("data", keep);
    killers.add(kill);
    ended = once(child, "close")
      .catch(keep)
      .finally(() => killers.delete(kill));

    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!(await spec.isReady(output))) {
      if (!killers.has(kill) || Date.now() > deadline) {
        throw new Error(`${basename(command)} did not start:\n${output.slice(-4000)}`);
      }
      await sleep(POLL_MS);
    }
  }

  async function stop(signal = stopSignal): Promise<void> {
    child.kill(signal);
    const impatience = setTimeout(kill, STOP_TIMEOUT_MS);
    await ended;
    clearTimeout(impatience);
  }

  async function close(): Promise<void> {
    await stop(killSignal);
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  }

  try {
    await start();
  } catch (error) {
    await close();
    throw error;
  }
  return {
    dir,
    pid: () => child.pid ?? Number.NaN,
    output: () => earlierOutput + output,
    stop,
    start,
    close,
  };
}

/** Makes a temporary folder that holds the given files, by relative path. */
export function serviceDir(name: string, files: Readonly<Record<string, string>> = {}): string {
  const dir = mkdtempSync(join(tmpdir(), `deadair-${name}-`));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  return dir;
}

const handedOut = new Set<number>();

/**
 * A loopback port that nothing listens on. It lies below the range that the system hands out, so
 * that no outgoing connection takes it while its program is stopped.
 */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(20_000, 32_000);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    const server = createServer().listen(port, LOOPBACK);
    try {
      await once(server, "listening");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") continue;
      throw error;
    }
    await once(server.close(), "close");
    return port;
  }
}

export async function answersOk(url: string): Promise<boolean> {
  try {
    const response = await fetch(url);
    await response.arrayBuffer();
    return response.ok;
  } catch {
    return false;
  }
}
