import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { Evidence } from "../../processor/model/evidence.js";
import { InputError } from "../input-error.js";
import { readTraces } from "../otlp/traces.js";
import type { Sink } from "../sink.js";
import { CALLER_SCOPE } from "../sources/playback/spans.js";
import { createRateLimit } from "./rate-limit.js";

export const BROWSER_PATH = "/v1/caller";
const MAX_BODY_BYTES = 64 * 1024;
const MAX_REPORTS = 16;
const MAX_UPLOAD_MS = 5000;
/** A call sends one report a turn. This leaves room for many callers behind one proxy. */
const ADDRESS_RATE = { perSecond: 20, burst: 100 };
const TOTAL_RATE = { perSecond: 200, burst: 400 };
const RETRY_SOON = { "retry-after": "1" };

export interface BrowserRouteOptions {
  readonly sink: Sink;
  /** The pages that may send reports, as browsers spell origins. With none, the route is off. */
  readonly origins: readonly string[];
  readonly now: () => number;
}

type Handler = (request: IncomingMessage, response: ServerResponse, next: () => void) => void;

/** The one route that takes no token, since a web page cannot keep one secret. */
export function createBrowserHandler({ sink, origins, now }: BrowserRouteOptions): Handler {
  const allowed = new Set(origins);
  const addressMay = createRateLimit(ADDRESS_RATE, now);
  const anyoneMay = createRateLimit(TOTAL_RATE, now);

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const refuse = (status: number, message: string, headers: OutgoingHttpHeaders = {}): void => {
      sink.count("caller", status === 400 ? "malformed" : "refused", 1);
      answer(response, status, { message }, headers);
    };
    const { origin = "" } = request.headers;
    if (allowed.size === 0) return refuse(404, "browser reports are off: set --caller-origin");
    response.setHeader("vary", "origin");
    if (!allowed.has(origin)) return refuse(403, "this origin is not a --caller-origin");
    response.setHeader("access-control-allow-origin", origin);
    if (request.method === "OPTIONS") return answerPreflight(response);
    if (request.method !== "POST") return refuse(405, "expected POST", { allow: "POST, OPTIONS" });
    if (!addressMay(request.socket.remoteAddress ?? "") || !anyoneMay("")) {
      return refuse(429, "too many reports", RETRY_SOON);
    }
    if ((request.headers["content-encoding"] ?? "identity") !== "identity") {
      return refuse(415, "expected a body that is not compressed");
    }
    const body = await readBody(request);
    if (body === null) {
      return refuse(413, `expected at most ${MAX_BODY_BYTES} bytes`, { connection: "close" });
    }
    const read = readReports(body);
    if ("problem" in read) return refuse(400, read.problem);
    try {
      await sink.accept(read.reports);
    } catch {
      return refuse(503, "the report could not be kept: send it again", RETRY_SOON);
    }
    sink.count("caller", "accepted", read.reports.length);
    answer(response, 200, {}, {});
  }

  return (request, response, next) => {
    if (request.url?.split("?")[0] !== BROWSER_PATH) return next();
    // Only a sender that stalled or went away in mid-request gets here.
    handle(request, response).catch(() => response.destroy());
  };
}

/** A body is all caller reports, or it is refused whole. */
function readReports(body: Buffer): { reports: Evidence[] } | { problem: string } {
  try {
    const { evidence, ignored, problem } = readTraces(body, "json", { only: CALLER_SCOPE });
    if (problem !== null) return { problem };
    if (ignored > 0 || evidence.length === 0 || evidence.length > MAX_REPORTS) {
      return { problem: `expected 1 to ${MAX_REPORTS} caller reports, and nothing else` };
    }
    return { reports: evidence };
  } catch (error) {
    if (error instanceof InputError) return { problem: error.message };
    throw error;
  }
}

function answerPreflight(response: ServerResponse): void {
  response.writeHead(204, {
    "access-control-allow-methods": "POST",
    "access-control-allow-headers": "content-type",
    "access-control-max-age": "7200",
  });
  response.end();
}

function answer(
  response: ServerResponse,
  status: number,
  body: object,
  headers: OutgoingHttpHeaders,
): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify(body));
}

/** Null as soon as it is too large. It shares no budget with the agents, so it cannot starve them. */
function readBody(request: IncomingMessage): Promise<Buffer | null> {
  return new Promise((resolve, reject) => {
    const parts: Buffer[] = [];
    let bytes = 0;
    const timer = setTimeout(() => reject(new Error("too slow")), MAX_UPLOAD_MS);
    request.on("close", () => clearTimeout(timer));
    request.on("data", (part: Buffer) => {
      bytes += part.length;
      if (bytes > MAX_BODY_BYTES) resolve(null);
      else parts.push(part);
    });
    request.on("end", () => resolve(Buffer.concat(parts)));
    request.on("error", reject);
  });
}
