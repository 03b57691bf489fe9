import {
  type Evidence,
  type Heartbeat,
  hasSource,
  SOURCES,
  type Source,
} from "./model/evidence.js";
import { UNKNOWN_AGENT } from "./model/finding.js";
import type { Change } from "./model/revision.js";
import { isOfTestCall } from "./model/test-call.js";
import { GAP_KINDS, type GapKind, type Verdict, type Verdicts } from "./model/verdict.js";
import { type ConfirmTools, confirmToolsOf, everyConfirmTool } from "./rules/confirmed-tools.js";

/** A running count of one thing seen for one agent. Counts with the same first three fields add. */
export interface CoverageCount {
  readonly agent: string;
  readonly kind:
    | "turns"
    | "source"
    | "unbound"
    | "log_zone"
    | "test_result"
    | "test_schedule"
    | GapKind;
  /** The source, span, attribute, tool or scenario concerned; empty where there is none. */
  readonly name: string;
  readonly count: number;
  readonly lastSeenAtMs: number;
  /** The latest conversation that showed it. For a test call, see `model/test-call.ts`. */
  readonly conversationId: string;
}

export interface CoverageProblem {
  readonly kind: GapKind | "unbound" | "log_zone" | "no_source";
  readonly name: string | null;
  readonly count: number;
  readonly last_seen_at_ms: number;
  readonly conversation_id: string;
  readonly meaning: string;
  readonly advice: string;
}

/** What deadair can and cannot see of one agent. */
export interface AgentCoverage {
  readonly agent: string;
  readonly turns: number;
  readonly last_turn_at_ms: number | null;
  /** When each confirmation source was last seen; null if never. */
  readonly sources: Readonly<Record<Source, number | null>>;
  readonly problems: readonly CoverageProblem[];
}

const LOSS_ADVICE =
  "Look for a crash, for sampling ahead of deadair, and for dropped batches in the exporter's log.";

const EXPLANATIONS: Record<CoverageProblem["kind"], { meaning: string; advice: string }> = {
  no_source: {
    meaning: "The agent has turns, and no source that would report a confirmation has been seen.",
    advice:
      "Add the hook from `deadair init`, send tracker events or logs, or pass --confirm-tool or --question.",
  },
  turn_without_speech: {
    meaning: "A turn had output and no speech spans, so its delivery is unverified.",
    advice: "Check that no filter drops speech spans, and that no batches are being lost.",
  },
  orphaned_speech: { meaning: "Speech arrived and its turn never did.", advice: LOSS_ADVICE },
  missing_turn: { meaning: "A call's turn numbers have a gap.", advice: LOSS_ADVICE },
  missing_root: { meaning: "A call's root span never came.", advice: LOSS_ADVICE },
  pending_without_root: {
    meaning: "A call's root span never came, and a confirmation was still waiting for its reply.",
    advice: "The reply may have been lost: check in the tracker whether the tool ran.",
  },
  conflicting_spans: {
    meaning: "Two spans of a call have one id and different content.",
    advice:
      "Check for two paths to deadair that change spans differently, and for seeded span ids.",
  },
  unknown_span: {
    meaning: "A voice span has a name that deadair does not know.",
    advice:
      "The agent's framework may have changed its spans. Upgrade deadair, or report the name.",
  },
  missing_attribute: {
    meaning: "A span lacks an attribute that verdicts rest on.",
    advice: "Check that no processor removes it. If none does, upgrade deadair or report the name.",
  },
  lost_events: {
    meaning: "A span lost its events on the way, so a filler may have been timed as the answer.",
    advice:
      "Raise OTEL_SPAN_EVENT_COUNT_LIMIT, and check that no converter or processor removes span events.",
  },
  outdated_hook: {
    meaning: "The agent runs an older hook, which can miss a yes.",
    advice: "Replace it with the one that `deadair init` writes now.",
  },
  no_agent_file: {
    meaning:
      "Pipecat's own spans show only speech that never began. Audio sent, waits, tools and confirmations are not seen, so nothing can page.",
    advice:
      "Add deadair_pipecat.py to the agent: `deadair init DIR --framework pipecat` writes it.",
  },
  log_zone: {
    meaning: "Log lines miss their calls by a time zone's difference, so what they report is lost.",
    advice: "Set --log-zone to the zone of the agent's clock, or run the agent in UTC.",
  },
  unbound: {
    meaning: "Evidence arrived that belongs to no call, turn or question.",
    advice: "Check that the same calls' traces arrive, and that log lines carry a timestamp.",
  },
};

/** A sign that a source would have reported a confirmation. */
export type SourceSeen = Pick<Heartbeat, "source" | "atMs" | "origin">;

/** An agent that reports any work would report a confirmed tool, but Pipecat has no tool spans. */
export function sourcesIn(evidence: readonly Evidence[], tools: ConfirmTools): SourceSeen[] {
  const seen: SourceSeen[] = evidence.filter(hasSource);
  const work = everyConfirmTool(tools).length > 0 && evidence.findLast(showsTools);
  if (!work) return seen;
  // Work may be another service's.
  const named = evidence.find(({ kind, origin }) => kind !== "work" && origin.agent !== null);
  if (confirmToolsOf(tools, (named ?? work).origin).length > 0)
    seen.push({ source: "tool", atMs: work.atMs, origin: work.origin });
  return seen;
}

function showsTools(piece: Evidence): boolean {
  return (
    piece.kind === "work" && (piece.operation === "tool" || piece.origin.framework !== "pipecat")
  );
}

type RunningCount = { -readonly [Field in keyof CoverageCount]: CoverageCount[Field] };

/** Adds up coverage, from whole verdicts or from one change at a time. */
export class CoverageTally {
  readonly #byAgent = new Map<string, RunningCount[]>();

  /** Counts `verdicts` in, or with a `sign` of -1 takes them out again. */
  addVerdicts(verdicts: Verdicts, callOf: Change["callOf"], sign: 1 | -1 = 1): void {
    const add = (verdict: Verdict, kind: CoverageCount["kind"], name: string): void => {
      const agent = callOf(verdict)?.agent ?? UNKNOWN_AGENT;
      this.#add(agent, kind, name, sign, verdict.at_ms, verdict.conversation_id);
    };
    for (const turn of verdicts.turns) if (turn.vantage === "server") add(turn, "turns", "");
    for (const gap of verdicts.gaps) add(gap, gap.kind, gap.name ?? "");
    for (const event of verdicts.unbound_events) {
      add(event, "unbound", event.source);
      if (event.ahead_minutes) add(event, "log_zone", "");
    }
  }

  /** Credits sources to an agent, which an event does not name. */
  addSources(seen: readonly SourceSeen[], agent: string, undatedAtMs: number): void {
    for (const { source, atMs, origin } of seen) {
      this.#add(agent, "source", source, 1, atMs ?? undatedAtMs, origin.conversationId);
    }
  }

  add({ agent, kind, name, count, lastSeenAtMs, conversationId }: CoverageCount): void {
    this.#add(agent, kind, name, count, lastSeenAtMs, conversationId);
  }

  get counts(): CoverageCount[] {
    return [...this.#byAgent.values()].flat();
  }

  #add(
    agent: string,
    kind: CoverageCount["kind"],
    name: string,
    count: number,
    atMs: number,
    conversationId: string,
  ): void {
    // An agent has few counts, so a scan is quicker than building a key for each turn.
    const counts = this.#byAgent.get(agent) ?? [];
    const known = counts.find((other) => other.kind === kind && other.name === name);
    if (!known) {
      counts.push({ agent, kind, name, count, lastSeenAtMs: atMs, conversationId });
      this.#byAgent.set(agent, counts);
      return;
    }
    known.count += count;
    if (atMs < known.lastSeenAtMs) return;
    known.lastSeenAtMs = atMs;
    known.conversationId = conversationId;
  }
}

/** Turns counts into a report for each agent, with what to do about each problem. */
export function describeCoverage(counts: readonly CoverageCount[]): AgentCoverage[] {
  const ofCalls = counts.filter((count) => !isOfTestCall(count));
  const agents = [...new Set(ofCalls.map(({ agent }) => agent))].sort();
  return agents.map((agent) =>
    describeAgent(
      agent,
      counts.filter((count) => count.agent === agent && count.count > 0),
    ),
  );
}

function describeAgent(agent: string, counts: readonly CoverageCount[]): AgentCoverage {
  const turns = counts.find(({ kind }) => kind === "turns");
  const seen = counts.filter(({ kind }) => kind === "source");
  const problems = ([...GAP_KINDS, "log_zone", "unbound"] as const).flatMap((kind) =>
    counts.filter((count) => count.kind === kind).map((count) => problem(kind, count)),
  );
  if (turns && seen.length === 0) {
    // On Pipecat, only our file is a source.
    const { advice } =
      problems.find(({ kind }) => kind === "no_agent_file") ?? EXPLANATIONS.no_source;
    problems.unshift({ ...problem("no_source", turns), advice });
  }
  return {
    agent,
    turns: turns?.count ?? 0,
    last_turn_at_ms: turns?.lastSeenAtMs ?? null,
    sources: Object.fromEntries(
      SOURCES.map((source) => [
        source,
        seen.find(({ name }) => name === source)?.lastSeenAtMs ?? null,
      ]),
    ) as AgentCoverage["sources"],
    problems,
  };
}

function problem(kind: CoverageProblem["kind"], count: CoverageCount): CoverageProblem {
  return {
    kind,
    name: count.name || null,
    count: count.count,
    last_seen_at_ms: count.lastSeenAtMs,
    conversation_id: count.conversationId,
    ...EXPLANATIONS[kind],
  };
}
