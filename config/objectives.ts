import { InvalidArgumentError } from "commander";
import { named, parseDurationMs, parseShare, parseText, splitPair } from "./values.js";

export const WAITS = ["first_audio", "answer"] as const;
export type Wait = (typeof WAITS)[number];
export const VANTAGES = ["server", "caller"] as const;

export interface Objective {
  readonly wait: Wait;
  readonly vantage: (typeof VANTAGES)[number];
  /** Null for every agent that has no objective of its own for this wait and vantage. */
  readonly agent: string | null;
  readonly thresholdMs: number;
  /** The share of turns that must be within the threshold, between 0 and 1. Null turns it off. */
  readonly target: number | null;
}

/** One for each wait, and none of them off. */
export type Objectives = Readonly<Record<Wait, Objective & { readonly target: number }>>;

export const DEFAULT_OBJECTIVES: Objectives = {
  first_audio: {
    wait: "first_audio",
    vantage: "server",
    agent: null,
    thresholdMs: 2000,
    target: 0.95,
  },
  answer: { wait: "answer", vantage: "server", agent: null, thresholdMs: 8000, target: 0.95 },
};

/** As much of an objective as the user gave. */
export type GivenObjective = Pick<Objective, "wait"> & Partial<Objective>;

const KEYS = ["wait", "within", "target", "vantage", "agent"] as const;

export function objectiveFields(text: string): [(typeof KEYS)[number], string][] {
  // Only a comma before another key separates, so that an agent's name may hold one.
  const pairs = text.split(/,(?=\s*[\w-]+\s*=)/).map(splitPair);
  return pairs.map(([key, value]) => [named("each key", KEYS, key), value]);
}

export function parseObjective(text: string): GivenObjective {
  const { wait: name, within, target, vantage, agent } = Object.fromEntries(objectiveFields(text));
  const wait = WAITS.find((known) => known === name);
  if (!wait) {
    throw new InvalidArgumentError(
      `Expected wait to be one of ${WAITS.join(", ")}, as in wait=first_audio,within=3s,target=99%.`,
    );
  }
  return {
    wait,
    ...(vantage !== undefined && { vantage: named("vantage", VANTAGES, vantage) }),
    ...(agent !== undefined && { agent: parseText(agent) }),
    ...(within !== undefined && { thresholdMs: parseWithinMs(within) }),
    ...(target !== undefined && { target: parseTarget(target) }),
  };
}

export function parseWithinMs(text: string): number {
  const thresholdMs = parseDurationMs(text);
  if (thresholdMs > 0) return thresholdMs;
  throw new InvalidArgumentError("Expected within to be above 0.");
}

export function parseTarget(text: string): number | null {
  const target = text === "off" ? null : parseShare(text);
  if (target === 1) throw new InvalidArgumentError("A target of 100% leaves no budget.");
  return target;
}

/** Refuses what a report would otherwise ignore without a word. */
export function parseReportObjective(text: string): GivenObjective {
  const given = parseObjective(text);
  if (!given.agent && given.vantage !== "caller" && given.target !== null) return given;
  throw new InvalidArgumentError(
    "A report has one objective for each wait. agent, vantage=caller and target=off are for the alerts of `deadair init`.",
  );
}

/** A report's objectives. What a later one leaves out stays as it was. */
export function objectivesWith(given: readonly GivenObjective[]): Objectives {
  const objectives = { ...DEFAULT_OBJECTIVES };
  for (const change of given) {
    const earlier = objectives[change.wait];
    objectives[change.wait] = { ...earlier, ...change, target: change.target ?? earlier.target };
  }
  return objectives;
}
