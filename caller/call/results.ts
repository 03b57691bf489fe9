import { isSilent } from "../audio/pcm.js";
import type { Latency } from "../protocol.js";
import { describeLine, type Scenario } from "../scenario.js";
import type { Reply } from "./listener.js";
import type { Recording } from "./take.js";
import { eventsOf, type ToolCall, type TrackerEvent } from "./tracker.js";

// The recorded-run format of Rasa's example projects, with `playback` and `barged_in` added. Times
// count from the end of the caller's voice. A field that needs the tracker is absent without one.

export interface PlaybackResult {
  readonly complete: boolean;
  readonly played_s: number;
  /** These two are null for a scripted silence: its reply counts in the turn before. */
  readonly underruns: number | null;
  readonly overlaps: number | null;
  readonly first_audio_ms: number | null;
  readonly answer_ms: number | null;
  readonly messages: readonly {
    readonly audio_s: number;
    readonly played_s: number;
    readonly started_ms: number | null;
    readonly finished_ms: number | null;
  }[];
}

export interface Observations {
  readonly speech_s: number;
  readonly speech_off_epoch: number;
  readonly eos_to_first_marker_ms: number | null;
  readonly eos_to_first_audio_ms: number | null;
  readonly eos_to_first_audible_ms: number | null;
  readonly end_markers: readonly (Latency & { readonly at_ms: number })[];
  readonly bot_audio_s: number;
  readonly interrupts: number;
  readonly barged_in: boolean;
  readonly playback: PlaybackResult;
}

export interface TurnResult {
  readonly user: string;
  readonly bot?: readonly string[];
  readonly extra: Observations & { readonly mode: string; readonly heard?: readonly string[] };
}

export interface CallResult {
  readonly greeting: Observations | null;
  readonly turns: readonly TurnResult[];
  readonly tool_calls?: readonly (ToolCall & { readonly after_user_turn: number })[];
  readonly metrics?: { readonly filler_messages: readonly string[] };
}

/** The take's clock must be in epoch milliseconds. */
export function describeCall(scenario: Scenario, recording: Recording): CallResult {
  const [greeting = null, ...observed] = recording.replies.map((_, position) =>
    observe(scenario, recording, position),
  );
  const turns = scenario.turns.slice(0, observed.length).map(({ line }, position) => {
    const events = recording.events?.[position + 1];
    const texts = (kind: "message" | "transcript"): string[] | undefined =>
      events && eventsOf(events, kind).map(({ text }) => text);
    return {
      user: describeLine(line),
      bot: texts("message"),
      extra: {
        mode: line.mode,
        ...(observed[position] as Observations),
        heard: texts("transcript"),
      },
    };
  });
  const events = recording.events?.flat();
  if (!events) return { greeting, turns };
  const fillers = eventsOf(events, "message").filter(({ filler }) => filler);
  return {
    greeting,
    turns,
    tool_calls: toolCallsOf(events),
    metrics: { filler_messages: fillers.map(({ text }) => text) },
  };
}

function toolCallsOf(events: readonly TrackerEvent[]): CallResult["tool_calls"] {
  let transcripts = 0;
  return events.flatMap((event) => {
    if (event.kind === "transcript") transcripts += 1;
    return event.kind === "tool" ? { ...event.call, after_user_turn: transcripts } : [];
  });
}

function observe(scenario: Scenario, recording: Recording, position: number): Observations {
  const reply = recording.replies[position] as Reply;
  const audio = reply.frames.flatMap(({ atMs, frame }) =>
    frame.kind === "audio" && frame.samples.length > 0 ? { atMs, samples: frame.samples } : [],
  );
  const markers = reply.frames.flatMap(({ atMs, frame }) =>
    frame.kind === "marker" ? { atMs, latency: frame.latency } : [],
  );
  const samples = audio.reduce((total, piece) => total + piece.samples.length, 0);
  const hasNext = position + 1 < recording.replies.length;
  return {
    speech_s: toSeconds(reply.inputEndedAtMs - reply.inputStartedAtMs),
    speech_off_epoch: reply.inputEndedAtMs / 1000,
    eos_to_first_marker_ms: since(reply, markers[0]?.atMs),
    eos_to_first_audio_ms: since(reply, audio[0]?.atMs),
    eos_to_first_audible_ms: since(reply, audio.find((piece) => !isSilent(piece.samples))?.atMs),
    end_markers: markers.flatMap(({ atMs, latency }) =>
      latency ? { at_ms: since(reply, atMs) as number, ...latency } : [],
    ),
    bot_audio_s: samples / (recording.sampleRate as number),
    interrupts: reply.frames.filter(({ frame }) => frame.kind === "interrupt").length,
    barged_in: hasNext && scenario.turns[position]?.bargeInMs !== null,
    playback: playbackOf(recording, position),
  };
}

function playbackOf({ replies, reports, events }: Recording, position: number): PlaybackResult {
  const reply = replies[position] as Reply;
  const own = reports.find(({ sequence }) => sequence === reply.sequence);
  const sequence = replies.slice(0, position + 1).findLast((one) => one.sequence)?.sequence;
  const firstSound = (messages: Reply["messages"]): number | null =>
    since(reply, messages.find(({ soundedAtMs }) => soundedAtMs !== null)?.soundedAtMs);
  const said = eventsOf(events?.[position] ?? [], "message");
  // Which message was the filler is known only where the tracker's line up with those that came.
  const linedUp = said.length === reply.messages.length;
  const noFiller = said.length > 0 && said.every(({ filler }) => !filler);
  const answers = reply.messages.filter((_, at) => noFiller || (linedUp && !said[at]?.filler));
  return {
    complete: reports.find((report) => report.sequence === sequence)?.complete ?? false,
    played_s: toSeconds(reply.playedMs),
    underruns: own?.underruns ?? null,
    overlaps: own?.overlaps ?? null,
    first_audio_ms: firstSound(reply.messages),
    answer_ms: firstSound(answers),
    messages: reply.messages.map((message) => ({
      audio_s: toSeconds(message.receivedMs),
      played_s: toSeconds(message.playedMs),
      started_ms: since(reply, message.soundedAtMs),
      finished_ms: since(reply, message.finishedAtMs),
    })),
  };
}

function since(reply: Reply, atMs: number | null = null): number | null {
  return atMs === null ? null : Math.round((atMs - reply.inputEndedAtMs) * 10) / 10;
}

function toSeconds(durationMs: number): number {
  return Math.round(durationMs) / 1000;
}
