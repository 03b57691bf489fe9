import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { WebSocketServer } from "ws";
import { MAX_FRAME_BYTES, SOCKET_PATH, writeFrame } from "../protocol.js";
import { readGolden, readGoldenAudio } from "./golden.js";
import { Replay } from "./replay.js";

const TICK_MS = 5;

export interface ReplayServer {
  readonly url: string;
  close(): Promise<void>;
}

/** Serves a golden as a `browser_audio` agent. Each connection gets it from the start. */
export async function startReplay(path: string, host: string, port: number): Promise<ReplayServer> {
  const golden = readGolden(path);
  const audio = readGoldenAudio(path, golden);
  const server = new WebSocketServer({ host, port, maxPayload: MAX_FRAME_BYTES });
  server.on("connection", (socket) => {
    const replay = new Replay({
      golden,
      audio,
      now: () => performance.now(),
      send: (frame) => socket.send(writeFrame(frame)),
      hangUp: () => socket.close(1000),
    });
    const ticker = setInterval(() => replay.tick(), TICK_MS);
    socket.on("message", (data: Buffer) => replay.receive(data.toString()));
    socket.on("error", () => socket.terminate());
    socket.on("close", () => clearInterval(ticker));
  });
  await once(server, "listening");
  const authority = `${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  return {
    url: `ws://${authority}${SOCKET_PATH}`,
    async close(): Promise<void> {
      for (const socket of server.clients) socket.terminate();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
