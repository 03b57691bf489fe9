import { mergeVerdicts, type Verdicts } from "../../processor/model/verdict.js";
import type { ReportOptions } from "../../report/index.js";
import { Random } from "../../simulator/random.js";
import { call, DAY_MS, reportOn, WEEK_START_MS } from "./traffic.js";

export const TOOLS = { find_order: 400, get_balance: 250, file_dispute: 900, send_receipt: 150 };
export const MODELS = { large: 700, small: 350 };
export const PROVIDERS = { cartesia: 220, deepgram: 300, azure: 380 };

/** One turn before its waits are added up, with its call's fields. Times are in milliseconds. */
export interface Draft {
  agent: string;
  service_version: string;
  language: string | null;
  tts_provider: string;
  cache: "hit" | "miss";
  tools: { name: string; ms: number }[];
  models: { name: string; ms: number }[];
  speech: number;
  other: number;
}

export type Plant = (turn: Draft, random: Random) => void;

export interface Week {
  turns?: number;
  /** On a log scale. At 1, one wait in twenty is over five times the median. */
  spread?: number;
  agents?: [string, ...string[]];
  versions?: [string, ...string[]];
  providers?: [string, ...string[]];
  language?: string | null;
  cacheHits?: number;
  reportsWork?: boolean;
  plants?: Plant[];
}

const slowerRuns = (runs: Draft["tools"], name: string, byMs: number) => {
  for (const run of runs) if (run.name === name) run.ms += byMs;
};

export const slowTool =
  (name: string, byMs: number): Plant =>
  (turn) =>
    slowerRuns(turn.tools, name, byMs);
export const slowModel =
  (name: string, byMs: number): Plant =>
  (turn) =>
    slowerRuns(turn.models, name, byMs);
export const slowSpeech =
  (provider: string, byMs: number): Plant =>
  (turn) => {
    if (turn.tts_provider === provider) turn.speech += byMs;
  };
export const slowOther =
  (byMs: number): Plant =>
  (turn) => {
    turn.other += byMs;
  };
export const hideModels: Plant = (turn) => {
  for (const { ms } of turn.models.splice(0)) turn.other += ms;
};
export const only =
  (fields: Partial<Draft>, plant: Plant): Plant =>
  (turn, random) => {
    if (Object.entries(fields).every(([name, value]) => turn[name as keyof Draft] === value))
      plant(turn, random);
  };

/** Calls of 1 to 9 turns, which share a pace. A tool's answer is never cached, as in real traffic. */
export function* draftWeek(seed: number, week: Week = {}): Generator<Draft[]> {
  const { turns = 300, spread = 0.35, cacheHits = 0.4, language = "en-US", plants = [] } = week;
  const random = new Random(seed, 1);
  const namesOf = (medians: object) => Object.keys(medians) as [string, ...string[]];
  for (let made = 0; made < turns; ) {
    const agent = random.pick(week.agents ?? ["bank", "cards"]);
    const service_version = random.pick(week.versions ?? ["1.0"]);
    const tts_provider = random.pick(week.providers ?? namesOf(PROVIDERS));
    const model = random.pick(namesOf(MODELS));
    const pace = random.around(1, 0.15);
    const run = (name: string, medians: Record<string, number>) => ({
      name,
      ms: random.around((medians[name] ?? 300) * pace, spread),
    });
    const length = Math.min(random.integer(1, 9), turns - made);
    made += length;
    yield Array.from({ length }, () => {
      const tools = random.chance(0.5) ? [run(random.pick(namesOf(TOOLS)), TOOLS)] : [];
      const models = [run(model, MODELS), ...tools.map(() => run(model, MODELS))];
      const cache = tools.length === 0 && random.chance(cacheHits) ? "hit" : "miss";
      const speech = cache === "hit" ? 10 : run(tts_provider, PROVIDERS).ms;
      const other = random.around(120 * pace, spread);
      const turn: Draft = {
        agent,
        service_version,
        language,
        tts_provider,
        cache,
        tools,
        models,
        speech,
        other,
      };
      for (const plant of plants) plant(turn, random);
      return turn;
    });
  }
}

export function* weekOf(seed: number, week: Week = {}): Generator<Verdicts> {
  const random = new Random(seed, 2);
  for (const drafts of draftWeek(seed, week)) {
    const [{ agent, service_version, language }] = drafts as [Draft];
    const at_ms = WEEK_START_MS + random.between(0, 6 * DAY_MS);
    const turns = drafts.map((draft) => judged(draft, week.reportsWork ?? true));
    yield call(turns, { agent, service_version, language, at_ms });
  }
}

function judged(
  { tools, models, speech, other, tts_provider, cache }: Draft,
  reportsWork: boolean,
) {
  const total = (runs: Draft["tools"]) => runs.reduce((sum, { ms }) => sum + ms, 0);
  const answer_ms = total(tools) + total(models) + speech + other;
  // A filler covers each tool.
  const first_audio_ms = tools.length > 0 ? (models[0]?.ms ?? 0) + other : answer_ms;
  const turn = { answer_ms, first_audio_ms, tts_provider, cache };
  if (!reportsWork) {
    return {
      ...turn,
      answer_stages_ms: { tools: null, model: null, speech, other: answer_ms - speech },
    };
  }
  const waited = (runs: Draft["tools"]) => runs.map((run) => ({ ...run, waited_ms: run.ms }));
  const answer_stages_ms = { tools: total(tools), model: total(models), speech, other };
  return { ...turn, tools: waited(tools), models: waited(models), answer_stages_ms };
}

export function compareWeeks(seed: number, before: Week, now: Week, options: ReportOptions = {}) {
  const baseline = {
    file: "before.jsonl",
    batches: [mergeVerdicts([...weekOf(2 * seed, before)])],
  };
  return reportOn([mergeVerdicts([...weekOf(2 * seed + 1, now)])], { ...options, baseline });
}
