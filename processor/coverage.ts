import { type Evidence, SOURCES, type Source } from "./evidence.js";
import { UNKNOWN_AGENT } from "./finding.js";
import type { Change } from "./revision.js";
import { GAP_KINDS, type GapKind, type Verdict, type Verdicts } from "./verdict.js";

/** A running count of one thing seen for one agent. Counts with the same first three fields add. */
export interface CoverageCount {
  readonly agent: string;
  readonly kind: "turns" | "source" | "unbound" | GapKind;
  /** The source, span, attribute or tool concerned; empty where there is none. */
  readonly name: string;
  readonly count: number;
  readonly lastSeenAtMs: number;
  /** The latest conversation that showed it. */
  readonly conversationId: string;
}

export interface CoverageProblem {
  readonly kind: GapKind | "unbound" | "no_source";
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
    advice: "Add the hook from `deadair init`, send tracker events or logs, or pass --question.",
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
  unknown_span: {
    meaning: "A voice span has a name that deadair does not know.",
    advice:
      "The agent's framework may have changed its spans. Upgrade deadair, or report the name.",
  },
  missing_attribute: {
    meaning: "A span lacks an attribute that verdicts rest on.",
    advice: "Check that no processor removes it. If none does, upgrade deadair or report the name.",
  },
  unbound: {
    meaning: "Evidence arrived that belongs to no call, turn or question.",
    advice: "Check that the same calls' traces arrive, and that log lines carry a timestamp.",
  },
};

/** Adds up coverage, from whole verdicts or from one change at a time. */
export class CoverageTally {
  readonly #counts = new Map<string, CoverageCount>();

  /** Counts `verdicts` in, or with a `sign` of -1 takes them out again. */
  addVerdicts(verdicts: Verdicts, callOf: Change["callOf"], sign: 1 | -1 = 1): void {
    const add = (verdict: Verdict, kind: CoverageCount["kind"], name: string, count: number) => {
      this.add({
        agent: callOf(verdict)?.agent ?? UNKNOWN_AGENT,
        kind,
        name,
        count: count * sign,
        lastSeenAtMs: verdict.at_ms,
        conversationId: verdict.conversation_id,
      });
    };
    const turns = verdicts.turns.filter((turn) => turn.vantage === "server");
    // Neighbouring turns nearly always share a call, so each run of them is counted at once.
    let run = 0;
    for (const [position, turn] of turns.entries()) {
      run += 1;
      if (turns[position + 1]?.trace_id === turn.trace_id) continue;
      add(turn, "turns", "", run);
      run = 0;
    }
    for (const gap of verdicts.gaps) add(gap, gap.kind, gap.name ?? "", 1);
    for (const event of verdicts.unbound_events) add(event, "unbound", event.source, 1);
  }

  /** Notes the confirmation sources in one conversation's evidence. Events name no agent. */
  addSources(evidence: readonly Evidence[], agent: string, undatedAtMs: number): void {
    for (const piece of evidence) {
      if (!("source" in piece)) continue;
      this.add({
        agent,
        kind: "source",
        name: piece.source,
        count: 1,
        lastSeenAtMs: piece.atMs ?? undatedAtMs,
        conversationId: piece.origin.conversationId,
      });
    }
  }

  add(next: CoverageCount): void {
    const key = `${next.kind}\0${next.name}\0${next.agent}`;
    const known = this.#counts.get(key);
    const latest = known && known.lastSeenAtMs > next.lastSeenAtMs ? known : next;
    this.#counts.set(key, known ? { ...latest, count: known.count + next.count } : next);
  }

  get counts(): CoverageCount[] {
    return [...this.#counts.values()];
  }
}

/** Turns counts into a report for each agent, with what to do about each problem. */
export function describeCoverage(counts: readonly CoverageCount[]): AgentCoverage[] {
  const agents = [...new Set(counts.map(({ agent }) => agent))].sort();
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
  const problems = [...GAP_KINDS, "unbound" as const].flatMap((kind) =>
    counts.filter((count) => count.kind === kind).map((count) => problem(kind, count)),
  );
  if (turns && seen.length === 0) problems.unshift(problem("no_source", turns));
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
