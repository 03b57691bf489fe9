import { setTimeout as sleep } from "node:timers/promises";
import { diag } from "@opentelemetry/api";
import { ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import type { ReadableSpan, SpanProcessor } from "@opentelemetry/sdk-trace-base";
import { readTraces, type TraceOptions } from "../collector/otlp/traces.js";
import type { Sink } from "../collector/sink.js";
import { TraceJoin } from "../collector/sources/trace-join.js";
import { BUILD } from "../config/build.js";
import {
  DEFAULT_FINDING_RETENTION_MS,
  DEFAULT_GRACE_MS,
  DEFAULT_RETENTION_MS,
} from "../config/defaults.js";
import { type JudgeOptions, rulesOf } from "../processor/judge.js";
import { everyConfirmTool } from "../processor/rules/confirmed-tools.js";
import { openEmbedded } from "../store/sqlite/index.js";
import type { FindingEvent } from "./context.js";
import { Pipeline } from "./pipeline.js";

const BATCH_SPANS = 512;
const BATCH_DELAY_MS = 200;
/** Judging waits for a store that fails, as on a full disk. A program that is ending cannot. */
const SHUTDOWN_MS = 10_000;

export interface SpanProcessorOptions extends JudgeOptions {
  /** Where evidence and verdicts are kept. `deadair serve` and `deadair report` open it too. */
  readonly dataDir: string;
  readonly graceMs?: number;
  /** Wording that marks captured speech as a confirmation question. */
  readonly questions?: readonly string[];
  /** Called when a finding is made, revised or retracted, once that is stored. */
  onFinding?(event: FindingEvent): void;
}

interface Running {
  readonly pipeline: Pipeline;
  readonly sink: Sink;
  close(): Promise<void>;
}

/** Runs the server's pipeline inside a Node process, on the spans that the process itself ends. */
export class DeadairSpanProcessor implements SpanProcessor {
  readonly #options: TraceOptions;
  readonly #running: Promise<Running>;
  #batch: ReadableSpan[] = [];
  #timer: NodeJS.Timeout | undefined;
  #written: Promise<unknown> = Promise.resolve();
  #stopped: Promise<void> | undefined;

  constructor(options: SpanProcessorOptions) {
    for (const name of ["graceMs", "toleranceMs"] as const) {
      if (!((options[name] ?? 0) >= 0)) throw new RangeError(`${name} must be 0 or more.`);
    }
    this.#options = { ...options, traceJoin: TraceJoin.live(everyConfirmTool(options)) };
    this.#running = start(options);
    this.#running.catch(report);
  }

  onStart(): void {}

  onEnd(span: ReadableSpan): void {
    if (this.#stopped) return;
    const flush = () => this.forceFlush().catch(report);
    if (this.#batch.push(span) >= BATCH_SPANS) flush();
    else this.#timer ??= setTimeout(flush, BATCH_DELAY_MS);
  }

  /** Resolves once every ended span is on disk. Each turn is still judged when its grace ends. */
  forceFlush(): Promise<void> {
    const spans = this.#batch;
    this.#batch = [];
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const written = this.#written.then(() => this.#write(spans));
    this.#written = written.catch(() => {});
    return written;
  }

  /** Judges every turn that has ended, without waiting for its grace, and closes the data folder. */
  shutdown(): Promise<void> {
    this.#stopped ??= this.#running.then(async ({ pipeline, close }) => {
      try {
        await this.forceFlush();
        await judgeTheRest(pipeline);
      } finally {
        await close();
      }
    });
    return this.#stopped;
  }

  /** What `/metrics` would answer to a request with this Accept header. */
  async metrics(accept?: string): Promise<{ contentType: string; body: string }> {
    return (await this.#running).pipeline.metrics.scrape(accept);
  }

  async #write(spans: ReadableSpan[]): Promise<void> {
    const { sink } = await this.#running;
    // Going by way of OTLP means that there is one reading of a span, here and in the server.
    const request = ProtobufTraceSerializer.serializeRequest(spans) ?? [];
    const batch = readTraces(Buffer.from(request), "protobuf", this.#options);
    await sink.accept(batch.evidence);
    for (const result of ["accepted", "ignored", "malformed"] as const)
      sink.count("spans", result, batch[result]);
  }
}

async function judgeTheRest(pipeline: Pipeline): Promise<void> {
  const waiting = new AbortController();
  const { signal } = waiting;
  const givingUp = sleep(SHUTDOWN_MS, undefined, { signal }).then(() => {
    throw new Error(
      `Not every verdict could be stored in ${SHUTDOWN_MS / 1000} s. The spans are kept, and are judged when the data folder is next opened.`,
    );
  });
  await Promise.race([pipeline.settle(true, signal), givingUp]).finally(() => waiting.abort());
}

function report(error: unknown): void {
  diag.error(`deadair: ${String(error)}`);
}

async function start(options: SpanProcessorOptions): Promise<Running> {
  const { store, journal } = await openEmbedded(options.dataDir);
  const toDiag = (level: "info" | "warn" | "error") => (fields: unknown, message?: unknown) =>
    diag[level](`deadair: ${String(message)}`, fields);
  const pipeline = new Pipeline({
    store,
    log: { info: toDiag("info"), warn: toDiag("warn"), error: toDiag("error") },
    onFinding(event) {
      try {
        options.onFinding?.(event);
      } catch (error) {
        report(error);
      }
    },
    build: BUILD,
    now: Date.now,
    // The host's own OTEL_* variables are for the host's own metrics.
    env: {},
    isClustered: false,
    settings: {
      graceMs: options.graceMs ?? DEFAULT_GRACE_MS,
      ...rulesOf(options),
      retentionMs: DEFAULT_RETENTION_MS,
      findingRetentionMs: DEFAULT_FINDING_RETENTION_MS,
    },
  });
  const close = async (): Promise<void> => {
    await journal.close();
    await store.close();
  };
  return { pipeline, sink: await pipeline.follow(journal), close };
}
