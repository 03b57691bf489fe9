import {
  DIMENSIONS,
  type Dimension,
  type Profile,
  type Quantity,
  type Sums,
  WORK_KINDS,
  type WorkKind,
  type WorkSums,
} from "../shape.js";
import { sumOf } from "../statistics.js";
import { type Blame, blame, type Part } from "./blame.js";
import { type Effect, effectsIn } from "./effects.js";
import { MAX_NAMES } from "./profile.js";
import { type Sample, type Sampler, samplerOf } from "./sample.js";
import { countOf, type Examples, meanOf, totalOf } from "./sums.js";

// The mean wait is the sum of speech, other, and for each tool and model its runs in a turn times
// the length of a run. Each of those is fitted by itself, free of the others' noise.

/** The chance of a false rise that all of the fits share, for each of the two kinds of shift. */
export const RISK = 0.015;
/** Less than this for a turn or a run is no change, however sure. */
const SMALLEST_EACH_MS = 50;
/** Rises that falls of the same kind nearly cancel are a swap, and no cause. */
const SMALLEST_NET_SHARE = 0.25;
/** How many standard errors a stage must rise by for more runs to be blamed. */
const STAGE_Z = 2.5;

const OF_SPEECH: readonly Dimension[] = ["tts_provider", "tts_model", "cache", "voice"];
/** Work comes before speech: a tool's answer is seldom cached, but the cache does not slow the tool. */
const OF_WORK = DIMENSIONS.filter((dimension) => !OF_SPEECH.includes(dimension));
const SEARCHED: Readonly<Record<Part["kind"], readonly Dimension[]>> = {
  tool: OF_WORK,
  model: OF_WORK,
  speech: [...new Set<Dimension>(["tts_provider", ...DIMENSIONS])],
  other: [...OF_WORK, "tts_provider"],
  whole: DIMENSIONS,
};

/** Takes the difference between two profiles apart. */
export class CauseSearch {
  readonly #before: Profile;
  readonly #now: Profile;
  readonly #sampler: Sampler;
  readonly #risk: number;

  constructor(before: Profile, now: Profile, examples: Examples) {
    this.#before = before;
    this.#now = now;
    this.#sampler = samplerOf(before, now, examples);
    this.#risk = RISK / (2 + 2 * (now.work.tool.length + now.work.model.length));
  }

  /** For a quantity that has no stages. */
  whole(quantity: Quantity): Blame[] {
    return this.#blamesIn(quantity, { kind: "whole" });
  }

  answer(): Blame[] {
    const hasSpeech = this.#reportsAlike("has_speech");
    const [hadModels, hasModels] = [this.#before, this.#now].map(
      ({ work }) => work.model.length > 0,
    );
    const hasWork = this.#reportsAlike("has_work") && hadModels === hasModels;
    const work = WORK_KINDS.map((kind) => this.#work(kind));
    const lengths = work.flatMap(({ lengths }) => lengths);
    const speech = hasSpeech ? this.#blamesIn("speech", { kind: "speech" }) : [];
    if (hasSpeech && hasWork) {
      const other = this.#blamesIn("other", { kind: "other" });
      return withNetMixes([...lengths, ...work.flatMap(({ uses }) => uses), ...speech, ...other]);
    }
    // Work that is reported only now was in `other` before, so the two can only be compared together.
    const rest = hasSpeech ? this.#blamesIn("rest", { kind: "other" }) : this.whole("answer");
    return withNetMixes([
      ...lengths,
      ...speech,
      ...limitedTo(rest, msOf(rest.filter(isRise)) - msOf(lengths)),
    ]);
  }

  #sample(quantity: Quantity): Sample {
    return this.#sampler(this.#before.quantities[quantity], this.#now.quantities[quantity]);
  }

  #effectsIn(sample: Sample, part: Part, traffic = this.#sample("answer")): Effect[] {
    return effectsIn(sample, { dimensions: SEARCHED[part.kind], risk: this.#risk, traffic })
      .effects;
  }

  #blamesIn(quantity: Quantity, part: Part): Blame[] {
    const sample = this.#sample(quantity);
    const isShare = quantity === "unanswered" || quantity === "abandoned";
    return this.#effectsIn(sample, part, sample)
      .filter((effect) => isShare || matters(effect))
      .map((effect) => blame(effect, sample, part));
  }

  /** Whether both periods report a stage, and as often, but for a change in the mix of agents. */
  #reportsAlike(quantity: "has_speech" | "has_work"): boolean {
    if ([this.#before, this.#now].some(({ quantities }) => totalOf(quantities[quantity]) === 0))
      return false;
    return this.#effectsIn(this.#sample(quantity), { kind: "other" }).every(
      ({ change, scope, amount }) =>
        Math.abs(amount) < 0.01 || (change !== "slower" && scope?.dimension === "agent"),
    );
  }

  /** What changes in the length of runs did, and what changes in their number did. */
  #work(kind: WorkKind): { lengths: Blame[]; uses: Blame[] } {
    const [lengths, mixes, uses]: [Blame[], Blame[], Blame[]] = [[], [], []];
    let usesMs = 0;
    for (const [before, now] of this.#pairs(kind)) {
      const part = { kind, name: now.name };
      const waited = this.#sampler(before.waited, now.waited);
      const slowed = this.#effectsIn(waited, part).filter(matters);
      for (const effect of slowed) {
        lengths.push(blame({ ...effect, amount: effect.amount * meanOf(now.runs) }, waited, part));
      }

      // What a run would take if none had slowed, so that no millisecond counts under both headings.
      const addedMs = sumOf(slowed, ({ amount }) => amount) * countOf(now.waited);
      const runMs =
        (totalOf(before.waited) + totalOf(now.waited) - addedMs) /
        (countOf(before.waited) + countOf(now.waited));
      usesMs += runMs * (meanOf(now.runs) - meanOf(before.runs));
      const runs = this.#sampler(before.runs, now.runs);
      for (const effect of this.#effectsIn(runs, part)) {
        const { culprit, ...found } = blame(
          { ...effect, amount: effect.amount * runMs },
          runs,
          part,
        );
        const change = countOf(before.waited) === 0 ? "new" : "more";
        if (culprit?.kind === kind) uses.push({ ...found, culprit: { ...culprit, change } });
        else mixes.push({ ...found, culprit });
      }
    }
    // One that takes another's place adds only the difference.
    const netMs = usesMs - msOf(mixes);
    const isSure = netMs > STAGE_Z * this.#errorOf(kind === "tool" ? "tools" : "model");
    return { lengths, uses: [...mixes, ...limitedTo(uses.filter(isRise), isSure ? netMs : 0)] };
  }

  /** Each name's sums before and now. One that a full list lacks may have run, and is left out. */
  #pairs(kind: WorkKind): [WorkSums, WorkSums][] {
    const names = new Set(
      [...this.#now.work[kind], ...this.#before.work[kind]].map(({ name }) => name),
    );
    return [...names].flatMap((name): [WorkSums, WorkSums][] => {
      const [before, now] = [this.#before, this.#now].map(
        ({ work, quantities }) =>
          work[kind].find((sums) => sums.name === name) ??
          (work[kind].length < MAX_NAMES && neverRun(name, quantities.answer)),
      );
      return before && now ? [[before, now]] : [];
    });
  }

  #errorOf(quantity: Quantity): number {
    const sums = [this.#before, this.#now].map(({ quantities }) => quantities[quantity]);
    return Math.sqrt(sumOf(sums, (one) => one.call_variance / countOf(one)));
  }
}

function neverRun(name: string | null, answers: Sums): WorkSums {
  const zeroes = answers.n.map(() => 0);
  return {
    name,
    waited: { cells: [], n: [], mean: [], squares: [], call_variance: 0, call_size: 1 },
    runs: { ...answers, mean: zeroes, squares: zeroes, call_variance: 0 },
  };
}

export function matters({ each }: Effect): boolean {
  return Math.abs(each) >= SMALLEST_EACH_MS;
}

function isRise({ ms }: Blame): boolean {
  return ms > 0;
}

export function msOf(blames: readonly { readonly ms: number }[]): number {
  return sumOf(blames, ({ ms }) => ms);
}

/** Shrinks the rises so that they add up to at most `netMs`. */
function limitedTo(blames: readonly Blame[], netMs: number): Blame[] {
  const share = Math.min(1, netMs / msOf(blames.filter(isRise)));
  const kept = share >= SMALLEST_NET_SHARE ? share : 0;
  return blames.map((one) => (isRise(one) ? { ...one, ms: one.ms * kept } : one));
}

/** More calls of one agent bring more of its tools and less of another's: only the balance counts. */
function withNetMixes(blames: readonly Blame[]): Blame[] {
  const mixOf = ({ culprit }: Blame): Dimension | undefined =>
    DIMENSIONS.find((dimension) => dimension === culprit?.kind && culprit.change !== "slower");
  return [...new Set(blames.map(mixOf))].flatMap((dimension) => {
    const own = blames.filter((one) => mixOf(one) === dimension);
    if (!dimension || msOf(own) <= 0) return own;
    return limitedTo(own.filter(isRise), msOf(own));
  });
}
