import { destination, type Logger, pino, stdTimeFunctions } from "pino";
import type { FindingEvent } from "./context.js";

/** JSON lines on standard output. */
export function createLog(level: string): Logger {
  const stream = destination({ sync: true });
  // A full disk under the log must not take the monitor down with it.
  stream.on("error", () => {});
  return pino(
    {
      level,
      base: null,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (name) => ({ level: name }) },
    },
    stream,
  );
}

export function logFinding(log: Logger, { event, finding }: FindingEvent): void {
  if (event === "found") log.warn(finding, "finding");
  else log[event === "revised" ? "warn" : "info"](finding, `finding ${event}`);
}
