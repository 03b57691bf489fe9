import { isObject, type JsonObject } from "../../collector/json.js";
import {
  RESUMED_TOOL_SOURCE,
  TOOL_STATUS,
  TRACKER_EVENT,
} from "../../collector/sources/rasa/names.js";
import { parseOrNull } from "../protocol.js";

const READ_TIMEOUT_MS = 3000;
const SESSION_END = "/session_end";
/** The engine's own bookkeeping, which owes the caller no words. */
export const ENGINE_TOOLS = ["activate", "complete_skill", "resolve_tool_confirmation"];

/** As the recorded-run format has it, but for `after_user_turn`. */
export interface ToolCall {
  readonly tool: string;
  readonly arguments: unknown;
  readonly is_error: boolean;
  readonly source: string;
  readonly result_status: string | null;
}

export type TrackerEvent =
  | { readonly kind: "transcript"; readonly text: string }
  | { readonly kind: "message"; readonly text: string; readonly filler: boolean }
  | { readonly kind: "tool"; readonly call: ToolCall }
  | { readonly kind: "turn-ended" };

export interface TrackerAddress {
  /** The Rasa server, such as `http://localhost:5005`. */
  readonly url: string;
  readonly token: string | undefined;
}

export async function fetchTracker(
  address: TrackerAddress,
  conversationId: string,
): Promise<TrackerEvent[]> {
  const url = new URL(address.url);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/conversations/${conversationId}/tracker`;
  // Without this, reading the tracker can start a session.
  url.searchParams.set("start_session", "false");
  if (address.token) url.searchParams.set("token", address.token);
  const response = await fetch(url, { signal: AbortSignal.timeout(READ_TIMEOUT_MS) });
  const body = parseOrNull(await response.text());
  if (!response.ok) throw new Error(`status ${response.status}`);
  if (!isObject(body) || !Array.isArray(body.events)) throw new Error("its answer has no events");
  return readTrackerEvents(body.events);
}

export function readTrackerEvents(events: readonly unknown[]): TrackerEvent[] {
  const objects = events.filter(isObject);
  // What the agent says after the hang-up reaches nobody.
  const end = objects.findIndex(
    ({ event, text }) => event === TRACKER_EVENT.user && text === SESSION_END,
  );
  return (end < 0 ? objects : objects.slice(0, end)).flatMap((event) => readEvent(event) ?? []);
}

function readEvent(event: JsonObject): TrackerEvent | null {
  const metadata = isObject(event.metadata) ? event.metadata : {};
  const text = typeof event.text === "string" ? event.text : "";
  switch (event.event) {
    case TRACKER_EVENT.user:
      // The channel's own inputs, such as /session_start, are not the caller's.
      return text === "" || text.startsWith("/") ? null : { kind: "transcript", text };
    case "bot":
      if (text.trim() === "" || metadata.voice_response_unheard === true) return null;
      return { kind: "message", text, filler: metadata.mantle_response_source === "filler" };
    case "bot_turn_ended":
      return { kind: "turn-ended" };
    case TRACKER_EVENT.toolExecuted:
      return readTool(event, metadata);
    default:
      return null;
  }
}

function readTool(event: JsonObject, metadata: JsonObject): TrackerEvent | null {
  const tool = event.tool_name;
  if (typeof tool !== "string" || ENGINE_TOOLS.includes(tool)) return null;
  const result = typeof event.result === "string" ? parseOrNull(event.result) : event.result;
  const status = isObject(result) ? result.status : null;
  return {
    kind: "tool",
    call: {
      tool,
      arguments: event.arguments ?? null,
      is_error: event.is_error === true,
      source: metadata.source === RESUMED_TOOL_SOURCE ? RESUMED_TOOL_SOURCE : "llm",
      result_status: typeof status === "string" ? status : null,
    },
  };
}

export function asksToConfirm(call: ToolCall): boolean {
  return call.result_status === TOOL_STATUS.awaitingConfirmation;
}

/** A tool that was paused for a question, or declined, has not run. */
export function ran(call: ToolCall): boolean {
  return !asksToConfirm(call) && call.result_status !== TOOL_STATUS.declined;
}

export function eventsOf<Kind extends TrackerEvent["kind"]>(
  events: readonly TrackerEvent[],
  kind: Kind,
): Extract<TrackerEvent, { kind: Kind }>[] {
  return events.filter(
    (event): event is Extract<TrackerEvent, { kind: Kind }> => event.kind === kind,
  );
}
