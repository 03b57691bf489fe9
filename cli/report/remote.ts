import type { Config } from "../../config/config.js";
import { policyOf } from "../../config/policy.js";
import { resolve } from "../../config/setting.js";
import { formatDuration, formatShare } from "../../config/values.js";
import { periodOfSavedReport, type Report } from "../../report/index.js";
import { isoTime } from "../../report/range.js";
import { askServer, refusal } from "../ask-server.js";
import { type ReportFlags, SERVER_SETTINGS } from "./flags.js";

/** Has the server at `url` build the report. */
export async function fetchReport(
  url: string,
  flags: ReportFlags,
  config: Config,
): Promise<Report> {
  const given = { token: flags.token, tokenFile: flags.tokenFile };
  const { token } = resolve(SERVER_SETTINGS, given, process.env, config.settings);
  const { status, text } = await askServer(url, `/api/report?${queryOf(flags, config)}`, token);
  const json = parseJson(text, flags.publicUrl ?? url);
  if (status !== 200 || json?.deadair_report === undefined) {
    throw new Error(`${url} ${refusal("report", status, json?.error, token !== undefined)}`);
  }
  try {
    periodOfSavedReport(json);
    if (!json.summary || !json.warnings) throw new Error("It has no summary.");
  } catch (error) {
    throw new Error(
      `${url} sent a report that cannot be read. ${(error as Error).message} Use the same release of deadair as the server.`,
    );
  }
  return json as Report;
}

function queryOf(flags: ReportFlags, config: Config): URLSearchParams {
  const values = {
    from: flags.from === undefined ? undefined : isoTime(flags.from),
    to: flags.to === undefined ? undefined : isoTime(flags.to),
    agent: flags.agent,
    environment: flags.environment,
    vantage: flags.vantage,
    synthetic: flags.includeSynthetic ? "true" : undefined,
    service_version: flags.serviceVersion,
    baseline_version: flags.baselineVersion,
  };
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) if (value) query.set(name, value);
  for (const spec of [...specsInFile(flags, config), ...(flags.objective ?? [])])
    query.append("objective", spec);
  return query;
}

/** The server keeps its own objective for a wait that the file here leaves out. */
function specsInFile(flags: ReportFlags, { policies }: Config): string[] {
  const { objectives } = policyOf(policies, flags.agent ?? null);
  return objectives.flatMap(({ isSet, wait, vantage, thresholdMs, target }) =>
    isSet && target !== null && (vantage === "server" || vantage === flags.vantage)
      ? `wait=${wait},within=${formatDuration(thresholdMs)},target=${formatShare(target)}`
      : [],
  );
}

/** The server's links are paths, and the report will be read elsewhere. */
function parseJson(text: string, baseUrl: string): (Partial<Report> & { error?: unknown }) | null {
  try {
    return JSON.parse(text, (key, value) =>
      key === "url" && typeof value === "string" && value.startsWith("/") ? baseUrl + value : value,
    );
  } catch {
    return null;
  }
}
