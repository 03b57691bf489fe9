import { once } from "node:events";
import { createServer } from "node:http";
import { createGzip } from "node:zlib";
import { onTestFinished } from "vitest";
import { type GrpcOptions, startOtlpGrpc } from "../../../collector/receivers/grpc.js";
import { createIngestHandler } from "../../../collector/receivers/http.js";
import { MemorySink } from "./sink.js";

/** Both receivers on one sink, until the test ends. */
export async function startReceivers(options: Partial<GrpcOptions> = {}) {
  const sink = new MemorySink();
  const grpc = await startOtlpGrpc({ host: "127.0.0.1", port: 0, sink, ...options });
  const handler = createIngestHandler({ sink, ...options });
  const server = createServer((request, response) =>
    handler(request, response, () => response.writeHead(404).end()),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await grpc.close();
  });
  const url = `http://127.0.0.1:${(server.address() as any).port}`;
  const post = (path: string, body: Buffer | string, headers = {}) =>
    fetch(url + path, {
      method: "POST",
      body: body as BodyInit,
      headers: { "content-type": "application/json", ...headers },
    });
  return { sink, grpc, url, post };
}

/** 600 MB of zeros, gzipped. */
export async function gzipBomb() {
  const gzip = createGzip({ level: 1 });
  const packed = gzip.toArray();
  const megabyte = Buffer.alloc(1e6);
  for (let count = 0; count < 600; count += 1) gzip.write(megabyte);
  gzip.end();
  return Buffer.concat(await packed);
}
