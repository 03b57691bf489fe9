import type { Block } from "../../model/block.js";
import type { Synthesis } from "../../model/evidence.js";
import { between } from "../../model/order.js";

// The first-byte figure is the only sign of audio in Pipecat's own spans, and it misleads both ways.

/** An interruption stops the first-byte timer, and ends the span within this long. */
const STOPPED_TIMER_MS = 50;

/** The speech that is known never to have begun. */
export function silentSyntheses(block: Block): Set<Synthesis> {
  const { syntheses } = block;
  // Metrics are off by default, and can be set to time only the first of each service's spans.
  const timesEach = syntheses.slice(1).some(({ firstByteMs }) => firstByteMs !== null);
  const silent = new Set<Synthesis>();
  let busyToMs = -Infinity;
  for (const synthesis of syntheses) {
    const { atMs, endMs, firstByteMs, wasInterrupted } = synthesis;
    // A service has one timer, which speech that is queued behind other speech may not get.
    const wasTimed = timesEach && atMs >= busyToMs;
    const isSilent =
      firstByteMs === null
        ? wasTimed || neverSpokeIn(block, synthesis)
        : wasInterrupted === true && atMs + firstByteMs >= endMs - STOPPED_TIMER_MS;
    if (isSilent) silent.add(synthesis);
    busyToMs = Math.max(busyToMs, endMs);
  }
  return silent;
}

/** Pipecat's turn took in the caller's words, and no audio followed before it was cut off. */
function neverSpokeIn({ turns, inputs, syntheses }: Block, { parentId }: Synthesis): boolean {
  const turn = turns.find(({ id, cancelled }) => cancelled && id === parentId);
  if (!turn) return false;
  const timed = syntheses.filter(({ firstByteMs }) => firstByteMs !== null);
  if (timed.some((other) => other.parentId === parentId)) return false;
  // Without voice detection no turn has a wait, but speaking again still ends one that had audio.
  const fewestInputs = turn.hasInput && timed.length === 0 ? 2 : 1;
  return between(inputs, turn.atMs, turn.endMs).length >= fewestInputs;
}
