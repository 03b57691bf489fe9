import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { MAX_FRAME_BYTES, writeFrame } from "../protocol.js";
import type { FrameLog } from "./frame-log.js";
import { type Recording, Take, type TakeOptions } from "./take.js";
import { fetchTracker, type TrackerAddress } from "./tracker.js";

const TICK_MS = 5;
const POLL_MS = 200;
const CLOSE_TIMEOUT_MS = 1000;
/** The close code of a connection that ended with no close frame. */
const CLOSED_ABNORMALLY = 1006;

export interface DialOptions extends Omit<TakeOptions, "send" | "tracked"> {
  readonly url: string;
  /** The header from which the channel takes the conversation id. */
  readonly idHeader: string;
  readonly tracker: TrackerAddress | null;
  readonly log: FrameLog;
  readonly signal: AbortSignal;
}

/** Runs a take over a real socket, in real time. Whatever goes wrong is in the recording. */
export async function dial(options: DialOptions): Promise<Recording> {
  const { now, log, tracker, conversationId } = options;
  const dialledAtMs = now();
  const socket = new WebSocket(options.url, {
    headers: { [options.idHeader]: conversationId },
    maxPayload: MAX_FRAME_BYTES,
    perMessageDeflate: false,
  });
  const take = new Take({
    ...options,
    tracked: tracker !== null,
    send(frame) {
      if (socket.readyState !== WebSocket.OPEN) return;
      const text = writeFrame(frame);
      socket.send(text);
      log.add("caller", text, now() - dialledAtMs);
    },
  });
  socket.on("message", (data: Buffer) => {
    if (take.over) return;
    const text = data.toString();
    const atMs = now() - dialledAtMs;
    take.receive(text);
    log.add("agent", text, atMs);
  });
  socket.on("error", (error) => take.abort(`the connection failed: ${describeError(error)}`));
  const closed = new Promise<void>((resolve) => {
    socket.on("close", (code) => {
      take.closed(code !== CLOSED_ABNORMALLY);
      resolve();
    });
  });

  const polling = tracker && follow(tracker, conversationId, take, socket);
  while (!take.over) {
    await sleep(TICK_MS);
    if (options.signal.aborted) take.abort("the take was stopped");
    take.tick();
  }
  socket.close(1000);
  const cutOff = setTimeout(() => socket.terminate(), CLOSE_TIMEOUT_MS);
  await Promise.all([closed, polling]);
  clearTimeout(cutOff);
  return take.recording;
}

/**
 * Reads the tracker through the call, and after it until that works or the tracker is given up. An
 * earlier reading would pass a tool that ran at the end as one that never did.
 */
async function follow(
  address: TrackerAddress,
  conversationId: string,
  take: Take,
  socket: WebSocket,
): Promise<void> {
  for (let last = false; !last; ) {
    await sleep(POLL_MS);
    last = take.over;
    if (socket.readyState === WebSocket.CONNECTING) continue;
    try {
      take.tracker.update(await fetchTracker(address, conversationId));
    } catch (error) {
      take.tracker.failed(describeError(error));
      last &&= take.tracker.problem !== null;
    }
  }
}

/** The cause of a network error, and never its address, which may hold a token. */
export function describeError(error: unknown): string {
  const { code, message, cause } = error as NodeJS.ErrnoException;
  if (cause) return describeError(cause);
  return typeof code === "string" ? code : message.replace(/\w+:\/\/\S+/g, "the URL");
}
