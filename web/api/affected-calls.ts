import { parseDurationMs } from "../../config/values.js";
import { groupBy } from "../../processor/model/order.js";
import { unendedWaitMs } from "../../processor/model/unended-wait.js";
import {
  type CallVerdict,
  type TurnVerdict,
  VANTAGES,
  type Verdict,
  type Verdicts,
} from "../../processor/model/verdict.js";
import { isSpeechFailure } from "../../processor/rules/moments.js";
import type { StoreReader } from "../../store/store.js";
import { Problem, quote } from "../problem.js";
import type { Parameters } from "./parameters.js";

// The calls behind the alerts that count something other than findings.

export const AFFECTED_FILTERS = [
  "by",
  "agent",
  "environment",
  "provider",
  "within",
  "vantage",
  "from",
  "to",
] as const;
export type AffectedParameters = Parameters<(typeof AFFECTED_FILTERS)[number]>;

export const MAX_LISTED = 200;
const HOUR_MS = 3600e3;
/** Calls are stored by their start, so those that began this long before the period are read too. */
const LONGEST_CALL_MS = 2 * HOUR_MS;

/** One thing that went wrong in a call. */
interface Sign {
  readonly of: Verdict;
  readonly what: string;
  readonly turn?: number;
  readonly provider?: string | null;
}

type Finder = (verdicts: Verdicts) => Sign[];

const ofTurn = (turn: TurnVerdict, what: string, provider?: string | null): Sign => ({
  of: turn,
  what,
  turn: turn.turn,
  provider,
});

function messages({ turns }: Verdicts, words: Readonly<Record<string, string>>): Sign[] {
  return turns.flatMap((turn) =>
    turn.messages.flatMap(({ delivery, tts_provider: provider }) => {
      const what = words[delivery];
      return what ? ofTurn(turn, what, provider) : [];
    }),
  );
}

/** As objectives count them, which leaves synthetic calls out. */
function slow(wait: "first_audio" | "answer", parameters: AffectedParameters): Finder {
  const withinMs = durationMs(parameters.text("within") ?? "");
  const vantage = parameters.choice("vantage", VANTAGES) ?? "server";
  return ({ turns, calls }) => {
    const synthetic = new Set(calls.filter((call) => call.synthetic).map(callKey));
    return turns.flatMap((turn) => {
      if (turn.vantage !== vantage || turn.outcome === "untimed") return [];
      const waitedMs = turn[`${wait}_ms`] ?? unendedWaitMs(turn, wait) ?? 0;
      if (waitedMs <= withinMs || synthetic.has(callKey(turn))) return [];
      return ofTurn(
        turn,
        waitedMs === Infinity ? "It never came" : `Waited ${(waitedMs / 1000).toFixed(1)} s`,
      );
    });
  };
}

function durationMs(text: string): number {
  try {
    return parseDurationMs(text);
  } catch {
    throw new Problem(400, `within: ${quote(text)} is not a duration such as 8s.`);
  }
}

const FINDERS = {
  speech_failure:
    () =>
    ({ moments }) =>
      moments.filter(isSpeechFailure).map((moment) => ({
        of: moment,
        what: `${moment.detail === "recognition" ? "Recognition" : "Synthesis"} failed${moment.error_type ? `: ${moment.error_type}` : ""}`,
        provider: moment.provider,
      })),
  silence: () => (verdicts) =>
    messages(verdicts, { no_first_audio: "No first audio", zero_playback: "Zero playback" }),
  underrun:
    () =>
    ({ turns }) =>
      turns
        .filter(({ playback }) => playback?.underruns)
        .map((turn) => ofTurn(turn, "The player ran dry")),
  unverified: () => (verdicts) => [
    ...messages(verdicts, { unverified: "A message is unverified" }),
    ...verdicts.turns
      .filter(({ vantage, outcome }) => vantage === "server" && outcome === "unverified")
      .filter((turn) => turn.messages.every(({ delivery }) => delivery !== "unverified"))
      .map((turn) => ofTurn(turn, "The turn is unverified")),
  ],
  missing_root:
    () =>
    ({ gaps }) =>
      gaps
        .filter(({ kind }) => kind === "missing_root")
        .map((of) => ({ of, what: "Its root span never came" })),
  slow_first_audio: (parameters) => slow("first_audio", parameters),
  slow_answer: (parameters) => slow("answer", parameters),
  synthetic:
    () =>
    ({ calls }) =>
      calls.filter(({ synthetic }) => synthetic).map((of) => ({ of, what: "A synthetic call" })),
} satisfies Record<string, (parameters: AffectedParameters) => Finder>;

export type Trouble = keyof typeof FINDERS;
const TROUBLES = Object.keys(FINDERS) as Trouble[];

/** A call, with the first time that it had the trouble in the period. */
export interface AffectedCall
  extends Pick<
    CallVerdict,
    "conversation_id" | "trace_id" | "agent" | "environment" | "synthetic" | "at_ms"
  > {
  readonly what: string;
  readonly turn: number | null;
  readonly provider: string | null;
  readonly times: number;
}

export interface AffectedCalls {
  readonly by: Trouble;
  readonly from_ms: number;
  readonly to_ms: number | null;
  readonly calls: number;
  /** The newest, up to `MAX_LISTED`. */
  readonly items: readonly AffectedCall[];
}

function callKey({ trace_id, conversation_id }: Verdict): string {
  return `${trace_id}/${conversation_id}`;
}

/** It reads every call of the period, and so stops once `isWanted` is false. */
export async function readAffectedCalls(
  store: StoreReader,
  parameters: AffectedParameters,
  { nowMs, isWanted }: { nowMs: number; isWanted(): boolean },
): Promise<AffectedCalls> {
  const by = parameters.choice("by", TROUBLES);
  if (!by) throw new Problem(400, `by: give one of ${TROUBLES.join(", ")}.`);
  const find = FINDERS[by](parameters);
  const [agent, provider] = [parameters.text("agent"), parameters.text("provider")];
  const environment = parameters.text("environment");
  const { toMs, fromMs = (toMs ?? nowMs) - HOUR_MS } = parameters.range(nowMs);
  // An agent's clock may run ahead of ours.
  const untilMs = toMs ?? nowMs + HOUR_MS;
  const counts = (sign: Sign): boolean =>
    sign.of.at_ms >= fromMs &&
    sign.of.at_ms < untilMs &&
    (provider === undefined || provider === (sign.provider ?? "unknown"));

  const items: AffectedCall[] = [];
  let calls = 0;
  for await (const verdicts of store.scanCalls(fromMs - LONGEST_CALL_MS, untilMs)) {
    if (!isWanted()) break;
    const signs = groupBy(find(verdicts).filter(counts), ({ of }) => callKey(of));
    for (const call of verdicts.calls) {
      const own = signs.get(callKey(call));
      if (!own || (agent !== undefined && call.agent !== agent)) continue;
      if (environment !== undefined && call.environment !== environment) continue;
      calls += 1;
      items.push(listed(call, own));
    }
    items.sort((left, right) => right.at_ms - left.at_ms).splice(MAX_LISTED);
  }
  return { by, from_ms: fromMs, to_ms: toMs ?? null, calls, items };
}

function listed(call: CallVerdict, signs: readonly Sign[]): AffectedCall {
  const { conversation_id, trace_id, agent, environment, synthetic } = call;
  const first = signs.reduce((one, other) => (other.of.at_ms < one.of.at_ms ? other : one));
  const { of, what, turn = null, provider = null } = first;
  return {
    conversation_id,
    trace_id,
    agent,
    environment,
    synthetic,
    at_ms: of.at_ms,
    what,
    turn,
    provider,
    times: signs.length,
  };
}
