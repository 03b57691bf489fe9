import type { Contents } from "./fold.js";
import { openingTurns, type Rules } from "./judge-block.js";
import { Call } from "./model/call.js";
import { type Dated, type Evidence, ownTraceId } from "./model/evidence.js";
import { compareText, inOrder } from "./model/order.js";
import type { CallerReport } from "./model/playback-report.js";
import { type Connection, isOf, matchConnections } from "./playback/connections.js";
import type { Bindable } from "./rules/unbound.js";

/** A call with all of its evidence. */
export interface WholeCall extends Contents {
  readonly call: Call;
  connection: Connection | undefined;
}

/**
 * The call of an event or a log line. A returning caller reuses the conversation id, so only time
 * can tell their calls apart, and a line with no time is only ever an only call's.
 */
export function callOfSignal<Candidate extends { readonly call: Call }>(
  { atMs, origin }: Evidence,
  candidates: readonly Candidate[],
  hasOtherCalls = false,
): Candidate | undefined {
  if (atMs === null) {
    const named = candidates.find(({ call }) => call.origin.traceId === origin.traceId);
    return named ?? (candidates.length === 1 && !hasOtherCalls ? candidates[0] : undefined);
  }
  let latest: Candidate | undefined;
  for (const candidate of candidates) {
    const { fromMs, toMs } = candidate.call.range;
    if (atMs < fromMs || atMs > toMs) continue;
    if (!latest || compareCalls(candidate.call, latest.call) > 0) latest = candidate;
  }
  return latest;
}

function compareCalls(left: Call, right: Call): number {
  return (
    left.atMs - right.atMs || compareText(left.origin.traceId ?? "", right.origin.traceId ?? "")
  );
}

/** Splits one conversation's evidence into its calls, and what fits none of them. */
export function splitIntoCalls(
  evidence: readonly Evidence[],
  rules: Rules,
): { calls: WholeCall[]; unbound: Bindable[] } {
  const byTrace = new Map<string, WholeCall>();
  const untraced: Bindable[] = [];
  for (const piece of evidence) {
    const traceId = ownTraceId(piece);
    if (traceId === null) {
      if (isBindable(piece)) untraced.push(piece);
      continue;
    }
    let whole = byTrace.get(traceId);
    if (whole) whole.call.note(piece as Dated<Evidence>);
    else {
      whole = {
        call: new Call(piece as Dated<Evidence>),
        evidence: [],
        connection: undefined,
        reports: [],
      };
      byTrace.set(traceId, whole);
    }
    if (piece.kind !== "root") whole.evidence.push(piece);
  }

  const calls = [...byTrace.values()]
    .filter(({ call }) => call.hasVoiceSpans)
    .sort((left, right) => compareCalls(left.call, right.call));
  const unbound: Bindable[] = [];
  const reports: CallerReport[] = [];
  for (const piece of inOrder(untraced)) {
    if (piece.kind === "caller-report") reports.push(piece);
    else (callOfSignal(piece, calls)?.evidence ?? unbound).push(piece);
  }
  for (const whole of calls) whole.evidence = inOrder(whole.evidence);
  if (reports.length === 0) return { calls, unbound };

  const connections = matchConnections(reports, calls, ({ call, evidence: own }) =>
    openingTurns(call, own, rules),
  );
  for (const [whole, connection] of connections) whole.connection = connection;
  for (const report of reports) {
    (calls.find(({ connection }) => isOf(report, connection))?.reports ?? unbound).push(report);
  }
  return { calls, unbound: inOrder(unbound) };
}

export function isBindable(piece: Evidence): piece is Bindable {
  return isSignal(piece) || piece.kind === "caller-report";
}

export function isSignal({ kind }: Evidence): boolean {
  return kind === "question" || kind === "reply" || kind === "missing-audio";
}
