import type { WriteStream } from "node:tty";

const BAR_CELLS = 24;
/** A quick audit ends before the first drawing, and so shows no bar at all. */
const REDRAW_EVERY_MS = 200;
const CLEAR_LINE = "\r\x1b[K";

export interface ProgressBar {
  show(stage: string, share: number): void;
  clear(): void;
}

/** A one-line bar, which draws nothing unless `stream` is a terminal. */
export function createProgressBar(
  stream: Pick<WriteStream, "isTTY" | "write">,
  now: () => number,
): ProgressBar {
  let drawAtMs = now() + REDRAW_EVERY_MS;
  let drawn = false;
  return {
    show(stage: string, share: number): void {
      if (!stream.isTTY || now() < drawAtMs) return;
      drawAtMs = now() + REDRAW_EVERY_MS;
      drawn = true;
      const bar = "#".repeat(Math.floor(share * BAR_CELLS)).padEnd(BAR_CELLS, "-");
      stream.write(`${CLEAR_LINE}${stage} [${bar}] ${Math.floor(share * 100)}%`);
    },
    clear(): void {
      if (drawn) stream.write(CLEAR_LINE);
    },
  };
}
