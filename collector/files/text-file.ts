import { Batch } from "../batch.js";
import { InputError } from "../input-error.js";
import { isObject, type JsonObject } from "../json.js";
import { readParsedLogs } from "../otlp/logs.js";
import { readParsedTraces, type TraceOptions } from "../otlp/traces.js";
import { conversationIdOf, isEvent, isTracker, readEvents } from "../sources/rasa/events.js";
import { isLogLine, LogReader, parseLogText } from "../sources/rasa/logs.js";
import { isRecordedRun, readRecordedRun } from "../sources/recorded/run.js";
import { DocumentSplitter, type Found } from "./documents.js";
import { type FileItem, type Format, otlpItems, skippedIn } from "./item.js";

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
  "unknown format: expected OTLP traces or logs, tracker events, a saved tracker, Rasa's JSON logs or a results.json";
const MAX_EARLY_FAULTS = 1000;

/** Any of the JSON formats, each document told by its own keys. */
export class TextFile implements Format {
  readonly #options: TraceOptions;
  readonly #documents = new DocumentSplitter();
  readonly #logs = new LogReader();
  #content: Content | null = null;
  /** Faults met before anything showed what the file holds. */
  readonly #early: Fault[] = [];
  #blank = true;
  #line: number | null = null;

  constructor(options: TraceOptions) {
    this.#options = options;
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
        const all = Array.isArray(found.json) ? found.json : [found.json];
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
    let json: JsonObject | null;
    try {
      json = parseLogText(text);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return yield* this.#fault({ line, problem: error.message, foreign: false });
    }
    if (isLogLine(json)) yield* this.#readJson(json, line);
    else yield* this.#fault({ line, problem: "not JSON", foreign: true });
  }

  *#readJson(json: unknown, line: number): Generator<FileItem> {
    if (isObject(json) && "resourceSpans" in json) {
      yield* this.#holds("calls");
      yield* otlpItems(readParsedTraces(json, this.#options), "traces", line);
    } else if (isObject(json) && "resourceLogs" in json) {
      yield* this.#holds("events");
      yield* otlpItems(readParsedLogs(json), "logs", line);
    } else if (isLogLine(json)) {
      yield* this.#holds("logs");
      yield* recordItems(this.#readLogLine(json), line);
    } else if (isTracker(json)) {
      yield* this.#holds("calls");
      const batch = eventsOf(json);
      const conversationId = conversationIdOf(json) as string;
      yield { kind: "tracker", conversationId, evidence: batch.evidence };
      yield* skippedIn(batch, line);
    } else if (isEvent(json)) {
      yield* this.#holds(this.#content === "logs" ? "logs" : "events");
      yield* recordItems(eventsOf(json), line);
    } else if (isRecordedRun(json)) {
      yield* this.#holds("calls");
      yield { kind: "run", run: readRecordedRun(json) };
    } else if (!isOtherOtlp(json)) yield* this.#fault({ line, problem: UNKNOWN, foreign: true });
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
function isOtherOtlp(json: unknown): boolean {
  return isObject(json) && Object.keys(json).every((key) => key === "resourceMetrics");
}

function eventsOf(json: unknown): Batch {
  const batch = new Batch();
  readEvents(json, batch);
  return batch;
}

function* recordItems(batch: Batch, line: number): Generator<FileItem> {
  if (batch.evidence.length > 0) yield { kind: "evidence", evidence: batch.evidence, ignored: 0 };
  yield* skippedIn(batch, line);
}
