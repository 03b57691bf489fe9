import {
  type Drift,
  type Evidence,
  type Origin,
  ownTraceId,
  type Reply,
  type Turn,
  type Work,
} from "../../processor/model/evidence.js";
import { isConfirmedTool } from "../../processor/rules/confirmed-tools.js";
import type { Batch } from "../batch.js";
import { yesOfRun } from "./gen-ai.js";
import { conversationOrigin } from "./origins.js";

/** A piece that is evidence only if its trace proves to be a call's. */
export type Loose = Work | Turn | Drift;

interface KnownCall {
  readonly conversationId: string;
  /** Its voice spans mark its turns, so no other span has to stand for one. */
  hasTurns: boolean;
}

interface Mode {
  readonly maxCalls: number;
  readonly maxWaiting: number;
  /** Memory may be lost at any time, so a confirmed tool's run is not left to wait in it alone. */
  readonly isLive: boolean;
}

const LIVE: Mode = { maxCalls: 40_000, maxWaiting: 20_000, isLive: true };
/** An audit keeps something for each call anyway. */
const FILES: Mode = { maxCalls: Infinity, maxWaiting: 200_000, isLive: false };

/**
 * Evidence is filed by conversation, and some spans of a call name none. This remembers each call's
 * trace from one request to the next, and holds such spans until their trace is known.
 */
export class TraceJoin {
  readonly #mode: Mode;
  readonly #confirmTools: readonly string[];
  readonly #calls = new Map<string, KnownCall>();
  readonly #waiting = new Map<string, Loose[]>();
  #waitingPieces = 0;
  /** Runs of confirmed tools that have found no call, and have not been reported. */
  readonly #runs = new Set<Work>();
  /** The same from the hook. These name their conversation, and so were filed without waiting. */
  readonly #hookRuns = new Set<Work>();

  static live(confirmTools: readonly string[] = []): TraceJoin {
    return new TraceJoin(LIVE, confirmTools);
  }

  /** Call `takeUnbound` after the last file. */
  static ofFiles(confirmTools: readonly string[] = []): TraceJoin {
    return new TraceJoin(FILES, confirmTools);
  }

  private constructor(mode: Mode, confirmTools: readonly string[]) {
    this.#mode = mode;
    this.#confirmTools = confirmTools;
  }

  /**
   * Adds to a request's evidence the loose pieces, its own or earlier ones, that now have a call.
   * The hook is silent in a text chat, so `hookWork`, unlike other work, should always have one.
   */
  complete(batch: Batch, loose: readonly Loose[], hookWork: readonly Work[] = []): void {
    const { evidence } = batch;
    for (const piece of this.#noteCalls(evidence)) this.#place(piece, evidence);
    for (const run of hookWork) {
      if (isConfirmedTool(run, this.#confirmTools) && this.#lacksCall(run)) this.#hookRuns.add(run);
    }
    for (const piece of loose) {
      // Its span was counted as someone else's. Drift comes of a span that was accepted.
      if (!this.#place(piece, evidence) || piece.kind === "drift") continue;
      batch.ignored -= 1;
      batch.accepted += 1;
    }
    if (this.#mode.isLive) for (const reply of this.takeUnbound()) evidence.push(reply);
    this.#forgetOldest();
  }

  /** A yes for each run of a confirmed tool that has no call. It binds by its time, or is unbound. */
  takeUnbound(): Reply[] {
    const runs = [...this.#runs, ...[...this.#hookRuns].filter((run) => this.#lacksCall(run))];
    this.#runs.clear();
    this.#hookRuns.clear();
    return runs.map(({ id, origin, atMs, name, outcome }) =>
      yesOfRun(id, conversationOrigin(origin.conversationId), atMs, name, outcome),
    );
  }

  #lacksCall(run: Work): boolean {
    return !this.#calls.has(traceOf(run));
  }

  /** Returns what was waiting for the calls that are new. */
  #noteCalls(evidence: readonly Evidence[]): Loose[] {
    const released: Loose[][] = [];
    let noted: Origin | undefined;
    for (const piece of evidence) {
      const { kind, origin } = piece;
      if (kind === "work" || (origin === noted && kind !== "turn")) continue;
      const traceId = ownTraceId(piece);
      if (traceId === null) continue;
      noted = origin;
      let call = this.#calls.get(traceId);
      if (!call) {
        call = { conversationId: origin.conversationId, hasTurns: false };
        this.#calls.set(traceId, call);
        if (this.#waiting.size > 0) released.push(this.#takeWaiting(traceId));
      }
      call.hasTurns ||= kind === "turn";
    }
    return released.flat();
  }

  /** False if the piece has to wait, or is not needed. */
  #place(piece: Loose, evidence: Evidence[]): boolean {
    const call = this.#calls.get(traceOf(piece));
    if (!call) this.#hold(piece);
    if (!call || (piece.kind === "turn" && call.hasTurns)) return false;
    if (piece.kind === "work") this.#runs.delete(piece);
    evidence.push({ ...piece, origin: { ...piece.origin, conversationId: call.conversationId } });
    return true;
  }

  #hold(piece: Loose): void {
    const others = this.#waiting.get(traceOf(piece));
    if (others) others.push(piece);
    else this.#waiting.set(traceOf(piece), [piece]);
    this.#waitingPieces += 1;
    if (piece.kind === "work" && isConfirmedTool(piece, this.#confirmTools)) this.#runs.add(piece);
  }

  #takeWaiting(traceId: string): Loose[] {
    const pieces = this.#waiting.get(traceId) ?? [];
    this.#waiting.delete(traceId);
    this.#waitingPieces -= pieces.length;
    return pieces;
  }

  /** Half goes at once, which is cheaper than one at a time. A call's next span brings it back. */
  #forgetOldest(): void {
    const { maxCalls, maxWaiting } = this.#mode;
    if (this.#calls.size > maxCalls) {
      for (const traceId of [...this.#calls.keys()].slice(0, -maxCalls / 2)) {
        this.#calls.delete(traceId);
      }
    }
    if (this.#waitingPieces <= maxWaiting) return;
    for (const traceId of this.#waiting.keys()) {
      if (this.#waitingPieces > maxWaiting / 2) this.#takeWaiting(traceId);
    }
  }
}

function traceOf({ origin }: Loose): string {
  return origin.traceId ?? "";
}
