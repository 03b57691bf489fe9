import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { CallerReport } from "../../processor/model/playback-report.js";
import { InputError } from "../input-error.js";
import { readTraces } from "../otlp/traces.js";
import type { Sink } from "../sink.js";
import { asUnticketed, CALLER_SCOPE } from "../sources/playback/spans.js";
import {
  checkKey,
  readTicket,
  TICKET_FAULTS,
  type Ticket,
  type TicketFault,
} from "../sources/playback/ticket.js";
import { Allowance, type AllowanceLimits } from "./allowance.js";
import { createRateLimit, type Rate } from "./rate-limit.js";

export const BROWSER_PATH = "/v1/caller";
const KIB = 1024;
const MIB = 1024 * KIB;
const MAX_BODY_BYTES = 64 * KIB;
/** However small a report is, it costs about this much to hold. */
const MIN_REPORT_BYTES = 2 * KIB;
const MAX_REPORTS = 16;
const MAX_UPLOAD_MS = 5000;
const RETRY_SOON = { "retry-after": "1" };

interface LaneLimits extends AllowanceLimits {
  /** A ticket's holder is known by its conversation, and anyone else by their address. */
  readonly senderRate: Rate;
  readonly totalRate: Rate;
}

/** Each kind of sender has limits of its own, so that none can use up another's. */
const LANES = {
  ticketed: {
    senderRate: { perSecond: 2, burst: 100 },
    totalRate: { perSecond: 200, burst: 400 },
    conversationBytes: 2 * MIB,
    totalBytes: 256 * MIB,
  },
  unticketed: {
    senderRate: { perSecond: 20, burst: 100 },
    totalRate: { perSecond: 50, burst: 200 },
    conversationBytes: 256 * KIB,
    totalBytes: 8 * MIB,
  },
  // A call sends one report a turn. This leaves room for many callers behind one proxy.
  keyless: {
    senderRate: { perSecond: 20, burst: 100 },
    totalRate: { perSecond: 200, burst: 400 },
    conversationBytes: 2 * MIB,
    totalBytes: 64 * MIB,
  },
} satisfies Record<string, LaneLimits>;

export interface BrowserRouteOptions {
  readonly sink: Sink;
  /** The pages that may send reports, as browsers spell origins. With none, the route is off. */
  readonly origins: readonly string[];
  /** What tickets are signed with. Without it, every report is believed. */
  readonly key?: string;
  readonly now: () => number;
}

interface Lane {
  readonly allowance: Allowance;
  admits(sender: string): boolean;
}

type Handler = (request: IncomingMessage, response: ServerResponse, next: () => void) => void;

/** The one route that takes no token, since a web page cannot keep one secret. */
export function createBrowserHandler({ sink, origins, key, now }: BrowserRouteOptions): Handler {
  if (key !== undefined) checkKey(key);
  const allowed = new Set(origins);
  const holders = createLane(LANES.ticketed, now);
  const strangers = createLane(key ? LANES.unticketed : LANES.keyless, now);

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const refuse = (status: number, message: string, headers: OutgoingHttpHeaders = {}): void => {
      sink.count("caller", status === 400 ? "malformed" : "refused", 1);
      answer(response, status, { message }, headers);
    };
    const { origin = "", authorization } = request.headers;
    if (allowed.size === 0) return refuse(404, "browser reports are off: set --caller-origin");
    response.setHeader("vary", "origin");
    if (!allowed.has(origin)) return refuse(403, "this origin is not a --caller-origin");
    response.setHeader("access-control-allow-origin", origin);
    if (request.method === "OPTIONS") return answerPreflight(response);
    if (request.method !== "POST") return refuse(405, "expected POST", { allow: "POST, OPTIONS" });
    const ticket = key ? readTicket(authorization?.replace(/^Bearer +/i, ""), key, now()) : null;
    const isAdmitted =
      ticket && "conversationId" in ticket
        ? holders.admits(ticket.conversationId)
        : strangers.admits(request.socket.remoteAddress ?? "");
    if (!isAdmitted) return refuse(429, "too many reports", RETRY_SOON);
    if ((request.headers["content-encoding"] ?? "identity") !== "identity") {
      return refuse(415, "expected a body that is not compressed");
    }
    const body = await readBody(request);
    if (body === null) {
      return refuse(413, `expected at most ${MAX_BODY_BYTES} bytes`, { connection: "close" });
    }
    const read = readReports(body);
    if ("problem" in read) return refuse(400, read.problem);

    const { reports } = read;
    const conversationIds = new Set(reports.map((report) => report.origin.conversationId));
    const fault = ticket && faultOf(ticket, conversationIds);
    const { allowance } = ticket && !fault ? holders : strangers;
    const bytes = Math.max(body.length, reports.length * MIN_REPORT_BYTES);
    const full = allowance.take(conversationIds, bytes);
    if (full) {
      const cause = fault ? `${TICKET_FAULTS[fault]}, and ` : "";
      return refuse(429, `${cause}the ${full}'s allowance for such reports is used up`);
    }
    try {
      await sink.accept(fault ? reports.map(asUnticketed) : reports);
    } catch {
      allowance.giveBack(conversationIds, bytes);
      return refuse(503, "the report could not be kept: send it again", RETRY_SOON);
    }
    sink.count("caller", "accepted", reports.length);
    if (!fault) return answer(response, 200, {}, {});
    // A page from before tickets has done nothing wrong. A bad ticket must not go unnoticed.
    const message = `${TICKET_FAULTS[fault]}, so the report can only ask for review`;
    answer(response, fault === "missing" ? 200 : 403, { ticket: fault, message }, {});
  }

  return (request, response, next) => {
    if (request.url?.split("?")[0] !== BROWSER_PATH) return next();
    // Only a sender that stalled or went away in mid-request gets here.
    handle(request, response).catch(() => response.destroy());
  };
}

function createLane(limits: LaneLimits, now: () => number): Lane {
  const senderMay = createRateLimit(limits.senderRate, now);
  const anyoneMay = createRateLimit(limits.totalRate, now);
  return {
    allowance: new Allowance(limits, now),
    admits: (sender) => senderMay(sender) && anyoneMay(""),
  };
}

function faultOf(ticket: Ticket, conversationIds: ReadonlySet<string>): TicketFault | null {
  if ("fault" in ticket) return ticket.fault;
  const isItsOwn = conversationIds.size === 1 && conversationIds.has(ticket.conversationId);
  return isItsOwn ? null : "other_conversation";
}

/** A body is all caller reports, or it is refused whole. */
function readReports(body: Buffer): { reports: CallerReport[] } | { problem: string } {
  try {
    const { evidence, ignored, problem } = readTraces(body, "json", { only: CALLER_SCOPE });
    if (problem !== null) return { problem };
    if (ignored > 0 || evidence.length === 0 || evidence.length > MAX_REPORTS) {
      return { problem: `expected 1 to ${MAX_REPORTS} caller reports, and nothing else` };
    }
    return { reports: evidence.filter((piece) => piece.kind === "caller-report") };
  } catch (error) {
    if (error instanceof InputError) return { problem: error.message };
    throw error;
  }
}

function answerPreflight(response: ServerResponse): void {
  response.writeHead(204, {
    "access-control-allow-methods": "POST",
    "access-control-allow-headers": "content-type, authorization",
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
