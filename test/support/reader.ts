// What a reader of the manual has at hand: a shell with the command, some files, a server and an agent.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished } from "vitest";
import { simulateCall, simulateCalls, toOtlpJson } from "../../simulator/simulate.js";
import { startStandIn } from "../caller/support/stand-in-server.js";
import { BIN, deadair, scratchDir } from "./cli.js";
import { encodeTraces } from "./encode-otlp.js";
import type { ShellCommand } from "./manual.js";
import { ANSWER, AUDIBLE, conversation, QUESTION, turn } from "./recorded.js";
import { startServer } from "./server.js";

const CALLS = 60;
const STARTED = /"msg":"listening"|Web view {2}http|Replaying at/;
const ADDRESS = /\b\w+:\/\/[^\s/"']+|\b[a-z\d][\w.-]*:\d{4}\b/g;
/** These flags name an address that the command never connects to. */
const ONLY_NAMED = /--(caller-origin|otlp-endpoint|public-url) \S+/g;

/** Runs a line to its end, or until it has begun to serve, and then stops it as Ctrl+C would. */
export async function shell(line: string, cwd: string, variables: object = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(DEADAIR|OTEL)_/.test(name));
  const script = `
    deadair() { "${process.execPath}" "${BIN}" "$@"; }
    curl() { command curl --silent --show-error --fail --noproxy '*' "$@"; }
    ${line}`;
  const child = spawn("bash", ["-e", "-o", "pipefail", "-c", script], {
    cwd,
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
    env: { ...Object.fromEntries(inherited), ...variables },
  });
  let output = "";
  let served = false;
  let ended = false;
  const signal = (name: NodeJS.Signals) => void (ended || process.kill(-Number(child.pid), name));
  onTestFinished(() => signal("SIGKILL"));
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      output += text;
      if (served || !STARTED.test(output)) return;
      served = true;
      signal("SIGINT");
    });
  }
  const [code] = await once(child, "close");
  ended = true;
  return { code: served ? 0 : (code as number | null), output };
}

function sampleFiles() {
  const call = simulateCall({ question: "sent", turns: 3, faultShare: 0, conversationId: "c0" });
  const traces = toOtlpJson(call.spans);
  const logged = { event: "turn", level: "info", conversation_id: "c0" };
  const ran = (status: string, source: string, timestamp: number) => ({
    event: "tool_executed",
    tool_name: "block_card",
    result: JSON.stringify({ status }),
    metadata: { source },
    timestamp,
  });
  const tracker = JSON.stringify({
    sender_id: "c1",
    events: [ran("awaiting_confirmation", "llm", 1.8e9), ran("ok", "tool_confirmation", 1.8e9 + 9)],
  });
  const marker = { at_ms: 1500, tts_complete_latency_ms: 700, tts_first_byte_latency_ms: 200 };
  const timed = { ...AUDIBLE, end_markers: [marker] };
  const conversations = Array.from({ length: CALLS }, (_, at) =>
    conversation({
      conversation_id: `c${at + 1}`,
      events: [],
      turns: [turn([QUESTION], timed), turn([ANSWER], timed)],
    }),
  );
  return {
    "traces.jsonl": `${JSON.stringify(traces)}\n`,
    "traces.pb.gz": gzipSync(encodeTraces(traces)),
    "rasa.log": `${JSON.stringify({ ...logged, timestamp: new Date(call.startMs) })}\n`,
    "results.json": JSON.stringify({ conversations }),
    "tracker.json": tracker,
    "trackers/c1.json": tracker,
    "scenarios/refusal.yaml": "turns:\n  - text: No.\n",
  };
}

/** A server that has judged two releases of the agent `bank` in the last hour. */
async function serverWithCalls() {
  const server = await startServer();
  onTestFinished(async () => void (await server.stop()));
  const options = { agent: "bank", startMs: Date.now() - 3_600_000, turns: 4, faultShare: 0 };
  const calls = ["2.3.1", "2.4.0"].flatMap((serviceVersion, seed) => [
    ...simulateCalls(CALLS, { ...options, serviceVersion, seed }),
  ]);
  for (const { spans } of calls) await server.send(toOtlpJson(spans));
  await expect
    .poll(() => server.metric("deadair_turns_total"), { timeout: 60_000 })
    .toBe(calls.flatMap(({ turns }) => turns).length);
  return server;
}

export async function startReader() {
  const server = await serverWithCalls();
  const agent = await startStandIn({ greeting: [{ say: 200 }], replies: [[{ say: 200 }]] });
  const samples = scratchDir();
  for (const [path, content] of Object.entries(sampleFiles())) {
    mkdirSync(dirname(join(samples, path)), { recursive: true });
    writeFileSync(join(samples, path), content);
  }
  const copied = await deadair(["backup", join(samples, "deadair-data"), "--data", server.dataDir]);
  expect(copied).toMatchObject({ code: 0 });

  const addresses: Record<string, string> = {
    "http://localhost:9464": server.url,
    "https://deadair.example.com": server.url,
    "http://127.0.0.1:4318": server.otlpHttpUrl,
    "http://deadair:4318": server.otlpHttpUrl,
    "ws://localhost:5005": agent.url,
    "wss://agent.example.com": agent.url,
    "http://localhost:5005": agent.httpUrl,
    "https://agent.example.com": agent.httpUrl,
  };
  /** Throws at an address that is not the test's own, so that no page can send it elsewhere. */
  function localised(line: string) {
    const others = line
      .replace(ONLY_NAMED, "")
      .match(ADDRESS)
      ?.find((one) => !addresses[one]);
    if (others) throw new Error(`Nothing stands in for ${others}, in: ${line}`);
    return line.replace(ADDRESS, (one) => addresses[one] ?? one).replace(/--port \d+/, "--port 0");
  }

  /** A folder of its own, in which one page's commands run in order. */
  return function openShell() {
    const folder = scratchDir();
    cpSync(samples, folder, { recursive: true });
    return ({ line, variables }: ShellCommand) =>
      shell(localised([...variables, line].join("\n")), line.startsWith("npm ") ? "." : folder, {
        DEADAIR_DATA: join(folder, "deadair-data"),
        DEADAIR_PUBLIC_URL: server.url,
        ...(/^(deadair (serve|demo)|npm )/.test(line) && {
          DEADAIR_PORT: "0",
          DEADAIR_OTLP_GRPC_PORT: "0",
          DEADAIR_OTLP_HTTP_PORT: "0",
        }),
        // This leaves out the step before each script, which installs.
        npm_config_ignore_scripts: "true",
        npm_config_update_notifier: "false",
      });
  };
}
