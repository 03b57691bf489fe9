import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { programPath } from "./find-program.js";

/** Holds the stand-ins for a Rasa agent and for the parts of Mantle that run its hooks. */
export const PYTHON_DIR = fileURLToPath(new URL("./python", import.meta.url));

export interface PlayedCall {
  readonly traceId: string;
  /** When the caller said yes, or left. */
  readonly repliedAtMs: number;
}

export interface Agent {
  /**
   * Plays a call up to the caller's reply to one question. Unless they left, it stays open. `tool`
   * says what the confirmed tool does, in the words of rasa/mantle/engine.py.
   */
  call(
    conversation: string,
    script: "healthy" | "silent" | "hang-up",
    tool?: object,
  ): Promise<PlayedCall>;
  /** Ends every call, and exports what is left. */
  close(): Promise<void>;
}

export interface AgentOptions {
  /** A folder that `deadair init` has written the hook into. */
  readonly project: string;
  readonly endpoint: string;
  readonly name: string;
  readonly env?: Readonly<Record<string, string>>;
}

/** Runs a project's hooks under the OpenTelemetry Python SDK, with its default batching. */
export function startAgent({ project, endpoint, name, env }: AgentOptions): Agent {
  const args = ["-B", "agent.py", project, endpoint, name];
  const child = spawn(programPath("python"), args, {
    cwd: PYTHON_DIR,
    env: { ...process.env, ...env },
  });
  let errors = "";
  child.stderr.on("data", (text) => {
    errors += text;
  });
  // If Python has died, its own words say more than a broken pipe does.
  child.stdin.on("error", () => undefined);
  const closed = once(child, "close");
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async call(conversation, script, tool = {}): Promise<PlayedCall> {
      child.stdin.write(`${JSON.stringify({ conversation, script, tool })}\n`);
      const { done, value } = await answers.next();
      if (!done) return JSON.parse(value);
      await closed;
      throw new Error(`The agent stopped:\n${errors}`);
    },
    async close(): Promise<void> {
      child.stdin.end();
      await closed;
    },
  };
}
