import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

/** A reverse proxy that serves `target` under `path`, and notes each request that misses it. */
export async function startProxy(path = "", { strips = false } = {}) {
  const proxy = { url: "", target: "", strays: [] as string[] };
  const server = createServer((request, response) => {
    const { url = "", method, headers } = request;
    if (!new RegExp(`^${path}([/?]|$)`).test(url)) {
      if (url !== "/favicon.ico") proxy.strays.push(url);
      return void response.writeHead(404).end();
    }
    const { host } = new URL(proxy.target);
    const onward = proxy.target + (strips ? url.slice(path.length) : url);
    const options = { method, headers: { ...headers, host }, agent: false };
    const upstream = forward(onward, options, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    request.pipe(upstream.on("error", () => response.destroy()));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  proxy.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
  return proxy;
}
