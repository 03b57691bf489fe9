import { DEFAULT_URLS, type MonitoringOptions } from "../config/monitoring.js";
import { DEFAULT_OBJECTIVES, type Objective } from "../config/objectives.js";
import { THRESHOLDS, type Thresholds } from "../config/thresholds.js";

export interface AlertSettings {
  readonly objectives: readonly Objective[];
  readonly thresholds: Thresholds;
  readonly agentsWithoutConfirmations: readonly string[];
  /** The three addresses that links are made from. None ends in a slash. */
  readonly publicUrl: string;
  readonly grafanaUrl: string;
  readonly runbookUrl: string;
}

function objectivesOf(given: readonly Objective[]): Objective[] {
  const scope = ({ wait, vantage, agent }: Objective): string =>
    `${wait} from the ${vantage} vantage${agent === null ? "" : ` of ${JSON.stringify(agent)}`}`;
  const scopes = given.map(scope);
  const repeated = scopes.find((each, position) => scopes.indexOf(each) !== position);
  if (repeated) throw new Error(`--objective is given twice for ${repeated}.`);
  const defaults = Object.values(DEFAULT_OBJECTIVES);
  return [...defaults.filter((objective) => !scopes.includes(scope(objective))), ...given];
}

export function alertSettings(options: MonitoringOptions = {}): AlertSettings {
  const { publicUrl = DEFAULT_URLS.publicUrl, grafanaUrl = DEFAULT_URLS.grafanaUrl } = options;
  const thresholds = Object.entries(THRESHOLDS).map(([name, { value }]) => [name, value]);
  return {
    objectives: objectivesOf(options.objective ?? []),
    thresholds: Object.fromEntries([...thresholds, ...(options.threshold ?? [])]) as Thresholds,
    agentsWithoutConfirmations: options.withoutConfirmations ?? [],
    publicUrl,
    grafanaUrl,
    runbookUrl: options.runbookUrl ?? `${publicUrl}/runbooks`,
  };
}

/** A duration as Prometheus writes it, in the largest unit that holds it whole. */
export function durationText(seconds: number): string {
  if (seconds % 3600 === 0) return `${seconds / 3600}h`;
  return seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`;
}
