import { setTimeout as sleep } from "node:timers/promises";
import { type Logger, pino, stdTimeFunctions } from "pino";
import type { FindingEvent } from "./context.js";

/** How much may wait for the reader: some thousands of findings. */
const MAX_WAITING_CHARS = 4 * 2 ** 20;
const FLUSH_LIMIT_MS = 2000;
const FLUSH_POLL_MS = 10;

/**
 * JSON lines on standard output, which never wait for their reader. What cannot be written is
 * dropped, and one line says how much once writing works again.
 */
export function createLog(level: string, onDropped: () => void = () => {}): Logger {
  const stdout = unblockedStdout();
  let untold = 0;

  function write(line: string): void {
    // Dropping goes on until all that waits has been read, so that one stall leaves one gap.
    if (stdout.writableLength > (untold > 0 ? 0 : MAX_WAITING_CHARS)) drop();
    else stdout.write(line, afterWrite);
  }

  function drop(): void {
    untold += 1;
    onDropped();
  }

  function afterWrite(error?: Error | null): void {
    if (error) drop();
    else if (untold > 0 && stdout.writableLength === 0) {
      const dropped = untold;
      untold = 0;
      log.error({ dropped }, "dropped log lines that could not be written");
    }
  }

  const log = pino(
    {
      level,
      base: null,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (name) => ({ level: name }) },
    },
    { write },
  );
  return log;
}

function unblockedStdout(): NodeJS.WriteStream {
  const stdout: NodeJS.WriteStream & { _handle?: { setBlocking(on: boolean): void } } =
    process.stdout;
  // Node queues for a pipe, but waits for a terminal, and has no public way to change that.
  if (stdout.isTTY) stdout._handle?.setBlocking(false);
  // A full disk under its output ends any other command. It must not take the monitor down.
  return stdout.removeAllListeners("error").on("error", () => {});
}

/** Gives the reader a moment for the lines that still wait, which an exit would discard. */
export async function flushLog(): Promise<void> {
  const untilMs = performance.now() + FLUSH_LIMIT_MS;
  while (process.stdout.writableLength > 0 && performance.now() < untilMs) {
    await sleep(FLUSH_POLL_MS);
  }
}

export function logFinding(log: Logger, { event, finding }: FindingEvent): void {
  if (event === "found") log.warn(finding, "finding");
  else log[event === "revised" ? "warn" : "info"](finding, `finding ${event}`);
}
