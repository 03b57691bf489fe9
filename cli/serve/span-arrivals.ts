import type { Sink } from "../../collector/sink.js";
import { type Evidence, hasSource, ownTraceId } from "../../processor/model/evidence.js";
import type { SpanArrivals } from "../../web/context.js";

/** Notes when spans last came, for the Set-up page. Those that are no evidence leave no other sign. */
export function watchSpans(sink: Sink, now: () => number): { sink: Sink; arrivals: SpanArrivals } {
  const arrivals: { -readonly [Time in keyof SpanArrivals]: number } = {};
  return {
    arrivals,
    sink: {
      accept(evidence) {
        if (evidence.some(isVoiceSpan)) arrivals.voiceAtMs = now();
        return sink.accept(evidence);
      },
      count(kind, result, amount) {
        sink.count(kind, result, amount);
        if (kind !== "spans") return;
        const isRead = result === "accepted" || result === "ignored";
        arrivals[isRead ? "anyAtMs" : (`${result}AtMs` as const)] = now();
      },
    },
  };
}

/** A model call or the hook's report can come from an agent whose voice channel is not traced. */
function isVoiceSpan(piece: Evidence): boolean {
  return piece.kind !== "work" && !hasSource(piece) && ownTraceId(piece) !== null;
}
