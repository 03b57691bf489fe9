import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { LOOPBACK } from "./programs/service.js";

export interface Received {
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  /** Unzipped, if it came gzipped. */
  readonly body: Buffer;
  readonly atMs: number;
}

export interface Receiver {
  readonly url: string;
  readonly requests: readonly Received[];
  close(): Promise<void>;
}

/** An HTTP server that keeps what it is sent. Unless told otherwise, it answers 200. */
export async function startReceiver(
  answer: (response: ServerResponse, request: Received) => void = (response) => response.end(),
  port = 0,
): Promise<Receiver> {
  const requests: Received[] = [];
  const server = createServer(async (request, response) => {
    const { url: path = "", headers } = request;
    const raw = await buffer(request).catch(() => null);
    if (raw === null) return;
    const body = headers["content-encoding"] === "gzip" ? gunzipSync(raw) : raw;
    const received = { path, headers, body, atMs: Date.now() };
    requests.push(received);
    answer(response, received);
  });
  await once(server.listen(port, LOOPBACK), "listening");
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
    requests,
    async close(): Promise<void> {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
