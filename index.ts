// The package's entry. Every name here is a promise to keep, so there are few.
export { evidenceFromOtlp } from "./collector/otlp/request.js";
export { signTicket, type TicketOptions } from "./collector/sources/playback/ticket.js";
export { type JudgeOptions, judge } from "./processor/judge.js";
export type { Evidence } from "./processor/model/evidence.js";
export type { WordedVerdicts as Verdicts } from "./processor/model/words.js";
export type { FindingEvent } from "./server/context.js";
export { DeadairSpanProcessor, type SpanProcessorOptions } from "./server/span-processor.js";
