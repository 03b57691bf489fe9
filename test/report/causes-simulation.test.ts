import { expect, it } from "vitest";
import { Random } from "../../simulator/random.js";
import {
  compareWeeks,
  MODELS,
  only,
  PROVIDERS,
  slowModel,
  slowOther,
  slowSpeech,
  slowTool,
  TOOLS,
  type Week,
} from "./weeks.js";

const KINDS = ["tool", "model", "speech", "service_version"] as const;
type Kind = (typeof KINDS)[number];

/** A change that adds about `meanMs` to the mean wait. Each divisor is how often a turn meets it. */
function planted(kind: Kind, meanMs: number, random: Random) {
  const pick = (names: object) => random.pick(Object.keys(names) as [string]);
  const [tool, model, provider] = [pick(TOOLS), pick(MODELS), pick(PROVIDERS)];
  return {
    tool: { value: tool, plant: slowTool(tool, meanMs / 0.125) },
    model: { value: model, plant: slowModel(model, meanMs / 0.75) },
    speech: { value: provider, plant: slowSpeech(provider, meanMs * 3) },
    service_version: {
      value: "1.1",
      plant: only({ service_version: "1.1" }, slowOther(meanMs * 2)),
    },
  }[kind];
}

/** From 300 turns upward, with waits from tight to heavy-tailed, and a release in some weeks. */
function pairOf(random: Random, hasRelease: boolean): [Week, Week] {
  const week = {
    turns: random.pick([300, 300, 300, 600, 1500]),
    spread: random.between(0.25, 0.9),
  };
  const versions = random.pick<Week["versions"]>([["1.0"], ["1.1"], ["1.0", "1.1"]]);
  return [week, { ...week, versions: hasRelease ? ["1.0", "1.1"] : versions }];
}

it("names the planted cause first in at least 95 of 100 pairs of weeks, beside a smaller change", async () => {
  const misses = [];
  for (let seed = 0; seed < 100; seed++) {
    const random = new Random(seed, 3);
    const kind = KINDS[seed % 4] as Kind;
    const otherKind = KINDS[(seed + random.integer(1, 3)) % 4] as Kind;
    const meanMs = random.between(120, 600);
    const main = planted(kind, meanMs, random);
    const smaller = planted(otherKind, meanMs * random.between(0.15, 0.4), random);
    const [before, now] = pairOf(random, [kind, otherKind].includes("service_version"));
    const report = await compareWeeks(seed, before, {
      ...now,
      plants: [main.plant, smaller.plant],
    });
    const [first] = report.comparison.causes;
    if (first?.kind !== kind || first.value !== main.value) {
      misses.push(`seed ${seed}, ${kind} ${main.value}: ${report.summary.text}`);
    }
  }
  expect(misses.length, misses.join("\n")).toBeLessThanOrEqual(5);
}, 120_000);

it("names a cause in at most 5 of 100 pairs of weeks in which nothing was planted", async () => {
  const named = [];
  for (let seed = 100; seed < 200; seed++) {
    const report = await compareWeeks(seed, ...pairOf(new Random(seed, 3), false));
    if (report.comparison.causes.length > 0) named.push(`seed ${seed}: ${report.summary.text}`);
  }
  expect(named.length, named.join("\n")).toBeLessThanOrEqual(5);
}, 120_000);
