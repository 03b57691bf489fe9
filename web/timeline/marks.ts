import { countLeading } from "../../processor/model/order.js";
import type { Playback } from "../../processor/model/playback-report.js";
import {
  type ConfirmationVerdict,
  isFault,
  type MessageVerdict,
  type Moment,
  type TurnVerdict,
  type Verdicts,
} from "../../processor/model/verdict.js";
import { capitalised, seconds } from "../pages/format.js";
import { DELIVERY_WORDS, describeMoment, REPLY_WORDS, ROLE_NOUNS, SIGNS } from "../pages/words.js";
import { workMarks } from "./work-marks.js";

export interface Stretch {
  readonly fromMs: number;
  readonly toMs: number;
}

/** One thing on the timeline. The picture and its text equivalent are both made from these. */
export interface Mark extends Stretch {
  /** `silence` lies across the lanes, and each `wait` has a track of its own between them. */
  readonly lane: "caller" | "agent" | "model" | "tool" | "playback" | "wait" | "silence";
  /** CSS classes. With `pin`, it marks an instant. */
  readonly look: string;
  /** Shown even where the mark is too narrow for its label. */
  readonly sign: string;
  readonly label: string;
  /** Stands in for the label where only this fits. */
  readonly short?: string;
  /** The mark in words. */
  readonly text: string;
  /** The turn that it is drawn with; null in a call that has none. */
  readonly turn: number | null;
  readonly message?: MessageVerdict;
}

/** Lays one call's verdicts out in time. */
export function marksOf(call: Verdicts): Mark[] {
  const turns = call.turns.filter(({ vantage }) => vantage === "server");
  const turnAt = (atMs: number): number | null =>
    (turns.findLast((turn) => turn.at_ms <= atMs) ?? turns[0])?.turn ?? null;
  const replies = new Map(call.confirmations.map((one) => [one, replyingTurn(one, turns)]));
  const replyIn = new Map([...replies].map(([confirmation, turn]) => [turn, confirmation]));
  // A faulty message also counts as a failure, and is drawn once, as itself.
  const drawn = new Set(turns.flatMap(({ messages }) => messages.map(({ id }) => `${id}.failure`)));
  const moments = call.moments.filter(({ id }) => !drawn.has(id));
  const messages = turns.flatMap((turn) => turn.messages);
  const marks = [
    ...turns.flatMap((turn) => inputMarks(turn, replyIn.get(turn))),
    ...turns.flatMap((turn) => turn.messages.map((message) => messageMark(turn, message))),
    ...turns.flatMap(workMarks),
    ...call.turns.flatMap((turn) => playbackMarks(turn, messages)),
    ...call.turns.flatMap(waitMarks),
    ...moments.map((moment) =>
      momentMark(moment, turnStartedBy(moment, turns) ?? turnAt(moment.at_ms)),
    ),
    ...[...replies].flatMap(([confirmation, turn]) => unplacedMarks(confirmation, !turn, turnAt)),
  ];
  return [...marks, ...silenceMarks(marks)].sort((left, right) => left.fromMs - right.fromMs);
}

/** The turn whose input was the yes or the no, unless that turn was lost. */
function replyingTurn(
  { at_ms: askedAtMs, resolved_at_ms: repliedAtMs }: ConfirmationVerdict,
  turns: readonly TurnVerdict[],
): TurnVerdict | undefined {
  if (repliedAtMs === null) return undefined;
  const turn = turns.findLast(({ at_ms: atMs }) => askedAtMs < atMs && atMs <= repliedAtMs);
  const inTurn = turn && repliedAtMs <= (turn.ended_at_ms ?? repliedAtMs);
  return inTurn && turn.input_ended_at_ms !== null ? turn : undefined;
}

/** A silence timeout is drawn with the turn that it starts, as any other input is. */
function turnStartedBy(moment: Moment, turns: readonly TurnVerdict[]): number | undefined {
  if (moment.kind !== "silence_timeout") return undefined;
  const next = turns.find(({ at_ms: atMs }) => atMs >= moment.at_ms);
  return next?.trigger === "silence" ? next.turn : undefined;
}

function inputMarks(turn: TurnVerdict, reply: ConfirmationVerdict | undefined): Mark[] {
  const toMs = turn.input_ended_at_ms;
  if (toMs === null || (turn.trigger !== "speech" && turn.trigger !== "dtmf")) return [];
  const fromMs = turn.input_started_at_ms ?? toMs;
  const spoken = turn.input_started_at_ms === null ? "Input" : "Speech";
  const input = turn.trigger === "dtmf" ? "Keypad" : spoken;
  const word = reply && REPLY_WORDS[reply.resolution];
  return [
    {
      lane: "caller",
      look: reply ? "reply" : "input",
      sign: word ?? "",
      label: word ? "" : input,
      text: word ? `${input}, taken as a ${word.toLowerCase()}` : input,
      fromMs,
      toMs,
      turn: turn.turn,
    },
  ];
}

function messageMark(turn: TurnVerdict, message: MessageVerdict): Mark {
  const { tone, label } = DELIVERY_WORDS[message.delivery];
  const noun = capitalised(ROLE_NOUNS[message.role]);
  const startedAtMs = message.started_at_ms ?? turn.at_ms;
  // A message that worked is drawn from its first audio, where the waits end. A faulty one is
  // drawn over the whole attempt.
  const isSilent = isFault(message.delivery) && message.delivery !== "partial";
  const fromMs = isSilent ? startedAtMs : (message.first_audio_at_ms ?? startedAtMs);
  return {
    lane: "agent",
    look: `${message.role} ${tone}`,
    sign: tone === "good" ? "" : SIGNS[tone],
    label: noun,
    short: tone === "good" ? noun.charAt(0) : undefined,
    text: `${noun}: ${label.toLowerCase()}`,
    fromMs,
    toMs: Math.max(fromMs, message.ended_at_ms ?? fromMs),
    turn: turn.turn,
    message,
  };
}

/** Where the agent made no speech, what played was a stand-in for it, whatever the report says. */
function playbackMarks(
  { playback, turn, at_ms: turnAtMs, input_ended_at_ms: inputEndedAtMs }: TurnVerdict,
  messages: readonly MessageVerdict[],
): Mark[] {
  if (!playback) return [];
  const begunBefore = (atMs: number): number =>
    countLeading(messages, (message) => (message.started_at_ms ?? -Infinity) < atMs);
  const mayBeSpeech = ({ ended_at_ms: toMs }: Playback["stretches"][number]): boolean => {
    const sources = messages.slice(begunBefore(inputEndedAtMs ?? turnAtMs), begunBefore(toMs));
    return sources.length === 0 || sources.some(({ delivery }) => delivery !== "no_first_audio");
  };
  return playback.stretches
    .filter(mayBeSpeech)
    .map(({ started_at_ms: fromMs, ended_at_ms: toMs }) => ({
      lane: "playback",
      look: "played",
      sign: "",
      label: "Played",
      text: `Audio played for ${seconds(toMs - fromMs)} at the caller's side`,
      fromMs,
      toMs,
      turn,
    }));
}

/** A wait that never ended is drawn open, to the end of its turn. */
function waitMarks(turn: TurnVerdict): Mark[] {
  const fromMs = turn.input_ended_at_ms;
  if (fromMs === null || turn.outcome === "untimed") return [];
  const side = turn.vantage === "caller" ? ", caller's side" : "";
  const waits = { "First audio": turn.first_audio_ms, Answer: turn.answer_ms };
  return Object.entries(waits).map(([name, waitMs]) => {
    const label = `${name}${side}: ${waitWords(turn, waitMs)}`;
    const toMs = waitMs === null ? Math.max(fromMs, turn.ended_at_ms ?? fromMs) : fromMs + waitMs;
    const look = `${turn.vantage} ${waitMs === null ? "endless" : ""}`;
    return { lane: "wait", look, sign: "", label, text: label, fromMs, toMs, turn: turn.turn };
  });
}

export function waitWords(turn: TurnVerdict, waitMs: number | null): string {
  if (waitMs !== null) return seconds(waitMs);
  if (turn.invalid_waits > 0) return "invalid";
  return turn.outcome === "unverified" ? "unverified" : "none";
}

function momentMark(moment: Moment, turn: number | null): Mark {
  const text = describeMoment(moment);
  const at = (lane: Mark["lane"], look: string, sign: string): Mark =>
    pin(lane, look, sign, text, moment.at_ms, turn);
  switch (moment.kind) {
    case "barge_in":
      return moment.detail === "accepted" ? at("caller", "warn", "▼") : at("caller", "", "▽");
    case "suppressed_input":
      return at("caller", "warn", "⊘");
    case "silence_timeout":
      return at("caller", "", "…");
    case "failure":
      return at(moment.detail === "recognition" ? "caller" : "agent", "bad", "!");
  }
}

/** What has only a time: a question or a reply whose span was lost, and the guard's refusal. */
function unplacedMarks(
  confirmation: ConfirmationVerdict,
  replyIsStray: boolean,
  turnAt: (atMs: number) => number | null,
): Mark[] {
  const { at_ms: askedAtMs, resolved_at_ms: repliedAtMs } = confirmation;
  const marks: Mark[] = [];
  if (confirmation.message_id === null || confirmation.turn_id === null) {
    marks.push(pin("agent", "", "?", "Confirmation requested", askedAtMs, turnAt(askedAtMs)));
  }
  if (repliedAtMs !== null && replyIsStray) {
    const word = REPLY_WORDS[confirmation.resolution];
    const text = `Input taken as a ${word.toLowerCase()}`;
    const mark = pin("caller", "", word, text, repliedAtMs, turnAt(repliedAtMs));
    marks.push({ ...mark, look: "reply" });
  }
  if (repliedAtMs !== null && confirmation.guard === "refused") {
    const text = `The guard stopped ${confirmation.tool ?? "the tool"}`;
    marks.push(pin("agent", "good", SIGNS.good, text, repliedAtMs, turnAt(repliedAtMs)));
  }
  return marks;
}

function pin(
  lane: Mark["lane"],
  look: string,
  sign: string,
  text: string,
  atMs: number,
  turn: number | null,
): Mark {
  return { lane, look: `pin ${look}`, sign, label: "", text, fromMs: atMs, toMs: atMs, turn };
}

/** From where a faulty message should have had audio, until either side next made a sound. */
function silenceMarks(marks: readonly Mark[]): Mark[] {
  const isFaulty = ({ message }: Mark): boolean => !!message && isFault(message.delivery);
  const breaksSilence = (mark: Mark): boolean =>
    mark.message
      ? !isFaulty(mark) || mark.message.delivery === "partial"
      : ["input", "reply", "played"].includes(mark.look);
  const breaks = marks.filter(breaksSilence).sort((left, right) => left.fromMs - right.fromMs);
  const silences: Mark[] = [];
  for (const fault of marks.filter(isFaulty).sort((left, right) => left.fromMs - right.fromMs)) {
    let fromMs = fault.message?.delivery === "partial" ? fault.toMs : fault.fromMs;
    // Earlier audio may still have been playing, or the caller still speaking.
    for (const sound of breaks) if (sound.fromMs < fromMs) fromMs = Math.max(fromMs, sound.toMs);
    const next = breaks.find((sound) => sound.fromMs >= fromMs);
    // Past the next turn's number lies a lost turn, and missing evidence is not silence.
    const toMs = next && (next.turn ?? 0) <= (fault.turn ?? 0) + 1 ? next.fromMs : fault.toMs;
    if (toMs <= fromMs || fromMs < (silences.at(-1)?.toMs ?? 0)) continue;
    const label = `No audio for ${seconds(toMs - fromMs)}`;
    const words = { sign: "✕", label, short: "No audio", text: label };
    silences.push({ lane: "silence", look: "", ...words, fromMs, toMs, turn: fault.turn });
  }
  return silences;
}

export function extentOf(stretches: readonly Stretch[]): Stretch {
  return stretches.reduce(
    (extent, { fromMs, toMs }) => ({
      fromMs: Math.min(extent.fromMs, fromMs),
      toMs: Math.max(extent.toMs, toMs),
    }),
    { fromMs: Number.POSITIVE_INFINITY, toMs: Number.NEGATIVE_INFINITY },
  );
}
