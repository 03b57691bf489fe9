import { once } from "node:events";
import { connect } from "node:http2";
import { createConnection } from "node:net";
import { Client, compressionAlgorithms, credentials, Metadata, status } from "@grpc/grpc-js";
import { expect, it, onTestFinished } from "vitest";
import { MAX_REQUEST_BYTES } from "../../../collector/limits.js";
import { encode, encodeTraces, schema } from "../../support/encode-otlp.js";
import { selfSigned } from "../support/certificate.js";
import { anyValue, logs, traces, turn } from "../support/otlp.js";
import { logLine } from "../support/rasa.js";
import { gzipBomb, startReceivers } from "../support/receivers.js";

const TRACES = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
const LOGS = "/opentelemetry.proto.collector.logs.v1.LogsService/Export";
const good = encodeTraces(traces([turn()]));
const same = (bytes: Buffer) => bytes;
const decode = (type: string, bytes: Buffer) => schema.lookupType(type).decode(bytes).toJSON();

function clientOf(port: number, options = {}, security = credentials.createInsecure()) {
  const client = new Client(`localhost:${port}`, security, {
    "grpc.enable_http_proxy": 0,
    ...options,
  });
  onTestFinished(() => client.close());
  return (body: Buffer, method = TRACES, headers = {}) =>
    new Promise<any>((resolve) => {
      client.makeUnaryRequest(
        method,
        same,
        same,
        body,
        Metadata.fromHttp2Headers(headers),
        (error, answer) => resolve(error ?? { code: status.OK, answer }),
      );
    });
}

/** A request that no gRPC library would send. */
function rawCall(port: number, headers = {}) {
  const session = connect(`http://127.0.0.1:${port}`).on("error", () => {});
  onTestFinished(() => session.destroy());
  const all = {
    ":method": "POST",
    ":path": TRACES,
    "content-type": "application/grpc",
    ...headers,
  };
  return session.request(all).on("error", () => {});
}

function frame(message: Buffer, compressed = 0) {
  const prefix = Buffer.from([compressed, 0, 0, 0, 0]);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

it.each(["identity", "gzip"] as const)(
  "takes traces, logs and empty requests, as %s",
  async (compression) => {
    const { grpc, sink } = await startReceivers();
    const send = clientOf(grpc.port, {
      "grpc.default_compression_algorithm": compressionAlgorithms[compression],
    });
    const ok = { code: status.OK, answer: Buffer.alloc(0) };
    expect(await send(good)).toEqual(ok);
    expect(await send(encode("LogsRequest", logs([{ body: anyValue(logLine()) }])), LOGS)).toEqual(
      ok,
    );
    expect(await send(Buffer.alloc(0))).toEqual(ok);
    expect(sink.counts).toEqual({ "spans accepted": 1, "logs accepted": 1 });
  },
);

it("takes many large requests at once on one connection", async () => {
  const { grpc, sink } = await startReceivers();
  const send = clientOf(grpc.port);
  const padded = Buffer.concat([encode("Span", { name: "x".repeat(5e6) }), good]);
  const answers = await Promise.all(
    [...Array(8).fill(padded), ...Array(300).fill(good)].map((body) => send(body)),
  );
  expect(new Set(answers.map(({ code }) => code))).toEqual(new Set([status.OK]));
  expect(sink.evidence).toHaveLength(308);
});

it("reports a partial success", async () => {
  const { grpc } = await startReceivers();
  const { answer } = await clientOf(grpc.port)(
    encodeTraces(traces([turn(), turn(2, { spanId: "" })])),
  );
  expect(decode("ExportResponse", answer)).toMatchObject({ partialSuccess: { rejected: "1" } });
});

it("gives OTLP's statuses for what a retry cannot mend, with no delay to retry after", async () => {
  const { grpc } = await startReceivers();
  const send = clientOf(grpc.port);
  expect(await send(good.subarray(0, -1))).toMatchObject({
    code: status.INVALID_ARGUMENT,
    details: "not valid OTLP protobuf",
  });
  expect(await send(good, "/other.Service/Export")).toMatchObject({ code: status.UNIMPLEMENTED });
  const tooLarge = await send(Buffer.alloc(MAX_REQUEST_BYTES + 1));
  expect(tooLarge.code).toBe(status.RESOURCE_EXHAUSTED);
  expect(tooLarge.metadata.get("google.rpc.retryinfo-bin")).toEqual([]);
  expect((await send(good)).code).toBe(status.OK);
});

it("asks for a retry when the store fails, in both places where senders look", async () => {
  const { grpc, sink } = await startReceivers();
  sink.fail();
  const { code, metadata } = await clientOf(grpc.port)(good);
  const [retryInfo] = metadata.get("google.rpc.retryinfo-bin");
  expect(code).toBe(status.UNAVAILABLE);
  expect(decode("RetryInfo", retryInfo)).toEqual({ retryDelay: { seconds: "2" } });
  expect(decode("RpcStatus", metadata.get("grpc-status-details-bin")[0])).toMatchObject({
    code,
    details: [
      { typeUrl: "type.googleapis.com/google.rpc.RetryInfo", value: retryInfo.toString("base64") },
    ],
  });
});

it.each([TRACES, LOGS])("needs the ingest token for %s", async (method) => {
  const { grpc } = await startReceivers({ token: "s3cret" });
  const send = clientOf(grpc.port);
  const large = encode("Span", { name: "x".repeat(9e6) });
  expect((await send(large, method)).code).toBe(status.UNAUTHENTICATED);
  expect((await send(large, method, { authorization: "Bearer wrong" })).code).toBe(
    status.UNAUTHENTICATED,
  );
  expect((await send(large, method, { authorization: "Bearer s3cret" })).code).toBe(status.OK);
});

it("speaks only TLS when it has a certificate", async () => {
  const tls = selfSigned();
  const { grpc, sink } = await startReceivers({ tls });
  expect((await clientOf(grpc.port)(good)).code).toBe(status.UNAVAILABLE);
  expect(
    (await clientOf(grpc.port, {}, credentials.createSsl(Buffer.from(tls.cert)))(good)).code,
  ).toBe(status.OK);
  expect(sink.evidence).toHaveLength(1);
});

it("refuses a 600 MB gzip bomb without inflating it", async () => {
  const { grpc } = await startReceivers();
  const bomb = await gzipBomb();
  // Inflating would find the damage in the second, and answer INVALID_ARGUMENT.
  for (const body of [bomb, Buffer.from(bomb).fill(0xff, 10, 40)]) {
    const [headers] = await once(
      rawCall(grpc.port, { "grpc-encoding": "gzip" }).end(frame(body, 1)),
      "response",
    );
    expect(headers["grpc-status"]).toBe(`${status.RESOURCE_EXHAUSTED}`);
  }
});

it.each([
  ["no message", Buffer.alloc(0), {}, { "grpc-status": "3" }],
  ["half a message", frame(good).subarray(0, 20), {}, { "grpc-status": "3" }],
  ["two messages", Buffer.concat([frame(good), frame(good)]), {}, { "grpc-status": "3" }],
  ["another compression", frame(good, 1), { "grpc-encoding": "zstd" }, { "grpc-status": "12" }],
  ["another content type", good, { "content-type": "application/x-protobuf" }, { ":status": 415 }],
])("refuses %s", async (_name, body, headers, expected) => {
  const { grpc, sink } = await startReceivers();
  const [answer] = await once(rawCall(grpc.port, headers).end(body), "response");
  expect(answer).toMatchObject(expected);
  expect(sink.attempts).toBe(0);
});

it("outlives senders that speak HTTP/1.1, or leave before their answer", async () => {
  const { grpc, sink } = await startReceivers();
  await expect(fetch(`http://127.0.0.1:${grpc.port}/v1/traces`)).rejects.toThrow();
  const release = sink.hold();
  const call = rawCall(grpc.port).end(frame(good));
  await expect.poll(() => sink.attempts, { timeout: 30_000 }).toBe(1);
  call.session?.destroy();
  await once(call, "close");
  release();
  expect((await clientOf(grpc.port)(good)).code).toBe(status.OK);
});

it("answers a request in progress before it closes, and is not held open by an idle socket", async () => {
  const { grpc, sink } = await startReceivers();
  await once(
    createConnection(grpc.port, "127.0.0.1").on("error", () => {}),
    "connect",
  );
  const release = sink.hold();
  const pending = clientOf(grpc.port)(good);
  await expect.poll(() => sink.attempts, { timeout: 30_000 }).toBe(1);
  const closed = grpc.close();
  release();
  expect((await pending).code).toBe(status.OK);
  await closed;
});

it("says when its port is taken", async () => {
  const { grpc } = await startReceivers();
  await expect(startReceivers({ port: grpc.port })).rejects.toMatchObject({ code: "EADDRINUSE" });
});
