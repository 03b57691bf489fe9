import { BREATH_MS, type Input, type Work } from "../../model/evidence.js";
import { latestAt, positionAt } from "../../model/order.js";
import { type AcceptedInput, isAccepted, utteranceAt } from "./inputs.js";
import { actedAtMs, isLastStep, type Speech, type Step } from "./speech.js";

// No span links the caller's input to the speech that follows it, so they are joined by time.

/** Speech that starts this soon after other speech goes on with it, as after a handoff. */
const FOLLOW_ON_MS = 1000;

/** While an input awaits its answer, speech this much later is that, though its span does not say so. */
const REPLY_REACH_MS = 5000;

/** A tool ends within this long of the last thing that it does. */
const LAST_ACT_MS = 50;

/** An input and all that the agent did about it, or what the agent said unprompted. */
export interface Exchange {
  /** Of the input if there is one, since that arrives before any reply. */
  readonly id: string;
  readonly atMs: number;
  readonly input: Input | undefined;
  /** The caller spoke or typed. */
  readonly isPrompted: boolean;
  readonly speeches: Speech[];
  readonly steps: Step[];
  endMs: number;
  /** The model's reply to its input is among its speeches. */
  hasReply: boolean;
}

/** In time order. */
export function exchangesOf(utterances: readonly Input[], speeches: readonly Speech[]): Exchange[] {
  const inputs = utterances.filter(isAccepted);
  const spoken = inputs.map((input) => open(input.id, input.atMs, input, true));
  const others: Exchange[] = [];
  const exchangeAt = (atMs: number): Exchange | undefined => {
    const [one, other] = [latestAt(spoken, atMs), latestAt(others, atMs)];
    return other && other.atMs > (one?.atMs ?? 0) ? other : one;
  };

  for (const speech of speeches) {
    if (isDiscarded(speech)) continue;
    let exchange = spoken[positionOf(speech, inputs, utterances)];
    if (!exchange) {
      const latest = exchangeAt(speech.atMs);
      // Until an input is accepted, a filler still belongs to the work of the exchange before it.
      const isEarly = speech.atMs < (latest?.input?.acceptedAtMs ?? 0);
      const before = isEarly ? exchangeAt((latest?.atMs ?? 0) - 1) : undefined;
      if (before && speech.atMs <= before.endMs) exchange = before;
      else if (latest && goesOn(latest, speech)) exchange = latest;
    }
    if (!exchange) {
      exchange = startedBy(speech, utterances);
      others.push(exchange);
    }
    exchange.speeches.push(speech);
    exchange.hasReply ||= speech.span?.hasInput ?? speech.hasModel;
    addSteps(speech, exchange, spoken);
  }
  const exchanges = [...spoken, ...others].sort((left, right) => left.atMs - right.atMs);
  const typed = others.filter(({ isPrompted }) => isPrompted);
  if (typed.length > 0) for (const exchange of exchanges) passStepsOn(exchange, typed);
  return exchanges;
}

function open(id: string, atMs: number, input: Input | undefined, isPrompted: boolean): Exchange {
  const endMs = input?.acceptedAtMs ?? atMs;
  return { id, atMs, input, isPrompted, speeches: [], steps: [], endMs, hasReply: false };
}

/** A reply that was begun in case the caller had finished, and dropped before it did anything. */
function isDiscarded({ span, hasModel, steps }: Speech): boolean {
  if (!hasModel || steps.some((step) => actedAtMs(step) < Infinity)) return false;
  if (!span) return steps.every(({ syntheses }) => syntheses.length === 0);
  return span.ending === "stopped" && span.playedMs === null;
}

/**
 * An app can answer an input itself, and drop the reply that was begun for it. LiveKit then hands
 * that reply's span on to the next input's, so the first step that was kept says whose it is.
 */
function positionOf(
  speech: Speech,
  inputs: readonly AcceptedInput[],
  utterances: readonly Input[],
): number {
  const begunFor = positionAnswered(speech, inputs, utterances);
  const kept = speech.steps.find((step) => actedAtMs(step) < Infinity || isLastStep(step));
  if (begunFor < 0 || !kept || kept === speech.steps[0]) return begunFor;
  const keptFor = positionAnswered({ ...speech, atMs: kept.atMs }, inputs, utterances);
  return Math.max(begunFor, keptFor, positionAt(inputs, kept.atMs));
}

/** The input that a reply was begun for, before that input was accepted; -1 if it is no such reply. */
function positionAnswered(
  speech: Speech,
  inputs: readonly AcceptedInput[],
  utterances: readonly Input[],
): number {
  if (!speech.hasModel) return -1;
  const latest = positionAt(inputs, speech.atMs);
  const position = speech.atMs < (inputs[latest]?.acceptedAtMs ?? 0) ? latest : latest + 1;
  const input = inputs[position];
  if (!input) return -1;
  const spokeAtMs = utteranceAt(utterances, speech.atMs)?.atMs ?? 0;
  const hasSpokenSince = spokeAtMs > (inputs[position - 1]?.atMs ?? 0);
  const waited = speech.steps.every((step) => actedAtMs(step) >= input.acceptedAtMs);
  const lasted = !speech.span || speech.endMs > input.acceptedAtMs;
  return (hasSpokenSince || isAheadOfVoice(speech, input)) && waited && lasted ? position : -1;
}

/** A busy agent can have the caller's words, and begin its reply, before it has noted their voice. */
function isAheadOfVoice({ span, atMs, steps }: Speech, input: Input): boolean {
  const hasActed = steps.some((step) => actedAtMs(step) < Infinity);
  return hasActed && span?.hasInput !== false && input.beganAtMs - atMs <= BREATH_MS;
}

function goesOn(exchange: Exchange, { span, atMs }: Speech): boolean {
  if (span?.hasInput) return exchange.isPrompted && !exchange.hasReply;
  return atMs - exchange.endMs <= (awaitsAnswer(exchange) ? REPLY_REACH_MS : FOLLOW_ON_MS);
}

/** Nothing has begun since its input, or since a tool that left the answer to another agent. */
function awaitsAnswer({ speeches, steps }: Exchange): boolean {
  const lastAtMs = Math.max(...steps.map(({ atMs }) => atMs));
  // A line that a tool starts last, or waits for last, is the tool's own answer.
  const leavesAnswer = ({ endMs }: Work): boolean =>
    endMs > lastAtMs + LAST_ACT_MS &&
    speeches.every((one) => one.hasModel || Math.abs(one.endMs - endMs) > LAST_ACT_MS);
  return speeches.length === 0 || steps.some(({ tools }) => tools.some(leavesAnswer));
}

/** Typed input, or a greeting or a prompt. */
function startedBy({ id, atMs, span, hasModel }: Speech, utterances: readonly Input[]): Exchange {
  // A lost span may have had input, and must not be passed over as a prompt would be.
  const isPrompted = span ? span.hasInput === true : hasModel;
  const voice = latestAt(utterances, atMs);
  const isSpoken = isPrompted && voice && !isAccepted(voice) && atMs - voice.atMs <= BREATH_MS;
  return open(id, atMs, isSpoken ? voice : undefined, isPrompted);
}

/** A tool can hold a dialogue of its own, and what follows it then answers the last input of that. */
function addSteps(speech: Speech, home: Exchange, spoken: readonly Exchange[]): void {
  let exchange = home;
  speech.steps.forEach((step, position) => {
    if (isDraft(step, home)) return;
    const latest = position > 0 ? latestAt(spoken, step.atMs) : undefined;
    if (latest && latest.atMs > exchange.atMs && step.atMs >= (latest.input?.acceptedAtMs ?? 0)) {
      exchange = latest;
      exchange.speeches.push(speech);
    }
    exchange.steps.push(step);
    exchange.endMs = Math.max(exchange.endMs, ...step.tools.map(({ endMs }) => endMs));
  });
  exchange.endMs = Math.max(exchange.endMs, speech.endMs);
}

/** The same where that dialogue is typed, as its exchanges open only after the tool's is filled. */
function passStepsOn(home: Exchange, typed: readonly Exchange[]): void {
  for (const step of [...home.steps]) {
    const latest = latestAt(typed, step.atMs);
    const isAfterIt = latest?.speeches[0] !== undefined && latest.speeches[0].endMs <= step.atMs;
    if (!latest || latest.atMs <= home.atMs || !isAfterIt) continue;
    home.steps.splice(home.steps.indexOf(step), 1);
    home.endMs = Math.min(home.endMs, step.atMs);
    latest.steps.push(step);
    if (!latest.speeches.includes(step.speech)) latest.speeches.push(step.speech);
    latest.endMs = Math.max(latest.endMs, step.speech.endMs);
  }
}

/** The caller went on speaking, so the model was called again under the same span. */
function isDraft(step: Step, { input }: Exchange): boolean {
  return (
    !isLastStep(step) && actedAtMs(step) === Infinity && step.atMs < (input?.acceptedAtMs ?? 0)
  );
}
