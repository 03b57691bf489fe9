import type { Work } from "../../processor/model/evidence.js";
import { Batch } from "../batch.js";
import { parseJson } from "../json.js";
import { HOOK_SCOPE } from "../sources/hook/names.js";
import { hookSpans } from "../sources/hook/spans.js";
import { LIVEKIT_SCOPE } from "../sources/livekit/names.js";
import { liveKitSpans } from "../sources/livekit/spans.js";
import { Origins } from "../sources/origins.js";
import { otherSpans } from "../sources/other-scopes.js";
import { SERVICE_SCOPE, TURN_SCOPE } from "../sources/pipecat/names.js";
import { pipecatSpans } from "../sources/pipecat/spans.js";
import { CALLER_SCOPE, callerSpans } from "../sources/playback/spans.js";
import { ORIGIN_KEYS, VOICE_SCOPE } from "../sources/rasa/names.js";
import { VoiceSpans } from "../sources/rasa/voice-spans.js";
import { type Loose, TraceJoin } from "../sources/trace-join.js";
import { questionMatcher } from "../wording.js";
import { decodeJsonTraces } from "./json.js";
import { decodeProtobufTraces } from "./protobuf.js";
import type { Encoding, HandlerFor } from "./span.js";

export interface TraceOptions {
  /** Wording that marks captured speech as a confirmation question. */
  readonly questions?: readonly string[];
  /** Reads this scope alone, and takes the sender to be untrusted, as a browser is. */
  readonly only?: string;
  /** Joins spans that name no conversation across requests. Without it, they join within one. */
  readonly traceJoin?: TraceJoin;
}

/**
 * Reads one OTLP trace request. A bad span is counted and the rest are kept; a body that is not
 * such a request throws an `InputError`.
 */
export function readTraces(body: Buffer, encoding: Encoding, options: TraceOptions = {}): Batch {
  if (encoding === "json") return readParsedTraces(parseJson(body.toString()), options);
  return read(body, decodeProtobufTraces, options);
}

export function readParsedTraces(request: unknown, options: TraceOptions = {}): Batch {
  return read(request, decodeJsonTraces, options);
}

function read<Request>(
  request: Request,
  decode: (request: Request, handlerFor: HandlerFor, batch: Batch) => void,
  options: TraceOptions,
): Batch {
  const batch = new Batch();
  const loose: Loose[] = [];
  const hookWork: Work[] = [];
  decode(request, handlerFor(batch, loose, hookWork, options), batch);
  (options.traceJoin ?? TraceJoin.live()).complete(batch, loose, hookWork);
  return batch;
}

function handlerFor(
  batch: Batch,
  loose: Loose[],
  hookWork: Work[],
  { questions = [], only }: TraceOptions,
): HandlerFor {
  const { evidence } = batch;
  const isQuestion = questions.length > 0 ? questionMatcher(questions) : null;
  return (scope, resource) => {
    if (only !== undefined && scope !== only) return null;
    switch (scope) {
      case VOICE_SCOPE:
        return new VoiceSpans(new Origins(resource, ORIGIN_KEYS), evidence, isQuestion);
      case HOOK_SCOPE:
        return hookSpans(resource, evidence, loose, hookWork);
      case CALLER_SCOPE:
        return callerSpans(new Origins(resource, ORIGIN_KEYS), evidence, only === undefined);
      case LIVEKIT_SCOPE:
        return liveKitSpans(resource, evidence);
      case SERVICE_SCOPE:
      case TURN_SCOPE:
        return pipecatSpans(resource, evidence);
      default:
        return otherSpans(resource, evidence, loose);
    }
  };
}
