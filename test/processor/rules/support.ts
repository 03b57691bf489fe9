import type { CallScript, Said } from "../../support/call.js";

export const EVENTS = { source: "events" } as const;
export const LOGS = { source: "logs" } as const;
export const SILENT = { sent: 0 };

/** An input that ends at `at`, and a turn of 2 s that speaks in its second half. */
export const exchange = (call: CallScript, at: number, said: Said = {}, rest = {}) =>
  call
    .input(at)
    .turn(at + 20, at + 2000, rest)
    .say(at + 1000, at + 1990, said);
