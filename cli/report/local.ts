import { judgeFiles } from "../../audit/judge-files.js";
import { printable } from "../../audit/output.js";
import { createProgressBar } from "../../audit/progress.js";
import type { Config } from "../../config/config.js";
import { resolve } from "../../config/setting.js";
import type { Verdicts } from "../../processor/model/verdict.js";
import { readBaseline } from "../../report/baseline.js";
import {
  type Report,
  type ReportOptions,
  reportOfBatches,
  reportOfStore,
  weekUnlessGiven,
} from "../../report/index.js";
import type { RetainedReader } from "../../store/store.js";
import { judgingOptions } from "../judging.js";
import { objectivesOf, publicUrlOf, type ReportFlags, STORE_SETTINGS } from "./flags.js";

/** Builds the report here, from files or else from a store. */
export async function buildReport(
  paths: readonly string[],
  flags: ReportFlags,
  config: Config,
): Promise<Report> {
  const options: ReportOptions = {
    vantage: flags.vantage,
    agent: flags.agent,
    environment: flags.environment,
    serviceVersion: flags.serviceVersion,
    baselineVersion: flags.baselineVersion,
    includeSynthetic: flags.includeSynthetic,
    ...objectivesOf(flags, config),
    baseUrl: publicUrlOf(flags, config),
    baseline: await readBaseline(flags.baseline ?? [], (files) => judge(files, flags, config)),
  };
  if (paths.length > 0) {
    const range = { fromMs: flags.from ?? -Infinity, toMs: flags.to ?? Infinity };
    return reportOfBatches(judge(paths, flags, config), range, options);
  }
  const range = weekUnlessGiven({ fromMs: flags.from, toMs: flags.to }, Date.now());
  const store = await openStore(flags, config);
  try {
    const retainedFromMs = await store.retainedFromMs();
    return await reportOfStore(store, range, { ...options, retainedFromMs });
  } finally {
    await store.close();
  }
}

async function* judge(
  paths: readonly string[],
  flags: ReportFlags,
  config: Config,
): AsyncIterable<Verdicts> {
  const progress = createProgressBar(process.stderr, Date.now);
  try {
    yield* judgeFiles(paths, {
      ...judgingOptions(flags, config),
      onProgress: progress.show,
      onWarning: ({ file, line, message }) => {
        progress.clear();
        console.error(printable(`deadair: ${file}:${line}: ${message}`));
      },
    });
  } finally {
    progress.clear();
  }
}

/** Each driver is loaded only when it is needed. */
async function openStore(
  { data: folder, postgres: url, postgresFile }: ReportFlags,
  config: Config,
): Promise<RetainedReader> {
  const given = { data: folder, postgres: url, postgresFile };
  const { data, postgres } = resolve(STORE_SETTINGS, given, process.env, config.settings);
  // A folder that is named outright wins over a database that is not.
  if (postgres !== undefined && folder === undefined) {
    return (await import("../../store/postgres/index.js")).openPostgresReader(postgres);
  }
  return (await import("../../store/sqlite/index.js")).openEmbeddedReader(data);
}
