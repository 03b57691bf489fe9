import {
  DEFAULT_OBJECTIVES,
  type GivenObjective,
  type Objective,
  type Objectives,
  objectivesWith,
} from "./objectives.js";
import { DEFAULT_THRESHOLDS, type Thresholds } from "./thresholds.js";

export const SEVERITIES = ["page", "ticket"] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface ToolPolicy {
  /** Its running is a yes, as with --confirm-tool. */
  readonly confirm: boolean;
  /** What a yes to its undelivered question raises. */
  readonly severity: Severity;
}

export const DEFAULT_TOOL_POLICY: ToolPolicy = { confirm: false, severity: "page" };

/** As much as the user gave, for every agent or for one. Of two objectives, the later wins. */
export interface GivenPolicy {
  readonly objectives: readonly GivenObjective[];
  readonly thresholds: Partial<Thresholds>;
  readonly tools: ReadonlyMap<string, Partial<ToolPolicy>>;
  /** The agent never asks for confirmation, and so needs no source of them. */
  readonly withoutConfirmations?: boolean;
  readonly pageEnvironments?: readonly string[];
}

export interface Policies {
  readonly general: GivenPolicy;
  readonly agents: ReadonlyMap<string, GivenPolicy>;
}

export const NO_POLICY: GivenPolicy = { objectives: [], thresholds: {}, tools: new Map() };
export const NO_POLICIES: Policies = { general: NO_POLICY, agents: new Map() };

export interface PolicyObjective extends Objective {
  /** False for one of our defaults, which is a guess. */
  readonly isSet: boolean;
}

/** What holds for one agent. */
export interface Policy {
  /** One for each wait and vantage in use. Its `agent` is null unless the agent has its own. */
  readonly objectives: readonly PolicyObjective[];
  readonly thresholds: Thresholds;
  /** Only the tools that were named. Any other has `DEFAULT_TOOL_POLICY`. */
  readonly tools: ReadonlyMap<string, ToolPolicy>;
  readonly withoutConfirmations: boolean;
  /** Those that may page, besides calls that name none. If it is empty, all may. */
  readonly pageEnvironments: readonly string[];
}

/** An agent's own values over the general ones, over the defaults. Null gives the general policy. */
export function policyOf(policies: Policies, agent: string | null): Policy {
  const own = (agent !== null && policies.agents.get(agent)) || NO_POLICY;
  const given = layered(policies.general, {
    ...own,
    objectives: own.objectives.map((objective) => ({ ...objective, agent })),
  });
  const objectives = new Map<string, PolicyObjective>(
    Object.values(DEFAULT_OBJECTIVES).map((one) => [scopeOf(one), { ...one, isSet: false }]),
  );
  for (const change of given.objectives) {
    const earlier = objectives.get(scopeOf(change)) ?? DEFAULT_OBJECTIVES[change.wait];
    objectives.set(scopeOf(change), { ...earlier, ...change, isSet: true });
  }
  return {
    objectives: [...objectives.values()],
    thresholds: { ...DEFAULT_THRESHOLDS, ...given.thresholds },
    tools: new Map(
      [...given.tools].map(([name, tool]) => [name, { ...DEFAULT_TOOL_POLICY, ...tool }]),
    ),
    withoutConfirmations: given.withoutConfirmations ?? false,
    pageEnvironments: given.pageEnvironments ?? [],
  };
}

export function scopeOf({ wait, vantage = "server" }: GivenObjective): string {
  return `${wait} from the ${vantage} vantage`;
}

export function severityOf(
  policies: Policies,
  agent: string,
  tool: string | null,
  environment?: string,
): Severity {
  const { tools, pageEnvironments: paging } = policyOf(policies, agent);
  if (environment && paging.length > 0 && !paging.includes(environment)) return "ticket";
  const named = tool === null ? undefined : tools.get(tool);
  return (named ?? DEFAULT_TOOL_POLICY).severity;
}

/** A report has one objective for each wait. The caller's vantage falls back on the server's. */
export function reportObjectives(
  policies: Policies,
  agent: string | undefined,
  asked: readonly GivenObjective[] = [],
): { objectives: Objectives; callerObjectives: Objectives } {
  const { objectives } = policyOf(policies, agent ?? null);
  const from = (...vantages: Objective["vantage"][]): Objectives => {
    const given = vantages
      .flatMap((vantage) => objectives.filter((objective) => objective.vantage === vantage))
      .map(({ wait, thresholdMs, target }) => ({ wait, thresholdMs, target }));
    return objectivesWith([...given, ...asked]);
  };
  return { objectives: from("server"), callerObjectives: from("server", "caller") };
}

/** The tools whose running is a yes, as the judge takes them. */
export function confirmedTools(policies: Policies): {
  confirmTools: string[];
  agentConfirmTools: Map<string, string[]>;
} {
  const of = (agent: string | null): string[] =>
    [...policyOf(policies, agent).tools].filter(([, tool]) => tool.confirm).map(([name]) => name);
  return {
    confirmTools: of(null),
    agentConfirmTools: new Map([...policies.agents.keys()].map((agent) => [agent, of(agent)])),
  };
}

/** Lays --objective, --confirm-tool and --page-environment over the general policy. */
export function withSettings(
  policies: Policies,
  settings: {
    readonly objective?: readonly GivenObjective[];
    readonly confirmTool?: readonly string[];
    readonly pageEnvironment?: readonly string[];
  },
): Policies {
  const { objective: objectives, confirmTool = [], pageEnvironment: pageEnvironments } = settings;
  const tools = new Map(confirmTool.map((name) => [name, { confirm: true }]));
  return changed(policies, null, { objectives, tools, pageEnvironments });
}

/** What `over` leaves out stays as it is in `under`. */
export function layered(under: GivenPolicy, over: Partial<GivenPolicy>): GivenPolicy {
  const tools = new Map(under.tools);
  for (const [name, tool] of over.tools ?? []) tools.set(name, { ...tools.get(name), ...tool });
  return {
    objectives: [...under.objectives, ...(over.objectives ?? [])],
    thresholds: { ...under.thresholds, ...over.thresholds },
    tools,
    withoutConfirmations: over.withoutConfirmations ?? under.withoutConfirmations,
    pageEnvironments: over.pageEnvironments ?? under.pageEnvironments,
  };
}

/** The policies with a change for one agent, or with null, to the general one. */
export function changed(
  { general, agents }: Policies,
  agent: string | null,
  change: Partial<GivenPolicy>,
): Policies {
  if (agent === null) return { general: layered(general, change), agents };
  const own = layered(agents.get(agent) ?? NO_POLICY, change);
  return { general, agents: new Map(agents).set(agent, own) };
}
