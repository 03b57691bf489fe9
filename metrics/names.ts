import { MAX_AGENTS, MAX_NAME_LENGTH, MAX_PROVIDERS, OVERFLOW, UNKNOWN } from "./labels.js";
import type { Labels } from "./metric.js";

export type ProviderLabel = "tts_provider" | "provider";

/** Names get a label value of their own in order of arrival, up to a limit. */
class Admitted {
  readonly #names = new Set<string>();

  constructor(readonly limit: number) {}

  label(name: string | null | undefined): string {
    if (!name || name === UNKNOWN) return UNKNOWN;
    if (this.#names.has(name)) return name;
    if (this.#names.size >= this.limit || name.length > MAX_NAME_LENGTH) return OVERFLOW;
    this.keep(name);
    return name;
  }

  keep(label: string): void {
    if (label !== UNKNOWN && label !== OVERFLOW) this.#names.add(label);
  }
}

/** Bounds the label values that come from evidence, and with them the series and the memory. */
export class Names {
  readonly #agents = new Admitted(MAX_AGENTS);
  readonly #providers = new Map<string, Record<ProviderLabel, Admitted>>();

  agent(name: string | null | undefined): string {
    return this.#agents.label(name);
  }

  provider(agentLabel: string, label: ProviderLabel, name: string | null): string {
    return this.#providersOf(agentLabel)[label].label(name);
  }

  /** A stored series keeps its names, and they count towards the limits. */
  keep({ agent, tts_provider, provider }: Labels): void {
    if (agent === undefined) return;
    this.#agents.keep(agent);
    if (tts_provider) this.#providersOf(agent).tts_provider.keep(tts_provider);
    if (provider) this.#providersOf(agent).provider.keep(provider);
  }

  #providersOf(agentLabel: string): Record<ProviderLabel, Admitted> {
    let providers = this.#providers.get(agentLabel);
    if (!providers) {
      providers = {
        tts_provider: new Admitted(MAX_PROVIDERS),
        provider: new Admitted(MAX_PROVIDERS),
      };
      this.#providers.set(agentLabel, providers);
    }
    return providers;
  }
}
