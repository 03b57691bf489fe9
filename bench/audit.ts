import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { type PlainSpan, simulateCalls, toOtlpJson } from "../simulator/simulate.js";
import { demand } from "./support/figures.js";

const BIN = fileURLToPath(new URL("../cli/main.js", import.meta.url));
const PEAK_MEMORY_HOOK = new URL("./support/report-peak-memory.js", import.meta.url).href;

/** A smaller file, such as 100 MB, gives a quick try. */
const FILE_BYTES = Number(process.env.DEADAIR_BENCH_AUDIT_MB ?? 1000) * 1e6;
const SPANS_PER_BATCH = 512;
/** With calls of a minute or so, several hundred are open at once. */
const CALL_SPACING_MS = 100;
const MUST_MIB = 1024;
const GOAL_MIB = 256;

/** How each format shows a yes to an undelivered question, once for each. */
const ACCEPTED_MARKS = { text: "ACCEPTED UNDELIVERED", json: '"accepted_undelivered":true' };

interface Load {
  bytes: number;
  calls: number;
  spans: number;
  accepted: number;
}

/** Audits one large trace file in each output format, and checks its memory and its findings. */
export async function run(): Promise<void> {
  const dir = mkdtempSync(join(tmpdir(), "deadair-bench-"));
  try {
    const file = join(dir, "traces.jsonl");
    const load = writeTraces(file);
    console.log(
      `${Math.round(load.bytes / 1e6)} MB of OTLP JSON lines: ${load.calls} calls, ${load.spans} spans`,
    );
    for (const [format, mark] of Object.entries(ACCEPTED_MARKS)) {
      const { seconds, peakMib, accepted } = await audit(file, format, mark);
      const goal = peakMib <= GOAL_MIB ? "met" : "missed";
      console.log(
        `--format ${format}: ${seconds.toFixed(1)} s, peak ${Math.round(peakMib)} MiB ` +
          `(must ${MUST_MIB}; goal ${GOAL_MIB} ${goal}), ${accepted} accepted undelivered`,
      );
      demand({
        [`all ${load.accepted} planted findings, and no others`]: accepted === load.accepted,
        [`peak memory within ${MUST_MIB} MiB`]: peakMib <= MUST_MIB,
      });
    }
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Writes overlapping calls in the order in which their spans end, as a Collector would get them. */
function writeTraces(file: string): Load {
  const load: Load = { bytes: 0, calls: 0, spans: 0, accepted: 0 };
  let waiting: PlainSpan[] = [];
  const flushUntil = (nowMs: number): void => {
    const ended = waiting.filter(({ endMs }) => endMs <= nowMs);
    ended.sort((left, right) => left.endMs - right.endMs);
    waiting = waiting.filter(({ endMs }) => endMs > nowMs);
    for (let from = 0; from < ended.length; from += SPANS_PER_BATCH) {
      const line = `${JSON.stringify(toOtlpJson(ended.slice(from, from + SPANS_PER_BATCH)))}\n`;
      appendFileSync(file, line);
      load.bytes += Buffer.byteLength(line);
    }
  };
  for (const call of simulateCalls(Infinity, { seed: 8, spacingMs: CALL_SPACING_MS })) {
    waiting.push(...call.spans);
    load.calls += 1;
    load.spans += call.spans.length;
    load.accepted += call.expected.confirmations.filter((one) => one.accepted_undelivered).length;
    if (load.calls % 100 === 0) flushUntil(call.startMs);
    if (load.bytes >= FILE_BYTES) break;
  }
  flushUntil(Infinity);
  return load;
}

async function audit(
  file: string,
  format: string,
  acceptedMark: string,
): Promise<{ seconds: number; peakMib: number; accepted: number }> {
  const startedAtMs = performance.now();
  const args = ["--import", PEAK_MEMORY_HOOK, BIN, "audit", "--format", format, file];
  const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit", "pipe"] });
  let accepted = 0;
  createInterface(child.stdout as Readable).on("line", (line) => {
    accepted += Number(line.includes(acceptedMark));
  });
  const [peakKib, [code]] = await Promise.all([
    text(child.stdio[3] as Readable),
    once(child, "close"),
  ]);
  if (code !== 1) throw new Error(`The audit exited with ${code}, where review was required.`);
  const seconds = (performance.now() - startedAtMs) / 1000;
  return { seconds, peakMib: Number.parseInt(peakKib, 10) / 1024, accepted };
}
