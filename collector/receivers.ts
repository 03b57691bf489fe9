export { type GrpcOptions, type GrpcReceiver, startOtlpGrpc } from "./receivers/grpc.js";
export { createIngestHandler } from "./receivers/http.js";
export type { IngestOptions } from "./receivers/ingest.js";
