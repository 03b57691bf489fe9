import type { Evidence } from "../../processor/model/evidence.js";
import type { RecordedRun } from "../../processor/recorded/run.js";
import type { Batch } from "../batch.js";
import type { TraceOptions } from "../otlp/traces.js";
import type { LogOptions } from "../sources/rasa/logs.js";

export type FormatOptions = TraceOptions &
  LogOptions & { readonly confirmTools?: readonly string[] };

export type FileItem =
  | {
      readonly kind: "evidence";
      readonly evidence: readonly Evidence[];
      /** Spans of other services. */
      readonly ignored: number;
    }
  | { readonly kind: "run"; readonly run: RecordedRun }
  | {
      readonly kind: "tracker";
      readonly conversationId: string;
      readonly evidence: readonly Evidence[];
    }
  /** Something was skipped. In a protobuf file, `line` counts batches. */
  | {
      readonly kind: "warning";
      readonly line: number;
      readonly message: string;
    };

/** Reads one kind of file, a chunk at a time. What it cannot go on from, it throws. */
export interface Format {
  /** Where it has got to, as "line 3". */
  readonly place: string;
  write(chunk: Buffer): Iterable<FileItem>;
  end(): Iterable<FileItem>;
}

/** Whether the item says anything about a call. */
export function hasContent(item: FileItem): boolean {
  if (item.kind === "warning") return false;
  return (item.kind === "run" ? item.run.calls : item.evidence).length > 0;
}

export function* skippedIn({ malformed, problem }: Batch, line: number): Generator<FileItem> {
  if (malformed === 0) return;
  const message =
    malformed === 1 ? `skipped: ${problem}` : `skipped ${malformed} records: ${problem}`;
  yield { kind: "warning", line, message };
}

export function* otlpItems(
  batch: Batch,
  signal: "traces" | "logs",
  line: number,
): Generator<FileItem> {
  yield {
    kind: "evidence",
    evidence: batch.evidence,
    ignored: signal === "traces" ? batch.ignored : 0,
  };
  yield* skippedIn(batch, line);
}
