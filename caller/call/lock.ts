import { createHash } from "node:crypto";
import { rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const HEARTBEAT_MS = 1000;
/** A lock that has not been touched for this long was left by a take that was killed. */
const STALE_MS = 10_000;
const RETRY_MS = 200;
const LONGEST_WAIT_MS = 600_000;

export interface LockOptions {
  readonly signal: AbortSignal;
  /** Called once, if another take has the server. */
  onWait(): void;
}

export function lockPath(url: string): string {
  const { host, protocol } = new URL(url);
  // Another user's file could not be removed when it went stale.
  const owner = `${process.getuid?.()} ${protocol}${host}`;
  const digest = createHash("sha256").update(owner).digest("hex").slice(0, 16);
  return join(tmpdir(), `deadair-call-${digest}.lock`);
}

/** Two takes at once would slow each other down, so each waits its turn. Gives the release. */
export async function lockServer(
  url: string,
  { signal, onWait }: LockOptions,
): Promise<() => void> {
  const path = lockPath(url);
  for (let waitedMs = 0; !tryLock(path); waitedMs += RETRY_MS) {
    if (waitedMs === 0) onWait();
    if (signal.aborted) throw new Error("stopped while waiting for another take to end");
    if (waitedMs > LONGEST_WAIT_MS)
      throw new Error("another take has had this server for 10 minutes");
    await sleep(RETRY_MS);
  }
  const heartbeat = setInterval(() => touch(path), HEARTBEAT_MS);
  return () => {
    clearInterval(heartbeat);
    rmSync(path, { force: true });
  };
}

function tryLock(path: string): boolean {
  const touchedAtMs = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  if (touchedAtMs !== undefined && Date.now() - touchedAtMs > STALE_MS)
    rmSync(path, { force: true });
  try {
    writeFileSync(path, "", { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}

function touch(path: string): void {
  try {
    utimesSync(path, new Date(), new Date());
  } catch {
    // Someone cleared the temporary folder, which is no reason to spoil the take.
  }
}
