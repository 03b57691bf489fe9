import { agentGroups } from "../config/agent-groups.js";
import type { Policies, Policy } from "../config/policy.js";
import { NO_ENVIRONMENT } from "../metrics/labels.js";
import type { Matcher, Matchers } from "../metrics/promql.js";
import { type Alert, SEVERITY_LABELS } from "./alert.js";
import { any } from "./condition.js";
import { OWN } from "./templates.js";

/** An alert about calls is about those of one agent in one environment. */
export const DEPLOYMENT = ["agent", "environment"] as const;
export type Deployments = Matchers<(typeof DEPLOYMENT)[number]>;

/** In a template's query, the alert's own. */
export const OWN_DEPLOYMENT: Deployments = { agent: OWN, environment: OWN };

/** The deployments that one clause of a rule is for, and what holds for them. */
export interface Scope extends Policy {
  readonly deployments: Deployments;
}

/** Gives null for agents that are not to have the alert. */
export type ScopedAlert = (scope: Scope) => Alert | null;

/** Some agents' alert. One that pages has a twin that warns, for the environments that may not. */
function byEnvironment(build: ScopedAlert, policy: Policy, agent?: Matcher): Alert[] {
  const within = (environment?: Matcher): Alert[] =>
    [build({ ...policy, deployments: { agent, environment } }) ?? []].flat();
  const pages = within().some(({ severity }) => severity === SEVERITY_LABELS.page);
  if (!pages || policy.pageEnvironments.length === 0) return within();
  const paging = [NO_ENVIRONMENT, ...policy.pageEnvironments];
  const twins = within({ not: paging }).map((alert) => ({
    ...alert,
    severity: SEVERITY_LABELS.ticket,
    variant: joined(alert.variant, "ticket"),
  }));
  return [...within({ anyOf: paging }), ...twins];
}

const joined = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join(", ");

/**
 * The rules that hold each agent to its own policy. Those that differ only in their condition are
 * one rule, since Prometheus takes two with the same name and labels for a mistake.
 */
export function perAgent(policies: Policies, builds: readonly ScopedAlert[]): Alert[] {
  const rules = new Map<string, Alert>();
  for (const build of builds) {
    for (const { agents, policy } of agentGroups(policies, (one) => byEnvironment(build, one))) {
      for (const alert of byEnvironment(build, policy, agents)) {
        const { condition, when: _when, variant, ...rest } = alert;
        const key = JSON.stringify(rest);
        const alike = rules.get(key);
        const named = "anyOf" in agents ? agents.anyOf[0] : undefined;
        rules.set(
          key,
          alike
            ? { ...alike, condition: any(alike.condition, condition) }
            : { ...alert, variant: joined(variant, named) },
        );
      }
    }
  }
  return [...rules.values()];
}
