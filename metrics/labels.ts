import { GUARD_DECISIONS, SOURCES } from "../processor/model/evidence.js";
import {
  DELIVERIES,
  GAP_KINDS,
  OUTCOMES,
  ROLES,
  TRIGGERS,
  VANTAGES,
} from "../processor/model/verdict.js";

/** Stands for a name that the evidence did not give. */
export const UNKNOWN = "unknown";
/** Stands for every name past a limit, so that totals stay whole. */
export const OVERFLOW = "(other)";
/** To Prometheus an empty label is no label, so it is neither stored nor exposed. */
export const NO_ENVIRONMENT = "";

export const MAX_AGENTS = 50;
/** For each agent, and for each of the two provider labels. */
export const MAX_PROVIDERS = 8;
/** For each agent. */
export const MAX_TOOLS = 20;
/** For each agent. */
export const MAX_ENVIRONMENTS = 8;
/** For each agent, the tools with an open yes. They do not compete with the tools that are timed. */
export const MAX_ACCEPTED_TOOLS = 50;
/** Test calls' scenarios, over all agents. */
export const MAX_SCENARIOS = 200;
export const MAX_NAME_LENGTH = 256;
/** A name that has not been seen for this long gives up its place, once another needs it. */
export const NAME_IDLE_MS = 24 * 3600e3;

/** An objective's threshold has to be one of these. Bounds may be added, and never removed. */
export const BUCKETS_SECONDS: readonly number[] = [
  0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 15, 20, 30, 60,
];

export const WAITS = ["first_audio", "answer"] as const;
export type Wait = (typeof WAITS)[number];

export interface Label {
  /** Every value that it can take. Absent where the value is a name from the evidence. */
  readonly values?: readonly string[];
  /** The values exposed at 0 from the start, if not all. The rest follow once an agent has them. */
  readonly initial?: readonly string[];
  /** Its value where the evidence gave none, if not `UNKNOWN`. */
  readonly unset?: string;
}

export const oneOf = (...values: readonly string[]): Label => ({ values });

export const NAME: Label = { initial: [] };

/** The labels that every number about calls starts with. */
export const CALL_LABELS = {
  agent: NAME,
  synthetic: { values: ["false", "true"], initial: ["false"] },
  environment: { ...NAME, unset: NO_ENVIRONMENT },
} satisfies Record<string, Label>;

export const LABELS = {
  vantage: { values: VANTAGES, initial: ["server"] },
  delivery: oneOf(...DELIVERIES),
  role: oneOf(...ROLES),
  trigger: oneOf(...TRIGGERS),
  outcome: oneOf(...OUTCOMES),
  cache: oneOf("hit", "miss", "streamed", UNKNOWN),
  source: oneOf(...SOURCES),
  guardDecision: oneOf(...GUARD_DECISIONS),
  gap: oneOf(...GAP_KINDS),
  channel: oneOf("webhook", "verdict-spans"),
} satisfies Record<string, Label>;
