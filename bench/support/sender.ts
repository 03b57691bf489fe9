import { Agent, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, credentials } from "@grpc/grpc-js";

export const TRANSPORTS = ["http", "grpc"] as const;
export type Transport = (typeof TRANSPORTS)[number];

export interface Endpoints {
  readonly otlpHttpUrl: string;
  readonly otlpGrpcUrl: string;
}

const GRPC_METHOD = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
const REQUESTS_IN_FLIGHT = 4;

interface Channel {
  send(body: Buffer): Promise<void>;
  close(): void;
}

/** Sends as fast as they are acknowledged. Returns each acknowledgement's latency in ms. */
export async function sendFlatOut(
  to: Endpoints,
  transport: Transport,
  batches: IterableIterator<Buffer>,
): Promise<number[]> {
  const channel = connect(to, transport);
  const latenciesMs: number[] = [];
  const sender = async (): Promise<void> => {
    for (const body of batches) latenciesMs.push(await timed(channel, body));
  };
  await Promise.all(Array.from({ length: REQUESTS_IN_FLIGHT }, sender)).finally(channel.close);
  return latenciesMs;
}

/** Sends on a schedule that does not wait for answers, so that a stall cannot hide itself. */
export async function sendPaced(
  to: Endpoints,
  transport: Transport,
  batches: Iterable<Buffer>,
  everyMs: number,
): Promise<number[]> {
  const channel = connect(to, transport);
  const pending: Promise<number>[] = [];
  const startMs = performance.now();
  for (const body of batches) {
    await sleep(Math.max(0, startMs + pending.length * everyMs - performance.now()));
    const latency = timed(channel, body);
    latency.catch(() => {});
    pending.push(latency);
  }
  return Promise.all(pending).finally(channel.close);
}

async function timed(channel: Channel, body: Buffer): Promise<number> {
  const startMs = performance.now();
  await channel.send(body);
  return performance.now() - startMs;
}

function connect(to: Endpoints, transport: Transport): Channel {
  return transport === "http" ? overHttp(to.otlpHttpUrl) : overGrpc(to.otlpGrpcUrl);
}

function overHttp(url: string): Channel {
  const agent = new Agent({ keepAlive: true });
  const options = { method: "POST", agent, headers: { "content-type": "application/x-protobuf" } };
  return {
    close: () => agent.destroy(),
    send: (body) =>
      new Promise((resolve, reject) => {
        const sent = request(`${url}/v1/traces`, options, (response) => {
          response.resume();
          if (response.statusCode === 200) resolve();
          else reject(new Error(`A batch was answered with ${response.statusCode}.`));
        });
        sent.on("error", reject).end(body);
      }),
  };
}

function overGrpc(url: string): Channel {
  const client = new Client(new URL(url).host, credentials.createInsecure(), {
    "grpc.enable_http_proxy": 0,
  });
  const asIs = (bytes: Buffer): Buffer => bytes;
  return {
    close: () => client.close(),
    send: (body) =>
      new Promise((resolve, reject) => {
        client.makeUnaryRequest(GRPC_METHOD, asIs, asIs, body, (error) =>
          error ? reject(error) : resolve(),
        );
      }),
  };
}
