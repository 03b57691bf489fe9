import { type Policies, type Policy, policyOf } from "./policy.js";

export interface AgentGroup<Value> {
  /** Every agent but those named, or only those named. */
  readonly agents: { readonly not: readonly string[] } | { readonly anyOf: readonly string[] };
  /** The policy of one of them. */
  readonly policy: Policy;
  readonly value: Value;
}

/** Parts all agents by what their policies give, compared as JSON. The general group is first. */
export function agentGroups<Value>(
  policies: Policies,
  read: (policy: Policy) => Value,
): AgentGroup<Value>[] {
  const general = policyOf(policies, null);
  const value = read(general);
  const others = new Map<string, { agents: { anyOf: string[] }; policy: Policy; value: Value }>();
  const apart: string[] = [];
  for (const agent of policies.agents.keys()) {
    const policy = policyOf(policies, agent);
    const own = { agents: { anyOf: [] as string[] }, policy, value: read(policy) };
    const key = JSON.stringify(own.value);
    if (key === JSON.stringify(value)) continue;
    const group = others.get(key) ?? own;
    others.set(key, group);
    group.agents.anyOf.push(agent);
    apart.push(agent);
  }
  return [{ agents: { not: apart }, policy: general, value }, ...others.values()];
}
