import { createHash } from "node:crypto";
import { z } from "zod";
import type { Evidence } from "../../../processor/model/evidence.js";
import type { CallerReport, Segment } from "../../../processor/model/playback-report.js";
import { InputError } from "../../input-error.js";
import { toId } from "../../names.js";
import type { Span, SpanHandler } from "../../otlp/span.js";
import { conversationOrigin, type Origins } from "../origins.js";
import { ATTRIBUTE } from "../rasa/names.js";
import { readTestCall, TEST_CALL_SPAN } from "./test-call.js";

export const CALLER_SCOPE = "deadair.caller";
const CALLER_SPAN = "caller turn";

const PREFIX = "deadair.caller.";
const DAY_MS = 86_400_000;
const MAX_ITEMS = 1000;
/** In an array, which cannot hold a null. */
const NEVER = -1;
const ROUNDING_MS = 1;

const ms = z.number().min(0).max(DAY_MS);
const msOrNever = z.union([z.literal(NEVER).transform(() => null), ms]);
const count = z.int().min(0).max(100_000);
const list = <Item extends z.ZodType>(item: Item) => z.array(item).max(MAX_ITEMS).default([]);

// The session and the build stamp allow no spaces, so that a report cannot carry what someone said.
const ATTRIBUTES = z.object({
  session: z.string().regex(/^[\w.:-]{1,64}$/),
  sequence: count.min(1),
  complete: z.boolean(),
  // A stamp is not worth losing the report for.
  build: z
    .string()
    .regex(/^[\w.:+@/-]{1,64}$/)
    .nullable()
    .catch(null),
  sample_rate: z.int().min(8000).max(192_000),
  input_started_ms: ms,
  input_ended_ms: ms,
  next_input_started_ms: ms.nullable().default(null),
  ended_ms: ms,
  first_marker_ms: ms.nullable().default(null),
  first_audio_ms: ms.nullable().default(null),
  first_audible_ms: ms.nullable().default(null),
  underruns: count,
  overlaps: count,
  interruptions: count,
  "segments.received_ms": list(ms),
  "segments.played_ms": list(ms),
  "segments.audible": list(z.boolean()),
  "segments.sounded_ms": list(msOrNever),
  "segments.finished_ms": list(msOrNever),
  "segments.cut": list(z.boolean()),
  "stretches.started_ms": list(ms),
  "stretches.ended_ms": list(ms),
});
type Attributes = z.infer<typeof ATTRIBUTES>;
const NAMES = Object.keys(ATTRIBUTES.shape) as (keyof Attributes)[];

interface Sender {
  readonly conversationId: string;
  /** It came by a route that is not open to browsers. */
  readonly trusted: boolean;
  readonly synthetic: boolean;
}

/** Reads the spans of the playback meter, of a gateway that does its job, and of the test caller. */
export function callerSpans(origins: Origins, evidence: Evidence[], trusted: boolean): SpanHandler {
  return {
    vocabulary: null,
    read(span: Span): boolean {
      if (span.name === TEST_CALL_SPAN) {
        if (!trusted) throw new InputError("a test call's result needs the ingest route");
        evidence.push(readTestCall(span));
        return true;
      }
      if (span.name !== CALLER_SPAN) return false;
      const conversationId = toId(span.attributes.get(ATTRIBUTE.conversationId));
      if (conversationId === null) {
        throw new InputError(`a caller report has no ${ATTRIBUTE.conversationId}`);
      }
      const synthetic = trusted && origins.of(span).synthetic;
      evidence.push(readReport(span, { conversationId, trusted, synthetic }));
      return true;
    },
  };
}

/** It gets an id of its own, or a ticketed copy that came later would be dropped as its duplicate. */
export function asUnticketed(report: CallerReport): CallerReport {
  return { ...report, id: `${report.id}.unticketed`, unticketed: true };
}

function readReport(span: Span, sender: Sender): CallerReport {
  const parsed = ATTRIBUTES.safeParse(
    Object.fromEntries(
      NAMES.map((name) => [name, span.attributes.get(PREFIX + name) ?? undefined]),
    ),
  );
  if (!parsed.success) {
    const name = String(parsed.error.issues[0]?.path[0]);
    throw new InputError(`${PREFIX}${name} is missing, of the wrong type or out of range`);
  }
  const ragged = ["segments.", "stretches."].find((group) => isRagged(parsed.data, group));
  if (ragged) throw new InputError(`the ${PREFIX}${ragged}* arrays differ in length`);
  const report = toReport(parsed.data, sender);
  const contradiction = findContradiction(report);
  if (contradiction) throw new InputError(`a caller report ${contradiction}`);
  return report;
}

function isRagged(attributes: Attributes, group: string): boolean {
  const names = NAMES.filter((name) => name.startsWith(group));
  return new Set(names.map((name) => (attributes[name] as unknown[]).length)).size > 1;
}

function toReport(attributes: Attributes, sender: Sender): CallerReport {
  const { conversationId, trusted, synthetic } = sender;
  const rate = attributes.sample_rate;
  return {
    kind: "caller-report",
    // A sender chooses its span ids, so only the content can tell a duplicate from a rival.
    id: createHash("sha256")
      .update(JSON.stringify([sender, attributes]))
      .digest("hex")
      .slice(0, 16),
    // The report is not in the call's trace, and its service is not the agent.
    origin: { ...conversationOrigin(conversationId), synthetic },
    atMs: null,
    trusted,
    session: attributes.session,
    sequence: attributes.sequence,
    complete: attributes.complete,
    clientBuild: attributes.build,
    // At 8 kHz the agent counts μ-law, one byte a sample, whatever goes on the wire.
    bytesPerSecond: rate === 8000 ? rate : rate * 2,
    inputStartedMs: attributes.input_started_ms,
    inputEndedMs: attributes.input_ended_ms,
    nextInputStartedMs: attributes.next_input_started_ms,
    endedMs: attributes.ended_ms,
    firstMarkerMs: attributes.first_marker_ms,
    firstAudioMs: attributes.first_audio_ms,
    firstAudibleMs: attributes.first_audible_ms,
    underruns: attributes.underruns,
    overlaps: attributes.overlaps,
    interruptions: attributes.interruptions,
    segments: attributes["segments.received_ms"].map((receivedMs, at) => ({
      receivedMs,
      playedMs: attributes["segments.played_ms"][at] as number,
      audible: attributes["segments.audible"][at] as boolean,
      soundedMs: attributes["segments.sounded_ms"][at] as number | null,
      finishedMs: attributes["segments.finished_ms"][at] as number | null,
      cut: attributes["segments.cut"][at] as boolean,
    })),
    stretches: attributes["stretches.started_ms"].map((startedMs, at) => ({
      startedMs,
      endedMs: attributes["stretches.ended_ms"][at] as number,
    })),
  };
}

function findContradiction(report: CallerReport): string | undefined {
  const { inputStartedMs, inputEndedMs, nextInputStartedMs, endedMs, segments } = report;
  const nextMs = nextInputStartedMs ?? endedMs;
  if (inputStartedMs > inputEndedMs || inputEndedMs > nextMs || nextMs > endedMs) {
    return "has its input times out of order";
  }
  if (report.stretches.some((stretch) => stretch.endedMs < stretch.startedMs)) {
    return "has a stretch that ends before it starts";
  }
  if (segments.length > 0 !== (report.firstAudioMs !== null)) {
    return "must have first_audio_ms exactly when it has segments";
  }
  if (segments.some(({ audible }) => audible) !== (report.firstAudibleMs !== null)) {
    return "must have first_audible_ms exactly when a segment is audible";
  }
  return segments.every(isPossible) ? undefined : "has a segment that cannot have played as told";
}

function isPossible({ receivedMs, playedMs, audible, soundedMs, finishedMs }: Segment): boolean {
  if (playedMs > receivedMs + ROUNDING_MS) return false;
  if (finishedMs === null) return playedMs === 0 && soundedMs === null;
  return soundedMs === null || (audible && playedMs > 0 && soundedMs <= finishedMs);
}
