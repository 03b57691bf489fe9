export { type Chunk, type MeterOptions, PlaybackMeter } from "./meter.js";
export { encodeReport, type SendOptions, sendReport } from "./otlp.js";
export type { Segment, TurnReport } from "./report.js";
export { type KeptTicket, keepTicket } from "./ticket.js";
