import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { TestResult } from "../processor/model/test-call.js";
import { type Canary, tellStanding } from "./canary.js";
import { describeFileError, isFolder, replaceFile, slug } from "./files.js";
import { type Run, type RunOptions, runScenario } from "./run.js";
import { scenarioNameIn } from "./scenario.js";

/** Not the hidden files that editors and archivers leave beside a scenario. */
const SCENARIO_FILE = /^[^.].*\.ya?ml$/i;

export interface SuiteOptions extends RunOptions {
  /** Where each result is told, if anywhere. */
  readonly canary: Canary | null;
  /** Null unless the scenarios run on a schedule, which deadair is to watch. */
  readonly everyMs: number | null;
  onAttempt(attempt: Attempt): void;
}

export interface ScenarioFile {
  readonly path: string;
  /** Null if the file is too broken to say. */
  readonly name: string | null;
}

/** What came of one scenario. */
export interface Attempt extends ScenarioFile {
  readonly result: TestResult;
  /** Null if it was never dialled. */
  readonly run: Run | null;
  /** Why the command could not do all of its job, whatever the take showed. */
  readonly problems: readonly string[];
}

/** The files that were named, and the scenarios directly in each folder, in order of name. */
export function findScenarios(paths: readonly string[]): ScenarioFile[] {
  const listed = paths.flatMap((path) => (isFolder(path) ? scenariosIn(path) : path));
  const files = [...new Map(listed.map((path) => [resolve(path), path])).values()].map((path) => ({
    path,
    name: scenarioNameIn(path),
  }));
  // One would overwrite the other's golden and frame log, and its pass would hide a failure.
  const pathsBySlug = new Map<string, string>();
  for (const { path, name } of files) {
    if (name === null) continue;
    const namesake = pathsBySlug.get(slug(name));
    if (namesake) throw new Error(`${namesake} and ${path} are both named ${slug(name)}`);
    pathsBySlug.set(slug(name), path);
  }
  return files;
}

function scenariosIn(folder: string): string[] {
  try {
    const names = readdirSync(folder).filter((name) => SCENARIO_FILE.test(name));
    if (names.length === 0) throw new Error("has no .yaml or .yml file");
    return names.sort().map((name) => join(folder, name));
  } catch (error) {
    throw new Error(`${folder} ${describeFileError(error)}`);
  }
}

/** Runs each scenario in turn. One that cannot run stops no other. */
export async function runSuite(
  files: readonly ScenarioFile[],
  options: SuiteOptions,
): Promise<Attempt[]> {
  const { out, goldenPath, canary, everyMs, signal } = options;
  const isAlone = files.length === 1;
  if (!isAlone && goldenPath !== undefined && !isFolder(goldenPath)) {
    throw new Error(`--golden ${goldenPath} must be a folder, for more than one scenario`);
  }
  const attempts: Attempt[] = [];
  for (const file of files) {
    const suffix = isAlone ? "" : `.${slug(file.name ?? "")}`;
    const frameLog = `${out.replace(/\.json$/i, "")}${suffix}.frames.jsonl`;
    const attempt = await attemptScenario(file, frameLog, options);
    // A take that was stopped says nothing about the agent. If none follows, it becomes overdue.
    if (canary && file.name !== null && !signal.aborted) {
      const untold = await tellStanding(canary, file.name, { result: attempt.result, everyMs });
      if (untold) attempt.problems.push(untold);
    }
    attempts.push(attempt);
    writeResults(out, attempts, isAlone);
    options.onAttempt(attempt);
  }
  return attempts;
}

async function attemptScenario(
  file: ScenarioFile,
  frameLog: string,
  options: RunOptions,
): Promise<Attempt & { problems: string[] }> {
  try {
    if (options.signal.aborted) throw new Error(`stopped before ${file.path}`);
    const run = await runScenario(file.path, frameLog, options);
    const problems = run.problem === null ? [] : [run.problem];
    return { ...file, result: run.conversation.result, run, problems };
  } catch (error) {
    return { ...file, result: "could_not_run", run: null, problems: [(error as Error).message] };
  }
}

/** One recorded run, with a conversation for each take so far. There is none until one is dialled. */
function writeResults(out: string, attempts: readonly Attempt[], isAlone: boolean): void {
  const runs = attempts.flatMap(({ run }) => run ?? []);
  const [first] = runs;
  if (!first) return;
  const results = {
    schema: 1,
    synthetic: true,
    channel: "browser_audio",
    started_at: first.startedAt.toISOString(),
    finished_at: new Date().toISOString(),
    caller: isAlone ? first.conversation.caller : undefined,
    conversations: runs.map(({ conversation }) => conversation),
    not_dialled: attempts.flatMap(({ path, run, problems }) =>
      run ? [] : { file: path, problem: problems[0] },
    ),
  };
  replaceFile(out, `${JSON.stringify(results, null, 2)}\n`);
}
