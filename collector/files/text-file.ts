import { Batch } from "../batch.js";
import { InputError } from "../input-error.js";
import { isObject, type JsonObject, parseJson } from "../json.js";
import { readParsedLogs } from "../otlp/logs.js";
import { readParsedTraces } from "../otlp/traces.js";
import { conversationIdOf, isEvent, isTracker, readEvents } from "../sources/rasa/events.js";
import { isLogLine, LogReader, parseLogText } from "../sources/rasa/logs.js";
import { isRecordedRun, readRecordedRun } from "../sources/recorded/run.js";
import { DocumentSplitter, type Found } from "./documents.js";
import { type FileItem, type Format, type FormatOptions, otlpItems, skippedIn } from "./item.js";
import { isPartial, savedTracesIn } from "./saved-traces.js";
import { unreadJson, unreadText } from "./unread-forms.js";

/**
 * What a file holds decides what a bad line in it means. Logs mix JSON with anything else. Each
 * event stands alone. But a line of spans, a run or a tracker is whole calls, so reading stops.
 */
type Content = "logs" | "events" | "calls";

interface Fault {
  readonly line: number;
  readonly problem: string;
  /** It is not damaged, only something else: plain text, or JSON of another kind. */
  readonly foreign: boolean;
}

const UNKNOWN =
  "unknown format: expected traces as OTLP or from Jaeger or Tempo, OTLP logs, tracker events, a saved tracker, Rasa's JSON logs or a results.json";
const MAX_EARLY_FAULTS = 1000;
/** What compose or kubectl puts before a batch that the Collector wrote to its output. */
const OTLP_PREFIX = /^[^{]+(?=\{\s*"resource(Spans|Logs)")/;
/** The Collector's own log, which a container's output mixes with its file exporter's. */
const COLLECTOR_LOG = /^\d{4}-\S+\t(debug|info|warn|error)\t/;

/** Any of the JSON formats, each document told by its own keys. */
export class TextFile implements Format {
  readonly #options: FormatOptions;
  readonly #documents = new DocumentSplitter();
  readonly #logs: LogReader;
  #content: Content | null = null;
  /** Faults met before anything showed what the file holds. */
  readonly #early: Fault[] = [];
  /** The first sign of a form that is not read, which is the cause if nothing else is. */
  #unread: Fault | null = null;
  #blank = true;
  #line: number | null = null;

  constructor(options: FormatOptions) {
    this.#options = options;
    this.#logs = new LogReader(options);
  }

  get place(): string {
    return `line ${this.#line ?? this.#documents.line}`;
  }

  write(chunk: Buffer): Iterable<FileItem> {
    return this.#readAll(this.#documents.write(chunk));
  }

  *end(): Generator<FileItem> {
    yield* this.#readAll(this.#documents.end());
    if (this.#content !== null) return;
    if (this.#unread) this.#fail(this.#unread);
    const problem = this.#blank ? "the file is empty" : UNKNOWN;
    const [first = { line: 1, problem, foreign: false }] = this.#early;
    this.#fail(first.foreign ? { ...first, problem: UNKNOWN } : first);
  }

  *#readAll(all: Iterable<Found>): Generator<FileItem> {
    for (const found of all) {
      this.#blank = false;
      this.#line = found.line;
      yield* this.#read(found);
      this.#line = null;
    }
  }

  *#read(found: Found): Generator<FileItem> {
    const { line } = found;
    switch (found.kind) {
      case "json": {
        const all = [found.json].flat(2);
        for (const json of all) yield* this.#readJson(json, line);
        break;
      }
      case "text":
        yield* this.#readText(found.text, line);
        break;
      case "broken":
        yield* this.#fault({ line, problem: found.problem, foreign: false });
        break;
      case "unfinished":
        if (this.#content === null) {
          yield* this.#fault({ line, problem: "the file is cut off", foreign: false });
        } else {
          const message =
            "skipped the last line, which is unfinished: is the file still being written?";
          yield { kind: "warning", line, message };
        }
    }
  }

  *#readText(text: string, line: number): Generator<FileItem> {
    const prefix = OTLP_PREFIX.exec(text)?.[0];
    let json: unknown;
    try {
      json = prefix ? parseJson(text.slice(prefix.length)) : parseLogText(text);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return yield* this.#fault({ line, problem: error.message, foreign: false });
    }
    if (prefix || isLogLine(json)) return yield* this.#readJson(json, line, "logs");
    // Among logs, plain text is passed over whatever it is.
    if (this.#content === "logs") return;
    const form = unreadText(text);
    if (COLLECTOR_LOG.test(text)) this.#noteUnread(form, line);
    else yield* this.#foreign(form, "not JSON", line);
  }

  /** `within` is what the file holds, where the line around the document has shown that. */
  *#readJson(json: unknown, line: number, within?: Content): Generator<FileItem> {
    if (!isObject(json)) yield* this.#foreign(null, UNKNOWN, line);
    else if ("resourceLogs" in json) {
      yield* this.#holds(within ?? "events");
      yield* otlpItems(readParsedLogs(json, this.#options), "logs", line);
    } else if (isLogLine(json)) {
      yield* this.#holds("logs");
      yield* recordItems(this.#readLogLine(json), line);
    } else if (isTracker(json)) {
      yield* this.#holds("calls");
      const batch = eventsOf(json, this.#options);
      const conversationId = conversationIdOf(json) as string;
      yield { kind: "tracker", conversationId, evidence: batch.evidence };
      yield* skippedIn(batch, line);
    } else if (isEvent(json)) {
      yield* this.#holds(this.#content === "logs" ? "logs" : "events");
      yield* recordItems(eventsOf(json, this.#options), line);
    } else if (isRecordedRun(json)) {
      yield* this.#holds("calls");
      yield { kind: "run", run: readRecordedRun(json) };
    } else if (!isOtherOtlp(json)) yield* this.#readOther(json, line, within ?? "calls");
  }

  *#readOther(json: JsonObject, line: number, content: Content): Generator<FileItem> {
    if (isKcatRecord(json)) return yield* this.#readPayload(json.payload, line);
    const request = savedTracesIn(json);
    if (request === null) return yield* this.#foreign(unreadJson(json), UNKNOWN, line);
    yield* this.#holds(content);
    yield* otlpItems(readParsedTraces(request, this.#options), "traces", line);
    if (isPartial(json)) {
      yield { kind: "warning", line, message: "the download says that it is incomplete" };
    }
  }

  *#readPayload(payload: unknown, line: number): Generator<FileItem> {
    let json: unknown;
    try {
      // A record that only deletes its key has no payload.
      json = typeof payload === "string" ? parseJson(payload) : (payload ?? {});
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const problem = `the payload of kcat's record: ${error.message}`;
      return yield* this.#fault({ line, problem, foreign: false });
    }
    yield* this.#readJson(json, line);
  }

  /** Something whole that is not ours, named if its `form` is known. */
  #foreign(form: string | null, otherwise: string, line: number): Generator<FileItem> {
    this.#noteUnread(form, line);
    return this.#fault({ line, problem: form ?? otherwise, foreign: true });
  }

  #noteUnread(form: string | null, line: number): void {
    if (form !== null) this.#unread ??= { line, problem: form, foreign: true };
  }

  #readLogLine(json: JsonObject): Batch {
    const batch = new Batch();
    try {
      this.#logs.read(json, batch.evidence);
    } catch (error) {
      batch.reject(error);
    }
    return batch;
  }

  *#holds(content: Content): Generator<FileItem> {
    this.#content = content;
    for (const fault of this.#early.splice(0)) yield* this.#fault(fault);
  }

  *#fault(fault: Fault): Generator<FileItem> {
    if (this.#content === null) {
      // A long banner of plain text must not crowd out a broken line.
      const room = fault.foreign ? MAX_EARLY_FAULTS / 2 : MAX_EARLY_FAULTS;
      if (this.#early.length < room) this.#early.push(fault);
    } else if (this.#content === "calls") this.#fail(fault);
    else if (this.#content === "events" || !fault.foreign) {
      yield { kind: "warning", line: fault.line, message: `skipped: ${fault.problem}` };
    }
  }

  #fail({ line, problem }: Fault): never {
    this.#line = line;
    throw new InputError(problem);
  }
}

/** One file exporter can serve every signal, and writes `{}` for an empty batch. */
function isOtherOtlp(json: JsonObject): boolean {
  return Object.keys(json).every((key) => key === "resourceMetrics");
}

/** What `kcat -J` prints around each Kafka record. */
function isKcatRecord(json: JsonObject): boolean {
  return "payload" in json && "topic" in json && "offset" in json;
}

function eventsOf(json: unknown, { confirmTools }: FormatOptions): Batch {
  const batch = new Batch();
  readEvents(json, batch, confirmTools);
  return batch;
}

function* recordItems(batch: Batch, line: number): Generator<FileItem> {
  if (batch.evidence.length > 0) yield { kind: "evidence", evidence: batch.evidence, ignored: 0 };
  yield* skippedIn(batch, line);
}
