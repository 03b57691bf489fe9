import { randomUUID } from "node:crypto";
import { mkdirSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { TestResult } from "../processor/model/test-call.js";
import { checkTake } from "./call/checks.js";
import { dial } from "./call/dial.js";
import { QUIET_WITH_TRACKER_MS, QUIET_WITHOUT_TRACKER_MS } from "./call/floor.js";
import { FrameLog } from "./call/frame-log.js";
import { lockServer } from "./call/lock.js";
import { type ReportAddress, Reporter } from "./call/reporter.js";
import { type CallResult, describeCall } from "./call/results.js";
import type { Recording, TakeSettings } from "./call/take.js";
import type { TrackerAddress } from "./call/tracker.js";
import { describeFileError, isFolder } from "./files.js";
import { type Comparison, checkSameLines, compareTakes, summarise } from "./golden/compare.js";
import { type Golden, goldenIn, readGolden, saveGolden } from "./golden/golden.js";
import { loadScenario, type Scenario } from "./scenario.js";

const DEFAULT_PREBUFFER_MS = 800;

export interface RunOptions {
  readonly url: string;
  readonly out: string;
  readonly idHeader: string;
  readonly build: string;
  readonly tracker: TrackerAddress | null;
  readonly reportTo: ReportAddress | null;
  readonly prebufferMs?: number;
  readonly quietMs?: number;
  /** A golden, or a folder that has one for each scenario. */
  readonly goldenPath?: string;
  readonly saveGoldenIn?: string;
  readonly signal: AbortSignal;
  onWait(): void;
}

/** One entry of a results file's `conversations`. */
export interface Conversation extends CallResult {
  readonly id: string;
  readonly conversation_id: string;
  readonly passed: boolean;
  readonly result: TestResult;
  readonly error: string | null;
  readonly agent_hung_up: boolean;
  readonly failures: readonly string[];
  readonly unchecked: readonly string[];
  readonly skipped: readonly string[];
  readonly golden?: readonly Comparison[];
  /** The take's settings, and the build. */
  readonly caller: object;
}

export interface Run {
  readonly conversation: Conversation;
  readonly startedAt: Date;
  readonly savedGolden: string | null;
  /** Why the command could not do its job, whatever the take showed. */
  readonly problem: string | null;
}

/** Runs one take, and writes its frame log and golden. It throws only before dialling. */
export async function runScenario(
  path: string,
  frameLog: string,
  options: RunOptions,
): Promise<Run> {
  const scenario = loadScenario(path);
  const golden = options.goldenPath === undefined ? null : goldenOf(scenario, options.goldenPath);
  const tracked = options.tracker !== null;
  const settings: TakeSettings = {
    // Waits depend on the prebuffer, so a comparison is fair only with the golden's own.
    prebufferMs: options.prebufferMs ?? golden?.settings.prebuffer_ms ?? DEFAULT_PREBUFFER_MS,
    quietMs: options.quietMs ?? (tracked ? QUIET_WITH_TRACKER_MS : QUIET_WITHOUT_TRACKER_MS),
    tracked,
    build: options.build,
  };
  const conversationId = `deadair-${randomUUID()}`;
  const recorded = await record(scenario, settings, conversationId, frameLog, options);
  const { recording, startedAt } = recorded;

  const described = describeCall(scenario, recording);
  const { failures, unchecked, skipped } = checkTake(scenario, recording, described);
  const turns = summarise(described, recording);
  const comparisons = golden ? compareTakes(golden.turns, turns) : undefined;
  for (const { turn, differences } of comparisons ?? []) {
    failures.push(...differences.map((what) => `turn ${turn} differs from the golden: ${what}`));
  }
  if (golden && !(tracked && golden.settings.tracker)) {
    unchecked.push("transcripts, tools and answer waits against the golden's");
    if (golden.settings.tracker)
      skipped.push("the golden was made with a --tracker, and needs one");
  }

  const hasFailed = recording.sampleRate !== null && failures.length > 0;
  let problem = recorded.problem;
  if (!hasFailed && skipped.length > 0) problem ??= `${path} was not fully checked: ${skipped[0]}`;
  const result = hasFailed ? "failed" : problem === null ? "passed" : "could_not_run";
  let savedGolden: string | null = null;
  if (result === "passed" && options.saveGoldenIn !== undefined) {
    try {
      savedGolden = saveGolden(options.saveGoldenIn, { scenario, settings, recording, turns });
    } catch (error) {
      problem = `--save-golden ${options.saveGoldenIn} ${describeFileError(error)}`;
    }
  }
  const conversation: Conversation = {
    id: scenario.name,
    conversation_id: conversationId,
    passed: result === "passed",
    result,
    error: recording.error,
    agent_hung_up: recording.agentHungUp,
    failures,
    unchecked,
    skipped,
    golden: comparisons,
    caller: {
      build: settings.build,
      sample_rate: recording.sampleRate,
      prebuffer_ms: settings.prebufferMs,
      quiet_ms: settings.quietMs,
      timeout_ms: scenario.timeoutMs,
      unknown_frames: recording.unknownFrames,
      frame_log: basename(frameLog),
    },
    ...described,
  };
  return { conversation, startedAt, savedGolden, problem };
}

function goldenOf(scenario: Scenario, fileOrFolder: string): Golden {
  const path = isFolder(fileOrFolder) ? goldenIn(fileOrFolder, scenario) : fileOrFolder;
  const golden = readGolden(path);
  checkSameLines(scenario, golden.turns, path);
  return golden;
}

async function record(
  scenario: Scenario,
  settings: TakeSettings,
  conversationId: string,
  frameLog: string,
  options: RunOptions,
): Promise<{ recording: Recording; startedAt: Date; problem: string | null }> {
  const reporter = options.reportTo && new Reporter(options.reportTo);
  const unlock = await lockServer(options.url, options);
  try {
    const log = openLog(frameLog, options.out);
    const startedAt = new Date();
    // Epoch time that cannot step in mid-call.
    const epochOffsetMs = startedAt.getTime() - performance.now();
    const recording = await dial({
      ...options,
      ...settings,
      scenario,
      conversationId,
      log,
      now: () => epochOffsetMs + performance.now(),
      onReport: (report) => reporter?.send(report),
    });
    const [logError, undelivered] = await Promise.all([log.close(), reporter?.finish()]);
    const neverBegan = recording.sampleRate === null ? recording.error : null;
    const unlogged = logError && `${frameLog} ${describeFileError(logError)}`;
    return { recording, startedAt, problem: neverBegan ?? undelivered ?? unlogged };
  } finally {
    unlock();
  }
}

/** Also shows, before a call is spent on it, that the results can be written. */
function openLog(path: string, out: string): FrameLog {
  try {
    mkdirSync(dirname(out), { recursive: true });
    const existing = statSync(out, { throwIfNoEntry: false });
    if (existing && !existing.isFile()) throw new Error("is not a file");
    return new FrameLog(path);
  } catch (error) {
    throw new Error(`--out ${out} ${describeFileError(error)}`);
  }
}
