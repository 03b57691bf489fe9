import { InputError, TooLargeError } from "../input-error.js";
import { retryInfo, rpcStatus } from "../otlp/responses.js";

/** Why a request is turned away, and the status that says so on each transport. */
const STATUSES = {
  malformed: { http: 400, grpc: 3 },
  unauthenticated: { http: 401, grpc: 16 },
  forbidden: { http: 403, grpc: 7 },
  unknown_method: { http: 405, grpc: 12 },
  too_large: { http: 413, grpc: 8 },
  unsupported: { http: 415, grpc: 12 },
  internal: { http: 500, grpc: 13 },
  unavailable: { http: 503, grpc: 14 },
} as const;

/** The Python SDK makes six attempts in ten seconds at most. This spreads five of them over eight. */
export const RETRY_AFTER_S = 2;

export const RETRY_INFO: Buffer = retryInfo(RETRY_AFTER_S);

export class Refusal extends Error {
  readonly reason: keyof typeof STATUSES;
  readonly httpStatus: number;
  readonly grpcStatus: number;
  readonly retryable: boolean;

  constructor(reason: keyof typeof STATUSES, message: string) {
    super(message);
    this.reason = reason;
    this.httpStatus = STATUSES[reason].http;
    this.grpcStatus = STATUSES[reason].grpc;
    this.retryable = reason === "unavailable";
  }

  /** As a `google.rpc.Status`. */
  toProtobuf(): Buffer {
    return rpcStatus(this.grpcStatus, this.message, this.retryable ? RETRY_INFO : null);
  }
}

export function toRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof TooLargeError) return new Refusal("too_large", error.message);
  if (error instanceof InputError) return new Refusal("malformed", error.message);
  return new Refusal("internal", "deadair failed to read this request; its log has the cause");
}
