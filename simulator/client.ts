import { type Chunk, PlaybackMeter, type TurnReport } from "../caller/meter/index.js";
import type { Random } from "./random.js";
import type { SimulatedCall } from "./simulate.js";
import { BYTES_PER_MS, type SimulatedMessage } from "./speech.js";

export interface TimedReport {
  /** When the client would send it. */
  readonly atMs: number;
  readonly report: TurnReport;
}

const NETWORK_MS = 60;
/** How long after the end of the caller's voice the final transcript comes. Spans miss this. */
const END_OF_SPEECH_MS = 380;
const UNDERRUN_MS = 150;
const UNDERRUN_SHARE = 0.08;

/** Runs the real playback meter, on a simulated clock, in the browser of a simulated caller. */
export function meterCall(call: SimulatedCall, random: Random): TimedReport[] {
  let nowMs = call.startMs;
  const reports: TimedReport[] = [];
  const meter = new PlaybackMeter({
    conversationId: call.expected.conversation_id,
    sampleRate: BYTES_PER_MS * 1000,
    build: "simulated",
    now: () => nowMs,
    onReport: (report) => reports.push({ atMs: nowMs, report }),
  });
  const steps: { atMs: number; run(): void }[] = [];
  const at = (atMs: number, run: () => void): void => void steps.push({ atMs, run });
  let playingUntilMs = 0;

  function receive(message: SimulatedMessage, cutAtMs: number): void {
    const { firstAudioAtMs, sentMs } = message;
    const arrivedAtMs = Math.min((firstAudioAtMs ?? message.endMs) + NETWORK_MS, cutAtMs);
    // Bytes that are not speech are Rasa's fallback silence.
    const half = new Int16Array((sentMs * BYTES_PER_MS) / 2).fill(firstAudioAtMs === null ? 0 : 1);
    const chunks: Chunk[] = [];
    at(arrivedAtMs, () => {
      meter.markerArrived();
      if (sentMs > 0) chunks.push(meter.audioArrived(half), meter.audioArrived(half));
      meter.markerArrived();
    });
    const gapsMs = sentMs > 0 ? [0, random.chance(UNDERRUN_SHARE) ? UNDERRUN_MS : 0] : [];
    for (const [index, gapMs] of gapsMs.entries()) {
      const startMs = Math.max(playingUntilMs, arrivedAtMs) + gapMs;
      const playedMs = Math.min(sentMs / 2, cutAtMs - startMs);
      if (playedMs <= 0) break;
      playingUntilMs = startMs + playedMs;
      at(playingUntilMs, () => meter.played(chunks[index] as Chunk, startMs, playedMs));
    }
  }

  for (const { trigger, inputStartedAtMs, inputEndedAtMs, messages } of call.turns) {
    if (trigger === "speech" || trigger === "dtmf") {
      at(inputStartedAtMs, () => meter.voiceStarted());
      at(inputEndedAtMs - (trigger === "speech" ? END_OF_SPEECH_MS : 0), () => meter.voiceEnded());
    }
    const cut = messages.find(({ delivery }) => ["interrupted", "caller_left"].includes(delivery));
    const cutAtMs = cut ? cut.endMs + NETWORK_MS : Number.POSITIVE_INFINITY;
    for (const message of messages) receive(message, cutAtMs);
    if (cut?.delivery === "interrupted") at(cutAtMs + 1, () => meter.interrupted());
  }
  at(call.endMs, () => meter.close());

  for (const step of steps.sort((left, right) => left.atMs - right.atMs)) {
    nowMs = step.atMs;
    step.run();
  }
  return reports;
}
