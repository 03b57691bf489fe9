import { SECRET, T0 } from "./otlp.js";

/** A flat tracker event, `seconds` after T0. */
export const flat = (event: string, seconds: number, fields = {}) => ({
  event,
  sender_id: "c1",
  timestamp: T0 / 1000 + seconds,
  metadata: {},
  ...fields,
});

export const asked = (seconds = 1, fields = {}) =>
  flat("tool_executed", seconds, {
    tool_name: "pay",
    arguments: { card: SECRET },
    result: JSON.stringify({ status: "awaiting_confirmation", message: SECRET }),
    is_error: false,
    ...fields,
  });

export const answered = (status: string, fields = {}) =>
  asked(9, {
    metadata: { source: "tool_confirmation" },
    result: JSON.stringify({ status }),
    ...fields,
  });

/** The same event in Mantle's broker envelope. */
export function envelope({ event, sender_id, timestamp, metadata, result, value, ...fields }: any) {
  return {
    conversation_id: sender_id,
    user_id: null,
    timestamp,
    metadata: JSON.stringify(metadata),
    event_id: "e1",
    sequence: 0,
    [event]: { ...fields, result_json: JSON.stringify(result), value_json: JSON.stringify(value) },
  };
}

export const logLine = (event = "mantle.tool_confirmation.paused", fields = {}) => ({
  event,
  level: "info",
  conversation_id: "c1",
  tool_name: "pay",
  timestamp: new Date(T0).toISOString(),
  ...fields,
});

export const jsonLines = (...values: unknown[]) =>
  values.map((value) => `${typeof value === "string" ? value : JSON.stringify(value)}\n`).join("");
