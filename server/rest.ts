import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";

/** Waits until the time or the signal, without keeping alive a program that embeds the pipeline. */
export function rest(durationMs: number, signal: AbortSignal): Promise<void> {
  return sleep(durationMs, undefined, { signal, ref: false }).catch(() => {});
}

/** To read a request, journal it and answer it takes about this many turns of the event loop. */
const TURNS_FOR_A_REQUEST = 10;

/** After only one turn, a request would wait for the caller's next piece of work at each of its steps. */
export async function letRequestsThrough(): Promise<void> {
  for (let turn = 0; turn < TURNS_FOR_A_REQUEST; turn++) await nextTurn();
}
