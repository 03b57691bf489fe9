import type { Evidence, Origin, Signal, ToolOutcome } from "../../../processor/model/evidence.js";
import type { Batch } from "../../batch.js";
import { heartbeat } from "../../heartbeat.js";
import { InputError } from "../../input-error.js";
import { isObject, type JsonObject, parseJson } from "../../json.js";
import { toId, toName } from "../../names.js";
import { conversationOrigin } from "../origins.js";
import { isLogLine } from "./logs.js";
import {
  PENDING_CONFIRMATION_KEY,
  RESOLVE_TOOL,
  RESUMED_TOOL_SOURCE,
  TOOL_STATUS,
  TRACKER_EVENT,
} from "./names.js";
import { timestampToMs } from "./timestamp.js";

// Tracker events come in two shapes. A flat one names its type in `event`, beside its fields.
// Mantle's broker envelope keeps the fields under a key that is the type, with values as JSON text.

/** A tool's own word for a failure that it returned rather than raised. */
const FAILED_STATUSES: readonly unknown[] = ["failed", "error"];

export interface Tracker extends JsonObject {
  readonly events: readonly unknown[];
}

export function isTracker(json: unknown): json is Tracker {
  return isObject(json) && Array.isArray(json.events) && conversationIdOf(json) !== null;
}

export function isEvent(json: unknown): json is JsonObject {
  if (!isObject(json)) return false;
  if (typeof json.event === "string") return !isLogLine(json);
  const marks = ["event_id", "sequence", ...Object.values(TRACKER_EVENT)];
  return "conversation_id" in json && marks.some((key) => key in json);
}

export function conversationIdOf(json: JsonObject): string | null {
  return toId(json.sender_id ?? json.conversation_id);
}

/** Reads one event, or each event of a saved tracker. A broken one is counted and skipped. */
export function readEvents(json: unknown, batch: Batch): void {
  const trackerId = isTracker(json) ? conversationIdOf(json) : null;
  for (const event of isTracker(json) ? json.events : [json]) {
    try {
      batch.count(readEvent(event, trackerId, batch.evidence));
    } catch (error) {
      batch.reject(error);
    }
  }
}

/** How a confirmed tool ended. Only a tool that said it failed has failed. */
export function outcomeOfConfirmed(isError: unknown, status: unknown): ToolOutcome {
  if (isError === true || FAILED_STATUSES.includes(status)) return "failed";
  return isError === false ? "succeeded" : "unknown";
}

function readEvent(json: unknown, trackerId: string | null, evidence: Evidence[]): boolean {
  if (!isEvent(json)) throw new InputError("not a tracker event");
  const flat = typeof json.event === "string";
  const type = Object.values(TRACKER_EVENT).find((name) =>
    flat ? json.event === name : isObject(json[name]),
  );
  if (type === undefined) return false;
  const conversationId = trackerId ?? conversationIdOf(json);
  if (conversationId === null) {
    throw new InputError(`a ${type} event has no sender_id or conversation_id`);
  }
  const atMs = timestampToMs(json.timestamp);
  if (atMs === null) throw new InputError(`a ${type} event has no valid timestamp`);
  const origin = conversationOrigin(conversationId);
  const fields = flat ? json : (json[type] as JsonObject);
  const signal =
    type === TRACKER_EVENT.user
      ? heartbeat("events", origin, atMs)
      : type === TRACKER_EVENT.memorySet
        ? fromMemory(fields, origin, atMs)
        : fromTool(fields, json.metadata, origin, atMs);
  if (signal) evidence.push(signal);
  return signal !== null;
}

function fromMemory(fields: JsonObject, origin: Origin, atMs: number): Signal | null {
  if (fields.key !== PENDING_CONFIRMATION_KEY) return null;
  const pending = decode(fields.value ?? fields.value_json ?? null);
  if (pending === null || pending === "null") return null;
  return question(TRACKER_EVENT.memorySet, isObject(pending) ? pending : {}, origin, atMs);
}

function fromTool(
  fields: JsonObject,
  encodedMetadata: unknown,
  origin: Origin,
  atMs: number,
): Signal | null {
  if (fields.tool_name === RESOLVE_TOOL) return null;
  const metadata = decode(encodedMetadata || {});
  if (!isObject(metadata)) throw new InputError("a tool_executed event has unreadable metadata");
  const result = decode(fields.result ?? fields.result_json);
  const status = isObject(result) ? result.status : null;
  if (metadata.source !== RESUMED_TOOL_SOURCE) {
    if (status !== TOOL_STATUS.awaitingConfirmation) return null;
    return question(TRACKER_EVENT.toolExecuted, fields, origin, atMs);
  }
  const tool = toName(fields.tool_name);
  const confirmed = status !== TOOL_STATUS.declined;
  return {
    kind: "reply",
    id: `${TRACKER_EVENT.toolExecuted}:${tool ?? ""}`,
    origin,
    atMs,
    source: "events",
    confirmed,
    tool,
    toolOutcome: confirmed ? outcomeOfConfirmed(fields.is_error, status) : "not_run",
  };
}

/** The id leaves out `event_id`, so that an event is the same evidence in either shape. */
function question(type: string, fields: JsonObject, origin: Origin, atMs: number): Signal {
  const tool = toName(fields.tool_name);
  const id = `${type}:${tool ?? ""}`;
  return { kind: "question", id, origin, atMs, source: "events", parentId: null, tool };
}

/** Undoes up to two layers of JSON text. A tool's result may be plain text, which stays as it is. */
function decode(value: unknown, layers = 2): unknown {
  if (layers === 0 || typeof value !== "string" || !/^\s*["{]/.test(value)) return value;
  try {
    return decode(parseJson(value), layers - 1);
  } catch {
    return value;
  }
}
