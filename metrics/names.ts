import {
  MAX_AGENTS,
  MAX_NAME_LENGTH,
  MAX_PROVIDERS,
  NAME_IDLE_MS,
  OVERFLOW,
  UNKNOWN,
} from "./labels.js";
import type { Labels } from "./metric.js";

const PROVIDER_LABELS = ["tts_provider", "provider"] as const;
type ProviderLabel = (typeof PROVIDER_LABELS)[number];

/** The names that have a value of their own in one label. */
class Places {
  readonly #seenAtMs = new Map<string, number>();

  constructor(
    readonly limit: number,
    readonly onFreed: (name: string) => void,
  ) {}

  holds(label: string): boolean {
    return this.#seenAtMs.has(label) || label === UNKNOWN || label === OVERFLOW;
  }

  label(
    name: string | null | undefined,
    seenAtMs: number,
    nowMs: number,
    limit = this.limit,
  ): string {
    if (!name || name === UNKNOWN) return UNKNOWN;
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
  readonly #providers = new Map<string, Record<ProviderLabel, Places>>();
  readonly #agents = new Places(MAX_AGENTS, (agent) => {
    this.#providers.delete(agent);
    this.freed += 1;
  });

  constructor(readonly now: () => number) {}

  /** The label of an agent that is seen now, or was at `seenAtMs`. */
  agent(name: string | null | undefined, seenAtMs?: number): string {
    const nowMs = this.now();
    return this.#agents.label(name, seenAtMs ?? nowMs, nowMs);
  }

  provider(agentLabel: string, label: ProviderLabel, name: string | null): string {
    const nowMs = this.now();
    return this.#providersOf(agentLabel)[label].label(name, nowMs, nowMs);
  }

  /**
   * Notes the names of a stored series. Those of a live one are held even past the limit, since
   * another node may have admitted them, and their counters have to carry on.
   */
  keep(labels: Labels, seenAtMs: number, nowMs: number): void {
    const { agent = UNKNOWN } = labels;
    const limit = seenAtMs >= nowMs - NAME_IDLE_MS ? Infinity : undefined;
    if (this.#agents.label(agent, seenAtMs, nowMs, limit) !== agent) return;
    for (const label of PROVIDER_LABELS) {
      this.#providersOf(agent)[label].label(labels[label], seenAtMs, nowMs, limit);
    }
  }

  /** Whether every name in a series has a place. */
  hold(labels: Labels): boolean {
    const { agent = UNKNOWN } = labels;
    return (
      this.#agents.holds(agent) &&
      PROVIDER_LABELS.every((label) =>
        this.#providersOf(agent)[label].holds(labels[label] ?? UNKNOWN),
      )
    );
  }

  #providersOf(agentLabel: string): Record<ProviderLabel, Places> {
    let providers = this.#providers.get(agentLabel);
    if (!providers) {
      const places = () => new Places(MAX_PROVIDERS, () => this.freed++);
      providers = { tts_provider: places(), provider: places() };
      this.#providers.set(agentLabel, providers);
    }
    return providers;
  }
}
