import type { Piece } from "../evidence.js";

/**
 * What the caller's side measured in one turn. `atMs` is null because the client's clock cannot
 * be compared with the agent's: reports are joined by order.
 */
export interface CallerReport extends Piece<"caller-report", null> {
  /** The turn's position in the call, from 1, as the client counts. */
  readonly sequence: number;
}

/** What a `vantage: caller` turn says about playback. */
export interface Playback {
  /** False when the client could not see the turn to its end. */
  readonly complete: boolean;
  readonly received_ms: number | null;
  readonly played_ms: number | null;
  readonly underruns: number;
  readonly overlaps: number;
  readonly interruptions: number;
  readonly client_build: string | null;
  /** When audio played, moved onto the agent's clock so that it can be drawn beside the spans. */
  readonly stretches: readonly { readonly started_at_ms: number; readonly ended_at_ms: number }[];
}
