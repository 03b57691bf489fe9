import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { WebSocketServer } from "ws";
import { type Script, StandIn } from "./stand-in.js";

/** An HTTP server on a free port, until the current test ends. */
export async function listen(listener?: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { server, httpUrl: `http://${host}`, url: `ws://${host}` };
}

/** The stand-in on a real socket, with its tracker. `exportSpans` gets each call as it ends. */
export async function startStandIn(
  script: Script,
  exportSpans: (request: object) => unknown = () => {},
) {
  const calls: StandIn[] = [];
  const overlapping: string[] = [];
  const { server, httpUrl, url } = await listen((request, response) => {
    const call = calls.find(
      ({ conversationId }) =>
        request.url === `/conversations/${conversationId}/tracker?start_session=false`,
    );
    response.writeHead(call ? 200 : 404).end(JSON.stringify({ events: call?.tracker }));
  });
  const sockets = new WebSocketServer({ server, path: "/webhooks/browser_audio/websocket" });
  sockets.on("connection", (socket, request) => {
    // The query stands for the proxy that a web page needs, since it cannot set the header.
    const fromProxy = new URL(request.url as string, httpUrl).searchParams.get("conversation_id");
    const id = String(fromProxy ?? request.headers["x-conversation-id"]);
    if (sockets.clients.size > 1) overlapping.push(id);
    const call = new StandIn(script, id, {
      now: () => performance.timeOrigin + performance.now(),
      send: (text) => socket.send(text),
      close: () => socket.close(),
    });
    calls.push(call);
    const ticker = setInterval(() => call.tick(), 2);
    socket.on("message", (data) => call.receive(String(data)));
    socket.on("close", () => {
      clearInterval(ticker);
      exportSpans(call.finish());
    });
  });
  const drop = () => {
    for (const socket of sockets.clients) socket.terminate();
  };
  onTestFinished(drop);
  return { url, httpUrl, calls, overlapping, drop };
}
