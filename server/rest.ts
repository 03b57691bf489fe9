import { setTimeout as sleep } from "node:timers/promises";

/** Waits until the time or the signal, without keeping alive a program that embeds the pipeline. */
export function rest(durationMs: number, signal: AbortSignal): Promise<void> {
  return sleep(durationMs, undefined, { signal, ref: false }).catch(() => {});
}
