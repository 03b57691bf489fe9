import type {
  BargeIn,
  Drift,
  Evidence,
  Failure,
  Input,
  MissingAudio,
  Origin,
  Question,
  Reply,
  Root,
  SpanEvidence,
  SuppressedInput,
  Synthesis,
  Transmission,
  Turn,
} from "./model/evidence.js";
import { latestAt } from "./model/order.js";
import type { CallerReport } from "./model/playback-report.js";

/** How far one source's time for an event may be from another's: a log may keep whole seconds. */
export const CLOCK_SLACK_MS = 1000;

/** How long after its last span a call with no root may still be running, as in a slow tool. */
const ROOTLESS_REACH_MS = 120_000;

export type Clue = Question | Reply | MissingAudio;
export type Dated<Piece> = Piece & { readonly atMs: number };

/** One call's evidence, sorted by kind. Every list is in time order. */
export interface Call {
  origin: Origin;
  readonly atMs: number;
  /** The latest time that any of its spans reaches. */
  lastMs: number;
  root: Root | null;
  readonly turns: Turn[];
  readonly syntheses: Synthesis[];
  readonly transmissions: Transmission[];
  readonly inputs: Input[];
  readonly bargeIns: BargeIn[];
  readonly asides: (SuppressedInput | Failure | Drift)[];
  /** Undated clues come first. */
  readonly clues: Clue[];
}

export interface Split {
  readonly calls: readonly Call[];
  /** Clues that fit no call. */
  readonly strays: readonly Clue[];
  readonly reports: readonly CallerReport[];
}

export function isDated<Piece extends Evidence>(piece: Piece): piece is Dated<Piece> {
  return piece.atMs !== null;
}

/** Splits one conversation's evidence, in order and without duplicates, into its calls. */
export function splitIntoCalls(evidence: readonly Evidence[]): Split {
  const byTrace = new Map<string | null, Call>();
  const clues: Clue[] = [];
  const reports: CallerReport[] = [];
  for (const piece of evidence) {
    if (piece.kind === "heartbeat") continue;
    if (piece.kind === "caller-report") reports.push(piece);
    else if (
      piece.kind === "question" ||
      piece.kind === "reply" ||
      piece.kind === "missing-audio"
    ) {
      clues.push(piece);
      if (piece.origin.traceId !== null && isDated(piece)) callOf(piece, byTrace);
    } else file(piece, callOf(piece, byTrace));
  }

  const calls = [...byTrace.values()];
  const strays: Clue[] = [];
  for (const clue of clues) {
    const call = byTrace.get(clue.origin.traceId) ?? callAround(clue, calls);
    (call?.clues ?? strays).push(clue);
  }
  return { calls, strays, reports };
}

function callOf(piece: SpanEvidence | Dated<Clue>, byTrace: Map<string | null, Call>): Call {
  const { origin, atMs } = piece;
  let call = byTrace.get(origin.traceId);
  if (!call) {
    call = {
      origin,
      atMs,
      lastMs: atMs,
      root: null,
      turns: [],
      syntheses: [],
      transmissions: [],
      inputs: [],
      bargeIns: [],
      asides: [],
      clues: [],
    };
    byTrace.set(origin.traceId, call);
  }
  // A hook's spans do not carry the channel's id for the call.
  if (call.origin.callId === null) call.origin = origin;
  call.lastMs = Math.max(call.lastMs, "endMs" in piece ? piece.endMs : atMs);
  return call;
}

function file(piece: SpanEvidence, call: Call): void {
  if (piece.kind === "turn") call.turns.push(piece);
  else if (piece.kind === "synthesis") call.syntheses.push(piece);
  else if (piece.kind === "transmission") call.transmissions.push(piece);
  else if (piece.kind === "input") call.inputs.push(piece);
  else if (piece.kind === "barge-in") call.bargeIns.push(piece);
  else if (piece.kind === "root") call.root = piece;
  else call.asides.push(piece);
}

/** A returning caller reuses the conversation id, so only time can tell their calls apart. */
function callAround(clue: Clue, calls: readonly Call[]): Call | undefined {
  if (clue.atMs === null) return calls.length === 1 ? calls[0] : undefined;
  const call = latestAt(calls, clue.atMs + CLOCK_SLACK_MS);
  if (!call) return undefined;
  const reachMs = call.root ? CLOCK_SLACK_MS : ROOTLESS_REACH_MS;
  return clue.atMs <= call.lastMs + reachMs ? call : undefined;
}

/** A tracker records one request twice in a row, and a reader wants it listed once. */
export function withoutEchoes(clues: readonly Clue[]): Clue[] {
  return clues.filter((clue, position) => {
    const before = clues[position - 1];
    if (clue.kind !== "question" || before?.kind !== "question") return true;
    const isSameRecord = before.source === clue.source && before.tool === clue.tool;
    return !isSameRecord || before.atMs === null || (clue.atMs ?? 0) - before.atMs > CLOCK_SLACK_MS;
  });
}
