import { open, readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import type { Verdicts } from "../processor/model/verdict.js";
import type { ReportOptions } from "./build.js";
import { periodOfSavedReport } from "./saved-report.js";

/** A report's mark comes first, and is still within this if a tool has sorted the keys. */
const HEAD_BYTES = 65_536;
const REPORT_MARK = /(?<!\\)"deadair_report"\s*:/;
const RENDERED_REPORT = /^\s*(<!doctype html|# Latency report)/i;

/** Tells an earlier report from files of calls by content. Those are read only when they are needed. */
export async function readBaseline(
  paths: readonly string[],
  judge: (paths: readonly string[]) => AsyncIterable<Verdicts>,
): Promise<ReportOptions["baseline"]> {
  // A report gets passed around, so it names the file and not where that is kept.
  const file = paths.map((path) => basename(path)).join(", ");
  for (const path of paths) {
    try {
      const text = await savedReportIn(path);
      if (text === null) continue;
      if (paths.length > 1) throw new Error("An earlier report must be the only baseline.");
      return { file, period: periodOfSavedReport(parseJson(text)) };
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      throw new Error(`--baseline ${path}: ${code === "ENOENT" ? "no such file" : message}`);
    }
  }
  return paths.length === 0 ? undefined : { file, batches: judge(paths) };
}

async function savedReportIn(path: string): Promise<string | null> {
  const stats = await stat(path);
  if (stats.isDirectory()) throw new Error("It is a folder. Save its report with --format json.");
  // A pipe can be read only once, so its start cannot be looked at first.
  const head = decode(stats.isFile() ? await headOf(path) : await readFile(path));
  if (RENDERED_REPORT.test(head)) {
    throw new Error("Only a report saved with --format json can be a baseline.");
  }
  if (REPORT_MARK.test(head)) return stats.isFile() ? decode(await readFile(path)) : head;
  if (stats.isFile()) return null;
  throw new Error("Only a report's JSON can come through a pipe. Save calls to a file first.");
}

async function headOf(path: string): Promise<Buffer> {
  const handle = await open(path);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(HEAD_BYTES));
    return buffer.subarray(0, bytesRead);
  } finally {
    await handle.close();
  }
}

/** Windows PowerShell redirects output as UTF-16. */
function decode(bytes: Buffer): string {
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(
    bytes,
  );
}

/** The error of `JSON.parse` would quote the file. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error("not valid JSON");
  }
}
