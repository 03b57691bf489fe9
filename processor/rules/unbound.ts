import { type Call, CLOCK_SLACK_MS } from "../model/call.js";
import type { MissingAudio, Question, Reply } from "../model/evidence.js";
import type { CallerReport } from "../model/playback-report.js";
import type { Reason } from "../model/reason.js";
import type { UnboundEvent } from "../model/verdict.js";

/** The evidence that has to be matched to a call, a turn or a question, and can fail to be. */
export type Bindable = Question | Reply | MissingAudio | CallerReport;

/** Takes a piece that fits nowhere, and the reason. */
export type Unbind = (piece: Bindable, reason: Reason) => void;

export function unboundEvent(
  piece: Bindable,
  reason: Reason,
  traceId: string | null,
  atMs: number | null = piece.atMs,
): UnboundEvent {
  const isSignal = piece.kind === "question" || piece.kind === "reply";
  const implied = piece.kind === "caller-report" ? "caller" : "logs";
  return {
    conversation_id: piece.origin.conversationId,
    trace_id: traceId,
    // An event's id does not tell it from the same event at another time.
    id: `${piece.id}${piece.atMs ? `.${piece.atMs}` : ""}.${piece.kind}`,
    at_ms: atMs ?? 0,
    kind: piece.kind,
    source: isSignal ? piece.source : implied,
    tool: isSignal ? piece.tool : null,
    reason,
    ...(piece.kind === "reply" && { resolution: piece.confirmed ? "confirmed" : "declined" }),
  };
}

/**
 * Lists evidence that fits no call, which must be in order. `hasTrusted` is of the conversation's
 * reports, and `calls` are the times of its calls.
 */
export function eventsOfNoCall(
  pieces: readonly Bindable[],
  hasTrusted: boolean,
  // Stryker disable next-line ArrayDeclaration: what is no range fits no time
  calls: readonly Call["range"][] = [],
): UnboundEvent[] {
  const events = new Map<string, UnboundEvent>();
  pieces.forEach((piece, position) => {
    if (isRepeat(piece, pieces[position - 1])) return;
    const isUntrusted = hasTrusted && piece.kind === "caller-report" && !piece.trusted;
    const event = unboundEvent(piece, isUntrusted ? ["untrusted_report"] : ["fits_no_call"], null);
    const ahead_minutes = event.source === "logs" && minutesAhead(event.at_ms, calls);
    events.set(
      event.id,
      ahead_minutes ? { ...event, reason: ["other_zone", ahead_minutes], ahead_minutes } : event,
    );
  });
  return [...events.values()];
}

const MINUTE_MS = 60_000;

/** Zones differ by whole hours, or less often by halves or quarters, and by 26 hours at most. */
const ZONE_STEPS_MINUTES = [60, 30, 15];
const NEAREST_ZONES_MINUTES = 30;
const FURTHEST_ZONES_MINUTES = 26 * 60;

/** The likeliest difference between two zones that would put a time within a call. */
function minutesAhead(atMs: number, calls: readonly Call["range"][]): number | undefined {
  for (const step of ZONE_STEPS_MINUTES) {
    const fitting = calls.flatMap(({ fromMs, toMs }) => {
      const minutes = Math.round((atMs - (fromMs + toMs) / 2) / (step * MINUTE_MS)) * step;
      const movedMs = atMs - minutes * MINUTE_MS;
      const size = Math.abs(minutes);
      const isZone = size >= NEAREST_ZONES_MINUTES && size <= FURTHEST_ZONES_MINUTES;
      return isZone && movedMs >= fromMs && movedMs <= toMs ? minutes : [];
    });
    if (fitting.length > 0) return Math.min(...fitting);
  }
  return undefined;
}

/** A tracker records one request twice in a row. */
function isRepeat(piece: Bindable, before: Bindable | undefined): boolean {
  if (piece.kind !== "question" || before?.kind !== "question" || before.atMs === null)
    return false;
  const isSameRecord = before.source === piece.source && before.tool === piece.tool;
  return isSameRecord && (piece.atMs ?? 0) - before.atMs <= CLOCK_SLACK_MS;
}
