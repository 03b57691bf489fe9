import type { Expectations, Scenario } from "../scenario.js";
import type { Reply } from "./listener.js";
import { isSilent } from "./messages.js";
import type { CallResult, Observations } from "./results.js";
import { nameOf, type Recording } from "./take.js";
import { ENGINE_TOOLS, eventsOf, ran, type TrackerEvent } from "./tracker.js";

export interface Checks {
  readonly failures: string[];
  /** What only a tracker could have shown. */
  readonly unchecked: string[];
  /** Why something that the scenario expects could not be checked. */
  readonly skipped: string[];
}

/** A take passes when nothing here fails, and nothing is skipped. */
export function checkTake(scenario: Scenario, recording: Recording, result: CallResult): Checks {
  const stopped = recording.error ? [recording.error] : [];
  const checks: Checks = {
    failures: [...stopped, ...recording.timeouts],
    unchecked: [],
    skipped: [],
  };
  if (recording.sampleRate === null) return checks;
  const observed = [result.greeting as Observations, ...result.turns.map(({ extra }) => extra)];
  for (const [position, observations] of observed.entries()) {
    const found = checkPlayback(recording.replies[position] as Reply, observations);
    const expect = scenario.turns[position - 1]?.expect ?? {};
    const events = recording.events?.[position];
    found.push(...checkWaits(expect, observations, events !== undefined));
    if (events) found.push(...checkTranscript(expect, events), ...checkTools(expect, events));
    else
      checks.unchecked.push(...needTracker(expect).map((what) => `${nameOf(position)}: ${what}`));
    checks.failures.push(...found.map((failure) => `${nameOf(position)}: ${failure}`));
  }
  checks.skipped.push(...findSkipped(scenario, recording));
  checks.failures.push(...checkHangUp(scenario, recording));
  if (recording.trackerProblem) {
    checks.failures.push(`the tracker could not be read: ${recording.trackerProblem}`);
  }
  if (recording.events) checks.failures.push(...checkRecognition(result));
  else {
    checks.unchecked.push(
      "whether every line was recognised",
      "which messages were fillers, and so the wait for each answer",
      "whether the agent had spoken since its last tool event",
    );
  }
  return checks;
}

function checkPlayback(reply: Reply, { playback, barged_in }: Observations): string[] {
  const failures = [];
  if (playback.underruns) failures.push(`playback ran dry ${times(playback.underruns)}`);
  if (playback.overlaps) failures.push(`chunks overlapped ${times(playback.overlaps)}`);
  // A message that was still open when the caller cut in, or the line went, may yet have had sound.
  const cutShort = barged_in || !playback.complete;
  const silent = reply.messages.findIndex(
    (message) => isSilent(message) && !(cutShort && message.state === "open"),
  );
  if (silent >= 0) {
    failures.push(`silent reply: message ${silent + 1} had markers and no sound`);
  } else if (reply.sequence !== null && !cutShort && playback.first_audio_ms === null) {
    failures.push("silent reply: no sound played");
  }
  return failures;
}

function checkWaits(expect: Expectations, { playback }: Observations, tracked: boolean): string[] {
  const over = (what: string, waitMs: number | null, limitMs: number | undefined): string[] => {
    if (limitMs === undefined || (waitMs !== null && waitMs <= limitMs)) return [];
    const found = waitMs === null ? "was not seen to play" : `took ${Math.round(waitMs)} ms`;
    return [`${what} ${found}, and the limit is ${limitMs} ms`];
  };
  // The answer cannot come before the first audio, whichever message it was.
  const answerMs = tracked ? playback.answer_ms : playback.first_audio_ms;
  return [
    ...over("first audio", playback.first_audio_ms, expect.first_audio),
    ...over("the answer", answerMs, expect.answer),
  ];
}

function checkTranscript({ transcript }: Expectations, events: readonly TrackerEvent[]): string[] {
  if (transcript === undefined) return [];
  const recognised = eventsOf(events, "transcript")
    .map(({ text }) => text)
    .join(" ");
  if (containsWords(recognised, transcript)) return [];
  return [`the transcript ${JSON.stringify(recognised)} lacks ${JSON.stringify(transcript)}`];
}

/** Whole words, whatever their case and punctuation: "no" is not in "know", nor "50" in "1,850". */
export function containsWords(text: string, words: string): boolean {
  const plain = (raw: string): string =>
    raw
      .normalize("NFKC")
      .toLowerCase()
      .replace(/(?<=\d),(?=\d{3})|['’]/g, "")
      // These scripts put no spaces between words.
      .replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu, " $& ")
      .replace(/(?:(?!(?<=\d)[.,]\d)[^\p{L}\p{M}\p{N}])+/gu, " ")
      .trim();
  return ` ${plain(text)} `.includes(` ${plain(words)} `);
}

function checkTools({ tools = {} }: Expectations, events: readonly TrackerEvent[]): string[] {
  const runs = eventsOf(events, "tool").filter(({ call }) => ran(call));
  return Object.entries(tools).flatMap(([tool, wanted]) => {
    const count = runs.filter(({ call }) => call.tool === tool).length;
    if (count === (wanted === "once" ? 1 : 0)) return [];
    return `${JSON.stringify(tool)} ran ${times(count)}, and the scenario says ${wanted}`;
  });
}

function needTracker({ transcript, tools = {}, answer }: Expectations): string[] {
  return [
    ...(transcript === undefined ? [] : ["the transcript"]),
    ...Object.keys(tools).map((tool) => `whether ${JSON.stringify(tool)} ran`),
    ...(answer === undefined ? [] : ["the limit on the answer"]),
  ];
}

function findSkipped({ turns }: Scenario, { replies, events }: Recording): string[] {
  return turns.flatMap(({ line, expect }, index) => {
    const position = index + 1;
    const skip = (cause: string): string => `${nameOf(position)}: ${cause}`;
    if (needTracker(expect).length === 0) return [];
    if (position >= replies.length) return skip("the call ended before it");
    const own = events?.[position];
    if (!own) return skip("what it expects needs a --tracker that can be read");
    // Its events, if it had any, were seen late and given to another turn.
    if (line.mode !== "silence" && eventsOf(own, "transcript").length === 0) {
      return skip("the tracker showed nothing for it in time");
    }
    return ENGINE_TOOLS.filter((tool) => expect.tools?.[tool]).map((tool) =>
      skip(`${JSON.stringify(tool)} is one of Rasa's own tools, which are not followed`),
    );
  });
}

function checkHangUp({ turns }: Scenario, { replies, agentHungUp, error }: Recording): string[] {
  const reached = replies.length - 1;
  return turns.flatMap(({ expect }, index) => {
    // A hang-up also ends any silences that were still to come.
    const hungUp = agentHungUp && index + 1 >= reached;
    if (error || expect.hang_up === undefined || expect.hang_up === hungUp) return [];
    return `${nameOf(index + 1)}: the agent ${hungUp ? "hung up" : "did not hang up"}`;
  });
}

function checkRecognition({ turns }: CallResult): string[] {
  const spoken = turns.filter(({ extra }) => extra.mode !== "silence").length;
  const recognised = turns.flatMap(({ extra }) => extra.heard ?? []).length;
  return recognised >= spoken ? [] : [`only ${recognised} of ${spoken} lines were recognised`];
}

function times(count: number): string {
  return count === 1 ? "once" : `${count} times`;
}
