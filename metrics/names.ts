import {
  MAX_ACCEPTED_TOOLS,
  MAX_AGENTS,
  MAX_ENVIRONMENTS,
  MAX_NAME_LENGTH,
  MAX_PROVIDERS,
  MAX_TOOLS,
  NAME_IDLE_MS,
  NO_ENVIRONMENT,
  OVERFLOW,
  UNKNOWN,
} from "./labels.js";
import type { Labels } from "./metric.js";

/** The labels in which each agent has places of its own, and how many. */
const LIMITS = {
  environment: MAX_ENVIRONMENTS,
  tts_provider: MAX_PROVIDERS,
  provider: MAX_PROVIDERS,
  tool: MAX_TOOLS,
  accepted_tool: MAX_ACCEPTED_TOOLS,
};
type InnerLabel = keyof typeof LIMITS;
const INNER_LABELS = Object.keys(LIMITS) as InnerLabel[];

/** The names in the user's configuration. Rules match on them, so no limit applies to them. */
export interface ReservedNames {
  readonly agents: ReadonlySet<string>;
  readonly tools: ReadonlySet<string>;
  readonly environments?: ReadonlySet<string>;
}

const NO_NAMES: ReadonlySet<string> = new Set();

/** The names that have a value of their own in one label. */
class Places {
  readonly #seenAtMs = new Map<string, number>();

  constructor(
    readonly limit: number,
    readonly reserved: ReadonlySet<string>,
    readonly onFreed: (name: string) => void,
  ) {}

  holds(label: string): boolean {
    return (
      this.#seenAtMs.has(label) ||
      this.reserved.has(label) ||
      label === UNKNOWN ||
      label === OVERFLOW
    );
  }

  label(
    name: string | null | undefined,
    seenAtMs: number,
    nowMs: number,
    limit = this.limit,
  ): string {
    if (!name || name === UNKNOWN) return UNKNOWN;
    if (this.reserved.has(name)) return name;
    const earlierMs = this.#seenAtMs.get(name);
    if (earlierMs === undefined) {
      if (name === OVERFLOW || name.length > MAX_NAME_LENGTH) return OVERFLOW;
      this.#makeRoom(Math.min(seenAtMs, nowMs - NAME_IDLE_MS));
      if (this.#seenAtMs.size >= limit) return OVERFLOW;
    } else if (earlierMs >= seenAtMs) return name;
    this.#seenAtMs.set(name, seenAtMs);
    return name;
  }

  /** Frees names last seen before `beforeMs`, the longest unseen first. */
  #makeRoom(beforeMs: number): void {
    while (this.#seenAtMs.size >= this.limit) {
      let [oldest, oldestMs] = ["", beforeMs];
      for (const [name, atMs] of this.#seenAtMs)
        if (atMs < oldestMs) [oldest, oldestMs] = [name, atMs];
      if (!this.#seenAtMs.delete(oldest)) return;
      this.onFreed(oldest);
    }
  }
}

/** Bounds the label values that come from evidence, and with them the series and the memory. */
export class Names {
  /** How many names have given up their place. What was built before it last rose is out of date. */
  freed = 0;
  readonly #byAgent = new Map<string, Record<InnerLabel, Places>>();
  readonly #agents: Places;
  readonly #reserved: Partial<Record<InnerLabel, ReadonlySet<string>>>;

  constructor(
    readonly now: () => number,
    { agents, tools, environments }: ReservedNames = { agents: NO_NAMES, tools: NO_NAMES },
  ) {
    this.#reserved = { tool: tools, accepted_tool: tools, environment: environments };
    this.#agents = new Places(MAX_AGENTS, agents, (agent) => {
      this.#byAgent.delete(agent);
      this.freed += 1;
    });
  }

  /** The label of an agent that is seen now, or was at `seenAtMs`. */
  agent(name: string | null | undefined, seenAtMs?: number): string {
    const nowMs = this.now();
    return this.#agents.label(name, seenAtMs ?? nowMs, nowMs);
  }

  /** The label of one of an agent's providers or tools, which is seen now. */
  within(agent: string, label: InnerLabel, name: string | null): string {
    const nowMs = this.now();
    return this.#placesOf(agent)[label].label(name, nowMs, nowMs);
  }

  environment(agent: string, name: string | undefined): string {
    return name ? this.within(agent, "environment", name) : NO_ENVIRONMENT;
  }

  /**
   * Notes the names of a stored series. Those of a live one are held even past the limit, since
   * another node may have admitted them, and their counters have to carry on.
   */
  keep(labels: Labels, seenAtMs: number, nowMs: number): void {
    const { agent = UNKNOWN } = labels;
    const limit = seenAtMs >= nowMs - NAME_IDLE_MS ? Infinity : undefined;
    if (this.#agents.label(agent, seenAtMs, nowMs, limit) !== agent) return;
    for (const label of INNER_LABELS) {
      this.#placesOf(agent)[label].label(labels[label], seenAtMs, nowMs, limit);
    }
  }

  /** Whether every name in a series has a place. */
  hold(labels: Labels): boolean {
    const { agent = UNKNOWN } = labels;
    return (
      this.#agents.holds(agent) &&
      INNER_LABELS.every((label) => this.#placesOf(agent)[label].holds(labels[label] || UNKNOWN))
    );
  }

  #placesOf(agent: string): Record<InnerLabel, Places> {
    let places = this.#byAgent.get(agent);
    if (!places) {
      places = Object.fromEntries(
        INNER_LABELS.map((label) => [
          label,
          new Places(LIMITS[label], this.#reserved[label] ?? NO_NAMES, () => this.freed++),
        ]),
      ) as Record<InnerLabel, Places>;
      this.#byAgent.set(agent, places);
    }
    return places;
  }
}
