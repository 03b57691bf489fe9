import { agentGroups } from "../config/agent-groups.js";
import type { Policies, Policy } from "../config/policy.js";
import type { Matcher } from "../metrics/promql.js";
import type { Alert } from "./alert.js";
import { any } from "./condition.js";

/** The agents that one clause of a rule is for, and what holds for them. */
export interface Scope extends Policy {
  readonly agent: Matcher;
}

/** Gives null for agents that are not to have the alert. */
export type ScopedAlert = (scope: Scope) => Alert | null;

const EVERY_AGENT = { not: [] };

/**
 * The rules that hold each agent to its own policy. Those that differ only in their condition are
 * one rule, since Prometheus takes two with the same name and labels for a mistake.
 */
export function perAgent(policies: Policies, build: ScopedAlert): Alert[] {
  const rules = new Map<string, Alert>();
  const groups = agentGroups(policies, (policy) => build({ ...policy, agent: EVERY_AGENT }));
  for (const { agents, policy } of groups) {
    const alert = build({ ...policy, agent: agents });
    if (!alert) continue;
    const { condition, when: _when, ...rest } = alert;
    const key = JSON.stringify(rest);
    const alike = rules.get(key);
    const named = "anyOf" in agents ? agents.anyOf.slice(0, 1) : [];
    const variant = [alert.variant ?? [], named].flat().join(", ");
    rules.set(
      key,
      alike ? { ...alike, condition: any(alike.condition, condition) } : { ...alert, variant },
    );
  }
  return [...rules.values()];
}
