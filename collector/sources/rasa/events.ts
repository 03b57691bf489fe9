import type { Evidence, Origin, Signal, ToolOutcome } from "../../../processor/model/evidence.js";
import type { Batch } from "../../batch.js";
import { heartbeat } from "../../heartbeat.js";
import { InputError } from "../../input-error.js";
import { isObject, type JsonObject, parseJson } from "../../json.js";
import { toId, toName } from "../../names.js";
import { yesOfRun } from "../gen-ai.js";
import { conversationOrigin } from "../origins.js";
import { isLogLine } from "./logs.js";
import {
  ACTION_SUCCESS_KEY,
  CONFIRMED_CANCEL,
  FAILED_STATUSES,
  PENDING_CONFIRMATION_KEY,
  RESOLVE_TOOL,
  RESUMED_TOOL_SOURCE,
  TOOL_STATUS,
  TRACKER_EVENT,
} from "./names.js";
import { timestampToMs } from "./timestamp.js";

// Tracker events come in two shapes. A flat one names its type in `event`, beside its fields.
// Mantle's broker envelope keeps the fields under a key that is the type, with values as JSON text.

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

/**
 * Reads one event, or each event of a saved tracker. A broken one is counted and skipped. CALM's
 * events of a tool's running are read only for `confirmTools`.
 */
export function readEvents(
  json: unknown,
  batch: Batch,
  confirmTools: readonly string[] = [],
): void {
  const trackerId = isTracker(json) ? conversationIdOf(json) : null;
  for (const event of isTracker(json) ? json.events : [json]) {
    try {
      batch.count(readEvent(event, trackerId, confirmTools, batch.evidence));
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

function readEvent(
  json: unknown,
  trackerId: string | null,
  confirmTools: readonly string[],
  evidence: Evidence[],
): boolean {
  if (!isEvent(json)) throw new InputError("not a tracker event");
  const flat = typeof json.event === "string";
  const type = Object.values(TRACKER_EVENT).find((name) =>
    flat ? json.event === name : isObject(json[name]),
  );
  if (type === undefined) return false;
  const fields = flat ? json : (json[type] as JsonObject);
  const isRun = type === TRACKER_EVENT.action || type === TRACKER_EVENT.mcpToolExecuted;
  if (isRun && !confirmTools.includes(toolThatRan(fields))) return false;
  const conversationId = trackerId ?? conversationIdOf(json);
  if (conversationId === null) {
    throw new InputError(`a ${type} event has no sender_id or conversation_id`);
  }
  const atMs = timestampToMs(json.timestamp);
  if (atMs === null) throw new InputError(`a ${type} event has no valid timestamp`);
  const origin = conversationOrigin(conversationId);
  let signal: Signal | null;
  if (type === TRACKER_EVENT.user) signal = heartbeat("events", origin, atMs);
  else if (type === TRACKER_EVENT.memorySet) signal = fromMemory(fields, origin, atMs);
  else if (isRun) signal = fromRun(fields, json.metadata, origin, atMs);
  else signal = fromTool(fields, json.metadata, origin, atMs);
  if (signal) evidence.push(signal);
  return signal !== null;
}

function fromMemory(fields: JsonObject, origin: Origin, atMs: number): Signal | null {
  if (fields.key !== PENDING_CONFIRMATION_KEY) return null;
  const pending = decode(fields.value ?? fields.value_json ?? null);
  if (pending === null || pending === "null") return null;
  return question(TRACKER_EVENT.memorySet, isObject(pending) ? pending : {}, origin, atMs);
}

function toolThatRan({ name, tool_name }: JsonObject): string {
  return toName(name ?? tool_name) ?? "";
}

function fromRun(
  fields: JsonObject,
  encodedMetadata: unknown,
  origin: Origin,
  atMs: number,
): Signal {
  const metadata = decode(encodedMetadata);
  const succeeded = isObject(metadata) ? metadata[ACTION_SUCCESS_KEY] : null;
  const isError = typeof succeeded === "boolean" ? !succeeded : fields.is_error;
  const tool = toolThatRan(fields);
  return yesOfRun(`run:${tool}`, origin, atMs, tool, outcomeOfConfirmed(isError, null));
}

function fromTool(
  fields: JsonObject,
  encodedMetadata: unknown,
  origin: Origin,
  atMs: number,
): Signal | null {
  const result = decode(fields.result ?? fields.result_json);
  const status = isObject(result) ? result.status : null;
  if (fields.tool_name === RESOLVE_TOOL) {
    // A project's tool can give the same result, so only the question says which tool it was.
    return isConfirmedCancel(result) ? reply(null, status, fields, origin, atMs) : null;
  }
  const metadata = decode(encodedMetadata || {});
  if (!isObject(metadata)) throw new InputError("a tool_executed event has unreadable metadata");
  if (metadata.source !== RESUMED_TOOL_SOURCE) {
    if (status !== TOOL_STATUS.awaitingConfirmation) return null;
    return question(TRACKER_EVENT.toolExecuted, fields, origin, atMs);
  }
  return reply(toName(fields.tool_name), status, fields, origin, atMs);
}

function isConfirmedCancel(result: unknown): boolean {
  if (!isObject(result) || Object.keys(result).length !== 1) return false;
  const { status, error } = result;
  const foundNoSkill = typeof error === "string" && error.startsWith(CONFIRMED_CANCEL.errorStart);
  return status === CONFIRMED_CANCEL.status || foundNoSkill;
}

function reply(
  tool: string | null,
  status: unknown,
  fields: JsonObject,
  origin: Origin,
  atMs: number,
): Signal {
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
