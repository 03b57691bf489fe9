import { stripVTControlCharacters } from "node:util";
import type { Evidence } from "../../../processor/model/evidence.js";
import { heartbeat } from "../../heartbeat.js";
import { InputError } from "../../input-error.js";
import { isObject, type JsonObject, parseJson } from "../../json.js";
import { toId, toName } from "../../names.js";
import { conversationOrigin } from "../origins.js";
import { LogClock } from "./log-clock.js";
import { LOG_EVENT } from "./names.js";
import { timestampToMs } from "./timestamp.js";

const SIGNAL_EVENTS: readonly unknown[] = Object.values(LOG_EVENT);
/** A line at one of these levels shows that confirmations, which are info, would be logged too. */
const VERBOSE_LEVEL = /^(info|debug)$/i;
/** What Rasa puts before its JSON, and `kubectl`, compose or a container runtime before that. */
const PREFIXED_JSON = /^[^{]{1,512}\s(?=\{")/;
/** Where a parsed line keeps its prefix. otel-collector.yaml writes this key too. */
const PREFIX_KEY = "deadair.prefix";

/** Log lines and flat tracker events both have `event`, but no tracker event has a level. */
export function isLogLine(json: unknown): json is JsonObject {
  if (!isObject(json)) return false;
  if (isDockerLine(json) || SIGNAL_EVENTS.includes(json.event)) return true;
  return typeof json.event === "string" && levelOf(json) !== undefined;
}

/** The JSON object in a line of text. Null for plain text; an `InputError` for broken JSON. */
export function parseLogText(text: string): JsonObject | null {
  const line = (text.includes("\x1b") ? stripVTControlCharacters(text) : text).trim();
  if (line.startsWith("{")) return parseJson(line) as JsonObject;
  const prefix = PREFIXED_JSON.exec(line)?.[0];
  if (prefix === undefined || !line.includes('"event"')) return null;
  try {
    return { ...(parseJson(line.slice(prefix.length)) as JsonObject), [PREFIX_KEY]: prefix };
  } catch (error) {
    // Plain text may quote a piece of JSON. Only a line that names a signal is a loss.
    if (Object.values(LOG_EVENT).some((event) => line.includes(`"${event}"`))) throw error;
    return null;
  }
}

/** What the transport knows of a line, which the line itself may not say. */
export interface Delivery {
  readonly atMs: number | null;
  /** Differs between two lines that read the same, and stays the same when one is sent again. */
  readonly observedAtMs: number | null;
}

const UNKNOWN_DELIVERY: Delivery = { atMs: null, observedAtMs: null };

export interface LogOptions {
  /** The time zone of lines that name none: an IANA name, or an offset such as `+05:30`. */
  readonly logZone?: string;
}

/** The signals of one conversation that share a time. */
interface Moment {
  readonly atMs: number;
  /** The last of them. */
  readonly what: string;
  readonly counts: Map<string, number>;
}

/** Turns the log lines of one file or request into evidence. */
export class LogReader {
  /** Lines with no time can be told apart only by counting them. */
  readonly #undatedCounts = new Map<string, number>();
  readonly #latest = new Map<string, Moment>();
  readonly #clock: LogClock;

  constructor({ logZone = "UTC" }: LogOptions = {}) {
    this.#clock = new LogClock(logZone);
  }

  /** Returns false for a line that says nothing about confirmations. */
  read(json: JsonObject, evidence: Evidence[], delivery: Delivery = UNKNOWN_DELIVERY): boolean {
    const isWrapped = isDockerLine(json);
    const line = isWrapped ? parseLogText(json.log as string) : json;
    if (line === null) return false;
    const dockerAtMs = isWrapped ? timestampToMs(json.time) : null;
    const isSignal = SIGNAL_EVENTS.includes(line.event);
    const conversationId = toId(line.conversation_id);
    if (conversationId === null) {
      if (isSignal) throw new InputError(`a ${line.event} line has no conversation_id`);
      return false;
    }
    const origin = conversationOrigin(conversationId);
    const { observedAtMs } = delivery;
    const atMs = this.#clock.timeOf({
      field: line.timestamp,
      prefix: line[PREFIX_KEY],
      dockerAtMs,
      recordAtMs: delivery.atMs,
      observedAtMs,
    });
    if (!isSignal) {
      const level = levelOf(line);
      const verbose = typeof level === "string" && VERBOSE_LEVEL.test(level);
      if (!verbose || typeof line.event !== "string") return false;
      evidence.push(heartbeat("logs", origin, atMs));
      return true;
    }
    const idFor = (what: string): string =>
      atMs === null
        ? this.#undatedId(`${what}@${observedAtMs ?? ""}`, conversationId)
        : this.#datedId(what, conversationId, atMs);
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

  /**
   * A time in whole seconds can be shared by two lines that read the same. They are one line, sent
   * twice, unless another came between them, as a question does between two yeses.
   */
  #datedId(what: string, conversationId: string, atMs: number): string {
    const latest = this.#latest.get(conversationId);
    const moment = latest?.atMs === atMs ? latest : { atMs, what: "", counts: new Map() };
    const count = (moment.counts.get(what) ?? 0) + (moment.what === what ? 0 : 1);
    this.#latest.set(conversationId, { atMs, what, counts: moment.counts.set(what, count) });
    return count === 1 ? what : `${what}#${count}`;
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
