import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { Batch } from "../batch.js";
import { readEventsBody } from "../files/events-body.js";
import { MAX_REQUEST_BYTES, MAX_UPLOAD_MS } from "../limits.js";
import { readLogs } from "../otlp/logs.js";
import type { Encoding } from "../otlp/span.js";
import { readTraces } from "../otlp/traces.js";
import { type IngestOptions, ingest, protobufResponse } from "./ingest.js";
import { RETRY_AFTER_S, Refusal } from "./refusal.js";
import { join, tooLarge } from "./upload.js";

export type Handler = (
  request: IncomingMessage,
  response: ServerResponse,
  next: () => void,
) => void;

type Kind = "spans" | "logs" | "events";

const ROUTES = new Map<string | undefined, Kind>([
  ["/v1/traces", "spans"],
  ["/v1/logs", "logs"],
  ["/v1/rasa/events", "events"],
]);

const JSON_TYPE = "application/json";
const PROTOBUF_TYPE = "application/x-protobuf";

const REFUSAL_HEADERS: Partial<Record<Refusal["reason"], OutgoingHttpHeaders>> = {
  unauthenticated: { "www-authenticate": "Bearer" },
  unknown_method: { allow: "POST" },
  unavailable: { "retry-after": String(RETRY_AFTER_S) },
};

/** Serves OTLP over HTTP, and tracker events. Any other path goes to `next`. */
export function createIngestHandler(options: IngestOptions): Handler {
  return async (request, response, next) => {
    const kind = ROUTES.get(request.url?.split("?", 1)[0]);
    if (kind === undefined) return next();
    // Tools such as curl label a body as a form unless told otherwise, so events take any type.
    const encoding = kind === "events" ? "json" : encodingOf(request);
    const result = await ingest(options, kind, request.headers, async (upload) => {
      if (request.method !== "POST") throw new Refusal("unknown_method", "expected POST");
      if (encoding === null) {
        throw new Refusal("unsupported", `expected Content-Type ${PROTOBUF_TYPE} or ${JSON_TYPE}`);
      }
      const isPacked = isGzipped(request);
      if (Number(request.headers["content-length"]) > MAX_REQUEST_BYTES) throw tooLarge();
      const sent = join(await upload.read(request));
      const body = isPacked ? upload.gunzip(sent) : sent;
      if (kind === "events") return readEventsBody(body, options.confirmTools);
      return kind === "spans"
        ? readTraces(body, encoding, options)
        : readLogs(body, encoding, options);
    });
    if (result instanceof Refusal) {
      const body = encoding === "protobuf" ? result.toProtobuf() : jsonRefusal(result, kind);
      send(response, result.httpStatus, body, REFUSAL_HEADERS[result.reason]);
      discardRest(request);
    } else {
      const body = encoding === "protobuf" ? protobufResponse(result) : jsonResponse(result, kind);
      send(response, 200, body);
    }
  };
}

function encodingOf(request: IncomingMessage): Encoding | null {
  const type = request.headers["content-type"]?.split(";", 1)[0]?.trim().toLowerCase();
  if (type === PROTOBUF_TYPE) return "protobuf";
  return type === JSON_TYPE ? "json" : null;
}

function isGzipped(request: IncomingMessage): boolean {
  const compression = request.headers["content-encoding"]?.toLowerCase() || "identity";
  if (compression !== "identity" && compression !== "gzip") {
    throw new Refusal("unsupported", "expected gzip or no compression");
  }
  return compression === "gzip";
}

function jsonResponse({ accepted, ignored, malformed, problem }: Batch, kind: Kind): object {
  if (kind === "events") return { accepted, ignored, malformed, problem };
  if (malformed === 0) return {};
  const rejected = kind === "spans" ? "rejectedSpans" : "rejectedLogRecords";
  return { partialSuccess: { [rejected]: String(malformed), errorMessage: problem } };
}

function jsonRefusal({ grpcStatus, message }: Refusal, kind: Kind): object {
  return kind === "events" ? { error: message } : { code: grpcStatus, message };
}

function send(
  response: ServerResponse,
  status: number,
  body: Buffer | object,
  headers?: OutgoingHttpHeaders,
): void {
  const bytes = Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body));
  response.writeHead(status, {
    "content-type": bytes === body ? PROTOBUF_TYPE : JSON_TYPE,
    "content-length": bytes.length,
    ...headers,
  });
  response.end(bytes);
}

/** Closing on a sender in mid-write would hide the answer, and it would try again for ever. */
function discardRest(request: IncomingMessage): void {
  if (request.complete) return;
  const timer = setTimeout(() => request.destroy(), MAX_UPLOAD_MS).unref();
  request.once("end", () => clearTimeout(timer)).resume();
}
