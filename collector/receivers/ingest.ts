import type { IncomingHttpHeaders } from "node:http";
import type { Logger } from "pino";
import type { Batch } from "../batch.js";
import { partialSuccess } from "../otlp/responses.js";
import type { InputKind, Sink } from "../sink.js";
import type { TraceJoin } from "../sources/trace-join.js";
import { hasBearerToken } from "../token.js";
import { Refusal, toRefusal } from "./refusal.js";
import { Upload } from "./upload.js";

// What happens to a request on either transport.

export interface IngestOptions {
  readonly sink: Sink;
  /** Wording that marks captured speech as a confirmation question. */
  readonly questions?: readonly string[];
  /** The time zone of log lines that name none. */
  readonly logZone?: string;
  /** Tools whose running, in tracker events, is a yes. */
  readonly confirmTools?: readonly string[];
  readonly traceJoin?: TraceJoin;
  /** Where set, a sender must give it as `Authorization: Bearer`. */
  readonly token?: string | null;
  readonly log?: Pick<Logger, "error" | "warn">;
}

const EMPTY = Buffer.alloc(0);

/** Resolves with a batch only once its evidence is durable, and never rejects. */
export async function ingest(
  { sink, token, log }: IngestOptions,
  kind: InputKind,
  headers: IncomingHttpHeaders,
  read: (upload: Upload) => Promise<Batch>,
): Promise<Batch | Refusal> {
  const upload = new Upload();
  try {
    // Browsers add this header to every POST, and exporters never do. Without the check, any page
    // open on this machine could write to a server on loopback.
    if (headers.origin !== undefined) throw new Refusal("forbidden", "web pages cannot post here");
    if (token && !hasBearerToken(headers.authorization, token)) {
      throw new Refusal("unauthenticated", "send the ingest token as Authorization: Bearer TOKEN");
    }
    const batch = await read(upload);
    await deliver(batch, kind, sink).catch(() => {
      throw new Refusal("unavailable", "deadair cannot store this now: send it again");
    });
    return batch;
  } catch (error) {
    const refusal = toRefusal(error);
    if (refusal.reason === "internal") log?.error({ err: error }, "a request could not be read");
    sink.count(kind, "refused", 1);
    return refusal;
  } finally {
    upload.release();
  }
}

/** Counts only after the evidence is kept, because a batch that was not kept comes again. */
export async function deliver(batch: Batch, kind: InputKind, sink: Sink): Promise<void> {
  let reports = 0;
  for (const piece of batch.evidence) if (piece.kind === "caller-report") reports += 1;
  if (batch.evidence.length > 0) await sink.accept(batch.evidence);
  if (reports > 0) sink.count("caller", "accepted", reports);
  if (batch.accepted > reports) sink.count(kind, "accepted", batch.accepted - reports);
  if (batch.ignored > 0) sink.count(kind, "ignored", batch.ignored);
  if (batch.malformed > 0) sink.count(kind, "malformed", batch.malformed);
}

/** OTLP's answer to a request that was taken, in whole or in part. */
export function protobufResponse({ malformed, problem }: Batch): Buffer {
  return malformed === 0 ? EMPTY : partialSuccess(malformed, problem ?? "");
}
