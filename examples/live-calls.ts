import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const FRAMEWORKS = ["livekit", "pipecat"] as const;
export type Framework = (typeof FRAMEWORKS)[number];

/** `lenient` is on, with a yes that was given halfway through the question standing. */
export type GuardMode = "off" | "on" | "watch" | "lenient";

/** What really happened in a call, as kit/truth.py noted it. */
export interface Truth {
  readonly scenario: string;
  readonly guard: GuardMode;
  readonly trace_id: string;
  /** Set if the call did not reach its end. */
  readonly error: string | null;
  readonly lines: Partial<
    Record<string, { full_ms: number; played_ms: number; played_to_end: boolean }>
  >;
  readonly caller_turns: readonly {
    line: string;
    first_audio_ms: number | null;
    answer_ms: number | null;
  }[];
  readonly transfers: readonly ("succeeded" | "failed" | "refused")[];
  readonly gave_up: boolean;
  /** The longest that the agent's process was too busy to take the caller's audio. */
  readonly stalled_ms: number;
}

export interface CallOptions {
  /** Where the agent sends its spans, by OTLP over HTTP. */
  readonly otlpUrl: string;
  readonly isStreaming?: boolean;
  readonly atOnce?: number;
  readonly onCallEnd?: (truth: Truth) => void;
}

/** This module runs from dist/, or from its source under test. */
const ROOT = ["..", "../.."]
  .map((up) => fileURLToPath(new URL(up, import.meta.url)))
  .find((folder) => existsSync(join(folder, "package.json"))) as string;

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "deadair");

export const SCENARIOS: Readonly<Record<string, { about: string }>> = JSON.parse(
  readFileSync(join(ROOT, "examples/kit/scenarios.json"), "utf8"),
);

/** Gives the framework a Python environment of its own, unless it has one. */
export function install(framework: Framework): void {
  execFileSync("bash", [join(ROOT, ".ci/install"), framework], { stdio: "inherit" });
}

/** Starts a Python file that can import the agent files, the kit and the framework's stand-ins. */
export function startPython(framework: Framework, file: string, args: readonly string[]) {
  const folders = ["agents", "examples", `examples/${framework}`].map((one) => join(ROOT, one));
  return spawn(join(CACHE, framework, "bin/python"), [join(ROOT, file), ...args], {
    env: { ...process.env, PYTHONPATH: folders.join(delimiter) },
  });
}

/** Runs the example agent. Each call is SCENARIO:GUARD, and its truth comes back in that order. */
export async function makeCalls(
  framework: Framework,
  calls: readonly string[],
  { otlpUrl, isStreaming, atOnce = 4, onCallEnd }: CallOptions,
): Promise<Truth[]> {
  const agent = startPython(framework, `examples/${framework}/agent.py`, [
    ...calls,
    `--endpoint=${otlpUrl}/v1/traces`,
    `--at-once=${atOnce}`,
    ...(isStreaming ? ["--streaming"] : []),
  ]);
  const stop = () => agent.kill();
  process.once("exit", stop);
  const truths: Truth[] = [];
  createInterface(agent.stdout).on("line", (line) => {
    if (!line.startsWith("{")) return;
    truths.push(JSON.parse(line));
    onCallEnd?.(truths.at(-1) as Truth);
  });
  // The faults fill the log with errors, so it is shown only if the agent itself fails.
  let log = "";
  agent.stderr.setEncoding("utf8").on("data", (text: string) => {
    log = (log + text).slice(-4000);
  });
  const [code] = await once(agent, "close").finally(() => process.off("exit", stop));
  if (code !== 0) throw new Error(`The ${framework} agent exited with ${code}:\n${log}`);
  const position = ({ scenario, guard }: Truth) => calls.indexOf(`${scenario}:${guard}`);
  return truths.sort((left, right) => position(left) - position(right));
}
