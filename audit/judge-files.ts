import { stat } from "node:fs/promises";
import { readFile } from "../collector/files/read-file.js";
import { TraceJoin } from "../collector/sources/trace-join.js";
import { questionMatcher } from "../collector/wording.js";
import { type CoverageTally, sourcesIn } from "../processor/coverage.js";
import { type JudgeOptions, judgeConversation, rulesOf } from "../processor/judge.js";
import type { Evidence } from "../processor/model/evidence.js";
import {
  type CallVerdict,
  mergeVerdicts,
  type Verdict,
  type Verdicts,
} from "../processor/model/verdict.js";
import { judgeRecordedCall, judgeTrackerAlone } from "../processor/recorded/judge.js";
import type { RecordedCall } from "../processor/recorded/run.js";
import { everyConfirmTool } from "../processor/rules/confirmed-tools.js";
import { ConversationSorter } from "./conversation-sorter.js";

/** Part of a file that could not be read. The rest of the file was judged without it. */
export interface FileWarning {
  readonly file: string;
  /** In a protobuf file, the batch. */
  readonly line: number;
  readonly message: string;
}

export interface JudgeFilesOptions extends JudgeOptions {
  /** Wording that marks a message as a confirmation question. */
  readonly questions?: readonly string[];
  /** The time zone of log lines that name none. */
  readonly logZone?: string;
  readonly onWarning?: (warning: FileWarning) => void;
  /** Told how many spans were another service's. */
  readonly onIgnored?: (count: number) => void;
  /** Told what share of a stage is done, from 0 to 1. */
  readonly onProgress?: (stage: "Reading" | "Judging", share: number) => void;
  /** Counts what the live sources did and did not show. Recorded runs have no part in it. */
  readonly coverage?: CoverageTally;
  /** How much evidence to hold before the rest goes to disk. It never changes the result. */
  readonly piecesInMemory?: number;
}

/** What the files held, apart from evidence. */
interface Documents {
  readonly recordedCalls: readonly RecordedCall[];
  /** The conversations that came as a saved tracker. */
  readonly trackers: ReadonlySet<string>;
}

/**
 * Judges files together, and gives the verdicts one conversation at a time. Every file is read
 * before the first verdict is given, so a bad one throws before there is anything to print.
 */
export async function* judgeFiles(
  paths: readonly string[],
  options: JudgeFilesOptions = {},
): AsyncIterable<Verdicts> {
  const sorter = new ConversationSorter(options.piecesInMemory);
  try {
    const { recordedCalls, trackers } = await readAll([...new Set(paths)], sorter, options);

    const isQuestion = questionMatcher(options.questions ?? []);
    const recordedIds = new Set<string>();
    for (const call of recordedCalls) {
      const id = call.conversationId ?? "";
      const events = sorter.evidenceOf(id).filter(isTrackerEvent);
      const tracker = trackers.has(id) || events.length > 0 ? events : undefined;
      recordedIds.add(id);
      yield judgeRecordedCall(call, { isQuestion, tracker });
    }

    const ids = sorter.ids();
    for (const [position, id] of ids.entries()) {
      options.onProgress?.("Judging", position / ids.length);
      const evidence = sorter.evidenceOf(id);
      const hasSpans = evidence.some(({ origin }) => origin.traceId !== null);
      if (hasSpans || !(recordedIds.has(id) || trackers.has(id))) {
        yield judgeCounting(evidence, options);
        continue;
      }
      // With no spans to join, the tracker's events have been used above or stand on their own.
      const rest = evidence.filter((piece) => !isTrackerEvent(piece));
      const parts = [judgeCounting(rest, options)];
      if (!recordedIds.has(id)) parts.unshift(judgeTrackerAlone(id, evidence));
      yield mergeVerdicts(parts);
    }
  } finally {
    sorter.close();
  }
}

async function readAll(
  paths: readonly string[],
  sorter: ConversationSorter,
  { questions = [], logZone, onWarning, onIgnored, onProgress, ...judging }: JudgeFilesOptions,
): Promise<Documents> {
  // Keyed by content, because a run that is given twice is still one run.
  const recordedCalls = new Map<string, RecordedCall>();
  const trackers = new Set<string>();
  const sizes = await Promise.all(paths.map(sizeOf));
  const allBytes = sizes.reduce((sum, size) => sum + size, 0);
  const confirmTools = everyConfirmTool(judging);
  const traceJoin = TraceJoin.ofFiles(confirmTools);
  const reading = { questions, logZone, confirmTools, traceJoin };
  let bytesDone = 0;
  for (const [position, file] of paths.entries()) {
    const onBytes = (bytes: number): void =>
      onProgress?.("Reading", Math.min((bytesDone + bytes) / (allBytes || Infinity), 1));
    for await (const item of readFile(file, { ...reading, onProgress: onBytes })) {
      switch (item.kind) {
        case "evidence":
          sorter.add(item.evidence);
          onIgnored?.(item.ignored);
          break;
        case "tracker":
          sorter.add(item.evidence);
          trackers.add(item.conversationId);
          break;
        case "run":
          for (const call of item.run.calls) recordedCalls.set(JSON.stringify(call), call);
          break;
        case "warning":
          onWarning?.({ file, line: item.line, message: item.message });
      }
    }
    bytesDone += sizes[position] ?? 0;
  }
  sorter.add(traceJoin.takeUnbound());
  return { recordedCalls: [...recordedCalls.values()], trackers };
}

/** Only the progress bar needs this, so the reader is left to say what is wrong with a path. */
function sizeOf(path: string): Promise<number> {
  return stat(path).then(
    ({ size }) => size,
    () => 0,
  );
}

function isTrackerEvent(piece: Evidence): boolean {
  return "source" in piece && piece.source === "events";
}

function judgeCounting(evidence: readonly Evidence[], options: JudgeFilesOptions): Verdicts {
  const rules = rulesOf(options);
  const verdicts = judgeConversation(evidence, rules);
  const [call] = verdicts.calls;
  options.coverage?.addVerdicts(verdicts, callLookup(verdicts));
  if (call) options.coverage?.addSources(sourcesIn(evidence, rules), call.agent, call.at_ms);
  return verdicts;
}

/** Finds a verdict's call among the verdicts of one conversation. */
function callLookup({ calls }: Verdicts): (verdict: Verdict) => CallVerdict | undefined {
  const byTrace = new Map(calls.map((call) => [call.trace_id, call]));
  return (verdict) => byTrace.get(verdict.trace_id) ?? calls[0];
}
