import type { Arrival, Onset, Played, RecordedTurn } from "../../../processor/recorded/run.js";
import type { EndMarker, Observations, SavedTurn } from "./schema.js";

const UNKNOWN_ARRIVAL: Arrival = { afterMs: null, processingMs: null, firstByteMs: null };

export function readTurn(turn: SavedTurn, fillers: ReadonlySet<unknown>): RecordedTurn {
  const { extra } = turn;
  const inputEndedAtMs = extra.speech_off_epoch ? extra.speech_off_epoch * 1000 : null;
  return {
    trigger: extra.mode === "dtmf" || extra.mode === "silence" ? extra.mode : "speech",
    inputStartedAtMs: inputEndedAtMs && inputEndedAtMs - (extra.speech_s ?? 0) * 1000,
    inputEndedAtMs,
    // A message with no text, such as buttons alone, is never spoken.
    messages: turn.bot?.flatMap((text) => (text ? { text, filler: fillers.has(text) } : [])) ?? [],
    audioSeconds: extra.bot_audio_s ?? null,
    interruptions: extra.barged_in ? extra.interrupts || 1 : (extra.interrupts ?? null),
    firstFrame: readOnset(extra.eos_to_first_audio_ms),
    firstSound: readOnset(extra.eos_to_first_audible_ms),
    arrivals: extra.end_markers?.map((marker, at, all) => readArrival(marker, all[at - 1])) ?? [],
    played: readPlayed(extra),
  };
}

function readPlayed({ playback, bot_audio_s, interrupts }: Observations): Played | null {
  // A scripted silence has no counts of its own: they are the turn before's.
  if (typeof playback?.underruns !== "number") return null;
  return {
    firstAudioMs: playback.first_audio_ms ?? null,
    answerMs: playback.answer_ms ?? null,
    playback: {
      complete: playback.complete,
      received_ms: typeof bot_audio_s === "number" ? Math.round(bot_audio_s * 1000) : null,
      played_ms: Math.round(playback.played_s * 1000),
      underruns: playback.underruns,
      overlaps: Number(playback.overlaps),
      interruptions: interrupts ?? 0,
      client_build: null,
      stretches: [],
    },
  };
}

/** The client writes null when it listened and nothing came. An absent field says nothing. */
function readOnset(value: number | null | undefined): Onset {
  return value === null ? "never" : (value ?? null);
}

function readArrival(marker: EndMarker, previous: EndMarker | undefined): Arrival {
  // A stale marker repeats the figures of the one before it, and says nothing of its own message.
  if (previous && figuresOf(previous) === figuresOf(marker)) return UNKNOWN_ARRIVAL;
  const firstByteMs = marker.tts_first_byte_latency_ms ?? null;
  const afterMs =
    (marker.at_ms ?? Number.NaN) -
    (marker.tts_complete_latency_ms ?? Number.NaN) +
    (firstByteMs ?? Number.NaN);
  return {
    afterMs: Number.isNaN(afterMs) ? null : afterMs,
    processingMs: marker.rasa_processing_latency_ms ?? null,
    firstByteMs,
  };
}

function figuresOf({ at_ms: _, ...figures }: EndMarker): string {
  return JSON.stringify(figures);
}
