import { once } from "node:events";
import {
  constants,
  createSecureServer,
  createServer,
  type Http2Session,
  type IncomingHttpHeaders,
  type OutgoingHttpHeaders,
  type ServerHttp2Stream,
} from "node:http2";
import type { AddressInfo, Socket } from "node:net";
import { InputError } from "../input-error.js";
import { MAX_BYTES_IN_FLIGHT, MAX_REQUEST_BYTES, MIB } from "../limits.js";
import { readLogs } from "../otlp/logs.js";
import { readTraces } from "../otlp/traces.js";
import { type IngestOptions, ingest, protobufResponse } from "./ingest.js";
import { RETRY_INFO, Refusal } from "./refusal.js";
import { join, type Upload } from "./upload.js";

// Unary gRPC is one framed message each way over HTTP/2. It is served directly because a gRPC
// library buffers and inflates every request before its handler runs, which leaves no way to bound
// the memory in flight, or to refuse a bomb unopened.

export interface GrpcOptions extends IngestOptions {
  readonly host: string;
  readonly port: number;
  /** PEM text. */
  readonly tls?: { readonly cert: string | Buffer; readonly key: string | Buffer } | null;
}

export interface GrpcReceiver {
  readonly port: number;
  /** Stops listening, and lets requests that have begun finish for a short while. */
  close(): Promise<void>;
}

const METHODS = new Map<string | undefined, "spans" | "logs">([
  ["/opentelemetry.proto.collector.trace.v1.TraceService/Export", "spans"],
  ["/opentelemetry.proto.collector.logs.v1.LogsService/Export", "logs"],
]);

/** A flag for compression, then the message's length. */
const PREFIX_BYTES = 5;
const MAX_STREAMS = 256;
/** HTTP/2's default of 64 KiB would make a sender wait several round trips in each batch. */
const WINDOW_BYTES = 4 * MIB;
const DRAIN_MS = 3000;
const STOP_SENDER_MS = 1000;

const RESPONSE_HEADERS = {
  ":status": 200,
  "content-type": "application/grpc+proto",
  "grpc-accept-encoding": "identity,gzip",
};

/** Rejects with the system's own error, such as EADDRINUSE, if it cannot listen. */
export async function startOtlpGrpc(options: GrpcOptions): Promise<GrpcReceiver> {
  const settings = {
    settings: { maxConcurrentStreams: MAX_STREAMS, initialWindowSize: WINDOW_BYTES },
    // Past this, Node resets streams with a code that senders do not retry. `Upload` refuses first.
    maxSessionMemory: (2 * MAX_BYTES_IN_FLIGHT) / MIB,
  };
  const server = options.tls
    ? createSecureServer({ ...settings, cert: options.tls.cert, key: options.tls.key })
    : createServer(settings);
  const sockets = new Set<Socket>();
  const sessions = new Set<Http2Session>();
  server.on("connection", (socket: Socket) => {
    sockets.add(socket.once("close", () => sockets.delete(socket)));
  });
  server.on("session", (session: Http2Session) => {
    sessions.add(session.once("close", () => sessions.delete(session)));
    session.once("connect", () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));
  });
  server.on("stream", (stream: ServerHttp2Stream, headers: IncomingHttpHeaders) => {
    // A sender that resets its stream has gone, and there is nobody to tell.
    stream.on("error", () => {});
    serve(stream, headers, options).catch(() => stream.destroy());
  });
  await once(server.listen(options.port, options.host), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    async close(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const session of sessions) session.close();
      const timer = setTimeout(() => {
        for (const socket of sockets) socket.destroy();
      }, DRAIN_MS);
      await closed;
      clearTimeout(timer);
    },
  };
}

async function serve(
  stream: ServerHttp2Stream,
  headers: IncomingHttpHeaders,
  options: GrpcOptions,
): Promise<void> {
  if (!/^application\/grpc(\+proto)?(;|$)/.test(headers["content-type"] ?? "")) {
    return answerEarly(stream, { ":status": 415 });
  }
  const kind = headers[":method"] === "POST" ? METHODS.get(headers[":path"]) : undefined;
  if (kind === undefined) {
    return refuse(stream, new Refusal("unknown_method", "deadair takes OTLP traces and logs"));
  }
  const result = await ingest(options, kind, headers, async (upload) => {
    checkCompression(headers);
    const framed = join(await upload.read(stream, PREFIX_BYTES + MAX_REQUEST_BYTES));
    const body = unframe(framed, upload);
    return kind === "spans"
      ? readTraces(body, "protobuf", options)
      : readLogs(body, "protobuf", options);
  });
  if (stream.closed || stream.destroyed) return;
  if (result instanceof Refusal) return refuse(stream, result);
  const message = protobufResponse(result);
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  stream.respond(RESPONSE_HEADERS, { waitForTrailers: true });
  stream.once("wantTrailers", () => stream.destroyed || stream.sendTrailers({ "grpc-status": 0 }));
  stream.end(Buffer.concat([prefix, message]));
}

function checkCompression(headers: IncomingHttpHeaders): void {
  const compression = headers["grpc-encoding"] ?? "identity";
  if (compression !== "identity" && compression !== "gzip") {
    throw new Refusal("unsupported", "expected gzip or no compression");
  }
}

function unframe(framed: Buffer, upload: Upload): Buffer {
  if (framed.length < PREFIX_BYTES || framed.readUInt32BE(1) !== framed.length - PREFIX_BYTES) {
    throw new InputError("expected exactly one gRPC message");
  }
  const message = framed.subarray(PREFIX_BYTES);
  return framed[0] === 0 ? message : upload.gunzip(message);
}

function refuse(stream: ServerHttp2Stream, refusal: Refusal): void {
  answerEarly(stream, {
    ...RESPONSE_HEADERS,
    "grpc-status": refusal.grpcStatus,
    "grpc-message": encodeURI(refusal.message),
    "grpc-status-details-bin": refusal.toProtobuf().toString("base64"),
    // The Python SDK looks for the delay here, and not in the standard details.
    ...(refusal.retryable && { "google.rpc.retryinfo-bin": RETRY_INFO.toString("base64") }),
  });
}

/** Answers with headers alone, discards the rest, and stops a sender that goes on writing. */
function answerEarly(stream: ServerHttp2Stream, headers: OutgoingHttpHeaders): void {
  stream.respond(headers, { endStream: true });
  // On Node 26, closing at once drops the answer, and senders do not retry what they then see.
  const timer = setTimeout(() => stream.close(constants.NGHTTP2_NO_ERROR), STOP_SENDER_MS);
  stream.resume().once("close", () => clearTimeout(timer));
}
