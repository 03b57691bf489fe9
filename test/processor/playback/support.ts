import type { CallerReport, Segment } from "../../../processor/model/playback-report.js";
import { inWords } from "../../../processor/model/reason.js";
import type { MessageVerdict, TurnVerdict } from "../../../processor/model/verdict.js";
import { withWords } from "../../../processor/model/words.js";
import type { CallerView } from "../../../processor/playback/caller-view.js";
import { isOf, matchConnections } from "../../../processor/playback/connections.js";
import { joinReports } from "../../../processor/playback/join.js";
import { eventsOfNoCall } from "../../../processor/rules/unbound.js";

// Times here are the client's. The agent's clock is `AGENT_MS` ahead, and audio is 8 bytes a ms.
export const AGENT_MS = 1_000_000;

/** A message of `ms` that took 100 ms to send. */
export function message(id: string, at: number, ms: number, rest: Partial<MessageVerdict> = {}) {
  return {
    id,
    role: "answer",
    delivery: "sent",
    reason: "by the spans",
    started_at_ms: AGENT_MS + at - 50,
    first_audio_at_ms: AGENT_MS + at,
    ended_at_ms: AGENT_MS + at + 100,
    sent_bytes: ms * 8,
    ...rest,
  } as MessageVerdict;
}

/** `input` is when the agent took the input as final. */
export function turn(
  number: number,
  input: number | "greeting" | "silence",
  messages: MessageVerdict[],
  rest: Partial<TurnVerdict> = {},
) {
  const timed = typeof input === "number";
  return {
    id: `t${number}`,
    turn: number,
    at_ms: AGENT_MS + (timed ? input : 0),
    trigger: timed ? "speech" : input,
    vantage: "server",
    outcome: timed ? "answered" : "untimed",
    reason: "by the spans",
    first_audio_ms: timed ? 1 : null,
    answer_ms: timed ? 1 : null,
    invalid_waits: 0,
    processing_ms: 1,
    first_byte_ms: 1,
    abandoned_after_ms: 1,
    input_started_at_ms: null,
    input_ended_at_ms: timed ? AGENT_MS + input : null,
    messages,
    playback: null,
    ...rest,
  } as TurnVerdict;
}

export function played(at: number, ms: number, rest: Partial<Segment> = {}): Segment {
  const whole = { receivedMs: ms, playedMs: ms, soundedMs: at, finishedMs: at + ms };
  return { ...whole, audible: true, cut: false, ...rest };
}

export const unplayed = (ms: number, rest: Partial<Segment> = {}) =>
  played(0, ms, { playedMs: 0, soundedMs: null, finishedMs: null, ...rest });

export const zeros = (at: number, ms: number) =>
  played(at, ms, { audible: false, soundedMs: null });

/** From the end of one input to the end of the next. Each input took 500 ms. */
export function report(
  sequence: number,
  [from, to]: [number, number],
  segments: Segment[],
  rest: Partial<CallerReport> = {},
) {
  const sound = segments.find(({ audible }) => audible);
  const firstAudibleMs = sound ? (sound.soundedMs ?? from + 800) : null;
  return {
    kind: "caller-report",
    id: `r${sequence}`,
    origin: { synthetic: false },
    trusted: true,
    session: "s1",
    sequence,
    complete: true,
    clientBuild: "web-7",
    bytesPerSecond: 8000,
    inputStartedMs: Math.max(0, from - 500),
    inputEndedMs: from,
    nextInputStartedMs: to - 500,
    endedMs: to,
    firstMarkerMs: null,
    firstAudioMs: firstAudibleMs,
    firstAudibleMs,
    underruns: 0,
    overlaps: 0,
    interruptions: 0,
    segments,
    stretches: [],
    ...rest,
  } as CallerReport;
}

export const GREETING = turn(1, "greeting", [message("hello", 200, 900)]);
export const FILLER = message("filler", 5800, 700, { role: "filler" });
export const QUESTION = message("question", 9600, 1500, { role: "confirmation" });
export const ASKING = turn(2, 5400, [FILLER, QUESTION]);
export const CLOSING = turn(3, 15_400, [message("done", 16_000, 1200)]);

export const OPENING = report(1, [0, 5000], [played(200, 900)]);
export const ASKED = report(2, [5000, 15_000], [played(5800, 700), played(9600, 1500)]);
export const CLOSED = report(3, [15_000, 20_000], [played(16_000, 1200)]);

const worded = (view: CallerView) => ({
  ...view,
  verdict: withWords(view.verdict),
  messages: new Map([...view.messages].map(([id, delivery]) => [id, withWords(delivery)])),
});

export function join(reports: CallerReport[], ...calls: TurnVerdict[][]) {
  const connections = matchConnections(reports, calls, (turns) => turns);
  const unbound: { report: { id: string }; reason: string }[] = [];
  const views = new Map<TurnVerdict, CallerView>();
  for (const [turns, connection] of connections) {
    const own = reports.filter((report) => isOf(report, connection));
    const unbind = (report, reason) => unbound.push({ report, reason: inWords(reason) });
    for (const [turn, view] of joinReports(own, turns, connection, unbind))
      views.set(turn, worded(view));
  }
  const left = reports.filter(
    (report) => ![...connections.values()].some((one) => isOf(report, one)),
  );
  for (const { id, reason } of eventsOfNoCall(
    left,
    reports.some(({ trusted }) => trusted),
  )) {
    unbound.push({ report: { id: id.replace(".caller-report", "") }, reason: inWords(reason) });
  }
  const rulings = new Map([...views.values()].flatMap((view) => [...view.messages]));
  return {
    views,
    connections: [...connections.values()],
    rulings,
    deliveries: Object.fromEntries([...rulings].map(([id, { delivery }]) => [id, delivery])),
    joined: [...views.keys()].map(({ id }) => id),
    unbound: unbound.map(({ report }) => report.id),
    reasons: unbound.map(({ reason }) => reason),
  };
}

/** The usual call, with another second turn. Gives what the caller's side says of that turn. */
export function second(
  segments: Segment[],
  { messages = [FILLER, QUESTION], spans = {}, ...rest }: SecondTurn = {},
) {
  const asking = turn(2, 5400, messages, spans);
  const reports = [OPENING, report(2, [5000, rest.endedMs ?? 15_000], segments, rest)];
  const view = join(reports, [GREETING, asking]).views.get(asking);
  if (!view) throw new Error("The second turn was not joined.");
  return {
    ...view,
    deliveries: messages.map(({ id }) => view.messages.get(id)?.delivery),
    waits: [view.verdict.first_audio_ms, view.verdict.answer_ms],
    question: view.messages.get("question"),
  };
}

interface SecondTurn extends Partial<CallerReport> {
  messages?: MessageVerdict[];
  spans?: Partial<TurnVerdict>;
}
