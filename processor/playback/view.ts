import type { CallerReport } from "../model/playback-report.js";
import type { TurnVerdict } from "../model/verdict.js";
import type { Ruling } from "../rules/delivery.js";

/** One call as its spans alone show it. */
export interface SpanCall {
  /** Server-vantage verdicts in time order. Their numbers have a gap where a turn was lost. */
  readonly turns: readonly TurnVerdict[];
}

/** What the caller's side adds to one turn. */
export interface CallerView {
  /** The `vantage: caller` verdict. Its `id` is the server verdict's, followed by `.caller`. */
  readonly verdict: TurnVerdict;
  /** Whether the caller's side recorded audio in the turn; null if its report cannot say. */
  readonly gotAudio: boolean | null;
  /** By message id. A message that is not here keeps the ruling that the spans gave it. */
  readonly messages: ReadonlyMap<string, CallerRuling>;
  /** A trusted report says that this is a test call. */
  readonly synthetic: boolean;
}

export interface CallerRuling extends Ruling {
  /** Whether playback ended before the caller next began to speak; null if that is unknown. */
  readonly endedBeforeReply: boolean | null;
}

export interface CallerJoin {
  /** By the server verdict that each was joined to. */
  readonly views: ReadonlyMap<TurnVerdict, CallerView>;
  readonly unbound: readonly { readonly report: CallerReport; readonly reason: string }[];
}
