import type { Evidence } from "../../../processor/model/evidence.js";
import { heartbeat } from "../../heartbeat.js";
import { InputError } from "../../input-error.js";
import { isObject, type JsonObject, parseJson } from "../../json.js";
import { toId, toName } from "../../names.js";
import { conversationOrigin } from "../origins.js";
import { LOG_EVENT } from "./names.js";
import { timestampToMs } from "./timestamp.js";

const SIGNAL_EVENTS: readonly unknown[] = Object.values(LOG_EVENT);
/** A line at one of these levels shows that confirmations, which are info, would be logged too. */
const VERBOSE_LEVEL = /^(info|debug)$/i;
/** What `docker compose logs` and `kubectl logs --prefix --timestamps` put before a line. */
const PREFIXED_JSON = /^[^{]{1,256}\s(?=\{")/;

/** Log lines and flat tracker events both have `event`, but no tracker event has a level. */
export function isLogLine(json: unknown): json is JsonObject {
  if (!isObject(json)) return false;
  if (isDockerLine(json) || SIGNAL_EVENTS.includes(json.event)) return true;
  return typeof json.event === "string" && levelOf(json) !== undefined;
}

/** The JSON object in a line of text. Null for plain text; an `InputError` for broken JSON. */
export function parseLogText(text: string): JsonObject | null {
  const line = text.trim();
  if (line.startsWith("{")) return parseJson(line) as JsonObject;
  const prefix = PREFIXED_JSON.exec(line)?.[0];
  if (prefix === undefined || !line.includes('"event"')) return null;
  try {
    return parseJson(line.slice(prefix.length)) as JsonObject;
  } catch (error) {
    // Plain text may quote a piece of JSON. Only a line that names a signal is a loss.
    if (Object.values(LOG_EVENT).some((event) => line.includes(`"${event}"`))) throw error;
    return null;
  }
}

/** What the transport knows of a line, which the line itself may not say. */
export interface Delivery {
  readonly writtenAtMs: number | null;
  /** Differs between two lines that read the same, and stays the same when one is sent again. */
  readonly mark: number | null;
}

const UNKNOWN_DELIVERY: Delivery = { writtenAtMs: null, mark: null };

export interface LogOptions {
  /** The time zone of lines that name none. */
  readonly logZone?: string;
}

/** Turns the log lines of one file or request into evidence. */
export class LogReader {
  /** Lines with no time can be told apart only by counting them. */
  readonly #undatedCounts = new Map<string, number>();

  constructor(readonly options: LogOptions = {}) {}

  /** Returns false for a line that says nothing about confirmations. */
  read(line: JsonObject, evidence: Evidence[], delivery: Delivery = UNKNOWN_DELIVERY): boolean {
    if (isDockerLine(line)) {
      const inner = parseLogText(line.log as string);
      const writtenAtMs = timestampToMs(line.time) ?? delivery.writtenAtMs;
      return inner !== null && this.#readLine(inner, evidence, { ...delivery, writtenAtMs });
    }
    return this.#readLine(line, evidence, delivery);
  }

  #readLine(line: JsonObject, evidence: Evidence[], delivery: Delivery): boolean {
    const isSignal = SIGNAL_EVENTS.includes(line.event);
    const conversationId = toId(line.conversation_id);
    if (conversationId === null) {
      if (isSignal) throw new InputError(`a ${line.event} line has no conversation_id`);
      return false;
    }
    const origin = conversationOrigin(conversationId);
    const atMs = timestampToMs(line.timestamp) ?? delivery.writtenAtMs;
    if (!isSignal) {
      const level = levelOf(line);
      const verbose = typeof level === "string" && VERBOSE_LEVEL.test(level);
      if (!verbose || typeof line.event !== "string") return false;
      evidence.push(heartbeat("logs", origin, atMs));
      return true;
    }
    const idFor = (what: string): string =>
      atMs === null ? this.#undatedId(`${what}@${delivery.mark ?? ""}`, conversationId) : what;
    if (line.event === LOG_EVENT.audioMissing) {
      const id = toId(line.utterance_id) ?? idFor("audio_missing");
      evidence.push({ kind: "missing-audio", id, origin, atMs });
      return true;
    }
    const tool = toName(line.tool_name);
    if (line.event === LOG_EVENT.paused) {
      const id = idFor(`paused:${tool ?? ""}`);
      evidence.push({ kind: "question", id, origin, atMs, source: "logs", parentId: null, tool });
      return true;
    }
    const confirmed = line.event === LOG_EVENT.confirmed;
    evidence.push({
      kind: "reply",
      id: idFor(`${confirmed ? "confirmed" : "declined"}:${tool ?? ""}`),
      origin,
      atMs,
      source: "logs",
      confirmed,
      tool,
      toolOutcome: confirmed ? "unknown" : "not_run",
    });
    return true;
  }

  #undatedId(what: string, conversationId: string): string {
    const key = `${conversationId}\0${what}`;
    const count = (this.#undatedCounts.get(key) ?? 0) + 1;
    this.#undatedCounts.set(key, count);
    return `${what}#${count}`;
  }
}

function levelOf(line: JsonObject): unknown {
  return line.level ?? line.log_level;
}

/** Docker's own log files wrap each line of output. */
function isDockerLine(line: JsonObject): boolean {
  return typeof line.log === "string" && "stream" in line;
}
