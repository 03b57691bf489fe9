export { type GrpcOptions, type GrpcReceiver, startOtlpGrpc } from "./transport/grpc.js";
export { createIngestHandler } from "./transport/http.js";
export type { IngestOptions } from "./transport/ingest.js";
