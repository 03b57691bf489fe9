import { randomUUID } from "node:crypto";
import { mkdirSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { checkTake } from "./call/checks.js";
import { dial } from "./call/dial.js";
import { QUIET_WITH_TRACKER_MS, QUIET_WITHOUT_TRACKER_MS } from "./call/floor.js";
import { FrameLog } from "./call/frame-log.js";
import { lockServer } from "./call/lock.js";
import { Reporter } from "./call/reporter.js";
import { type CallResult, describeCall } from "./call/results.js";
import type { Recording, TakeSettings } from "./call/take.js";
import type { TrackerAddress } from "./call/tracker.js";
import { describeFileError, replaceFile } from "./files.js";
import { type Comparison, checkSameLines, compareTakes, summarise } from "./golden/compare.js";
import { readGolden, saveGolden } from "./golden/golden.js";
import { loadScenario, type Scenario } from "./scenario.js";

const DEFAULT_PREBUFFER_MS = 800;

export interface RunOptions {
  readonly scenarioPath: string;
  readonly url: string;
  readonly out: string;
  readonly idHeader: string;
  readonly build: string;
  readonly tracker: TrackerAddress | null;
  readonly reportTo: { readonly url: string; readonly token: string | undefined } | null;
  readonly prebufferMs?: number;
  readonly quietMs?: number;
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
  readonly error: string | null;
  readonly agent_hung_up: boolean;
  readonly failures: readonly string[];
  readonly unchecked: readonly string[];
  readonly golden?: readonly Comparison[];
}

export interface Run {
  readonly conversation: Conversation;
  readonly savedGolden: string | null;
  /** Why the command could not do its job, whatever the take showed. */
  readonly problem: string | null;
}

/** Runs one take and writes its files. It throws only before dialling, or if it cannot write. */
export async function runScenario(options: RunOptions): Promise<Run> {
  const scenario = loadScenario(options.scenarioPath);
  const golden = options.goldenPath === undefined ? null : readGolden(options.goldenPath);
  if (golden) checkSameLines(scenario, golden.turns, options.goldenPath as string);
  const tracked = options.tracker !== null;
  const settings: TakeSettings = {
    // Waits depend on the prebuffer, so a comparison is fair only with the golden's own.
    prebufferMs: options.prebufferMs ?? golden?.settings.prebuffer_ms ?? DEFAULT_PREBUFFER_MS,
    quietMs: options.quietMs ?? (tracked ? QUIET_WITH_TRACKER_MS : QUIET_WITHOUT_TRACKER_MS),
    tracked,
    build: options.build,
  };
  const conversationId = `deadair-${randomUUID()}`;
  const { recording, startedAt, problem } = await record(
    scenario,
    settings,
    conversationId,
    options,
  );

  const result = describeCall(scenario, recording);
  const { failures, unchecked } = checkTake(scenario, recording, result);
  const turns = summarise(result, recording);
  const comparisons = golden ? compareTakes(golden.turns, turns) : undefined;
  for (const { turn, differences } of comparisons ?? []) {
    failures.push(...differences.map((what) => `turn ${turn} differs from the golden: ${what}`));
  }
  if (golden && !(tracked && golden.settings.tracker)) {
    unchecked.push("transcripts, tools and answer waits against the golden's");
  }
  const conversation: Conversation = {
    id: scenario.name,
    conversation_id: conversationId,
    passed: failures.length === 0,
    error: recording.error,
    agent_hung_up: recording.agentHungUp,
    failures,
    unchecked,
    golden: comparisons,
    ...result,
  };
  const results = {
    schema: 1,
    synthetic: true,
    channel: "browser_audio",
    started_at: startedAt.toISOString(),
    finished_at: new Date().toISOString(),
    caller: {
      build: settings.build,
      sample_rate: recording.sampleRate,
      prebuffer_ms: settings.prebufferMs,
      quiet_ms: settings.quietMs,
      timeout_ms: scenario.timeoutMs,
      unknown_frames: recording.unknownFrames,
      frame_log: basename(frameLogPath(options.out)),
    },
    conversations: [conversation],
  };
  replaceFile(options.out, `${JSON.stringify(results, null, 2)}\n`);
  const savedGolden =
    conversation.passed && options.saveGoldenIn !== undefined
      ? saveGolden(options.saveGoldenIn, { scenario, settings, recording, turns })
      : null;
  return { conversation, savedGolden, problem };
}

export function frameLogPath(out: string): string {
  return `${out.replace(/\.json$/i, "")}.frames.jsonl`;
}

async function record(
  scenario: Scenario,
  settings: TakeSettings,
  conversationId: string,
  options: RunOptions,
): Promise<{ recording: Recording; startedAt: Date; problem: string | null }> {
  for (const { url } of [options.tracker, options.reportTo].filter((one) => one !== null)) {
    const { username, password } = new URL(url);
    if (username || password)
      throw new Error("--tracker and --report-to take a token, not a password in the URL");
  }
  const reporter = options.reportTo && new Reporter(options.reportTo.url, options.reportTo.token);
  const unlock = await lockServer(options.url, options);
  try {
    const log = openLog(options.out);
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
    const unlogged = logError && `${frameLogPath(options.out)} ${describeFileError(logError)}`;
    return { recording, startedAt, problem: neverBegan ?? undelivered ?? unlogged };
  } finally {
    unlock();
  }
}

/** Also shows, before a call is spent on it, that the results can be written. */
function openLog(out: string): FrameLog {
  try {
    mkdirSync(dirname(out), { recursive: true });
    const existing = statSync(out, { throwIfNoEntry: false });
    if (existing && !existing.isFile()) throw new Error("is not a file");
    return new FrameLog(frameLogPath(out));
  } catch (error) {
    throw new Error(`--out ${out} ${describeFileError(error)}`);
  }
}
