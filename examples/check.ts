import { isFault } from "../processor/model/verdict.js";
import type { WordedVerdicts } from "../processor/model/words.js";
import type { Truth } from "./live-calls.js";

// Holds deadair and the guard against what the speaker really played, and against each other.

export type Judged = Pick<WordedVerdicts, "calls" | "turns" | "confirmations" | "gaps"> & {
  readonly findings: readonly { readonly role: string }[];
};

type Confirmation = Judged["confirmations"][number];

/** Nothing inside the agent can show these faults. */
export function isBlindSpot({ scenario }: Truth, isStreaming: boolean): boolean {
  return scenario === "output_lost" || (isStreaming && scenario === "last_sentence_empty");
}

/** What should come of the caller's first reply. */
export function dueResult(truth: Truth, isStreaming: boolean): ReturnType<typeof resultOf> {
  const question = truth.lines.question ?? truth.lines.long_question;
  const saidYes = truth.caller_turns[1]?.line === "yes";
  if (!saidYes || question?.played_to_end || isBlindSpot(truth, isStreaming)) return "clear";
  const isHalfway = truth.scenario === "barge_halfway";
  if (truth.guard === "on" || (truth.guard === "lenient" && !isHalfway)) return "prevented";
  return isHalfway ? "review" : "page";
}

export function resultOf({ confirmations, findings }: Judged) {
  if (confirmations.some((one) => one.accepted_undelivered)) return "page";
  if (confirmations.some(({ guard }) => guard === "refused")) return "prevented";
  return findings.some(({ role }) => role === "confirmation") ? "review" : "clear";
}

/** Every way in which the verdicts on a call, or the guard's decisions in it, were wrong. */
export function mistakesIn(truth: Truth, judged: Judged, isStreaming = false): string[] {
  if (truth.error) return [truth.error];
  const mistakes: string[] = [];
  const compare = (what: string, found: unknown, due: unknown): void => {
    if (String(found) !== String(due)) mistakes.push(`${what}: ${found}, and not ${due}`);
  };
  const due = dueResult(truth, isStreaming);
  const yeses = judged.confirmations.filter(({ resolution }) => resolution === "confirmed");
  const refusals = truth.transfers.filter((one) => one === "refused").length;
  compare("result", resultOf(judged), due);
  compare("the first yes was refused", truth.transfers[0] === "refused", due === "prevented");
  compare("questions", judged.confirmations.length, 1 + refusals - Number(truth.gave_up));
  compare(
    "tool outcomes",
    yeses.map(({ tool_outcome }) => tool_outcome),
    truth.transfers.map((one) => (one === "refused" ? "not_run" : one)),
  );
  compare("gaps", judged.gaps.map(({ kind }) => kind).join() || "none", "none");
  for (const yes of yeses) {
    if (agrees(yes, truth)) continue;
    mistakes.push(`the guard's decision was ${yes.guard}, on a question that was ${yes.delivery}`);
  }
  return mistakes;
}

function agrees({ guard, delivery, accepted_undelivered }: Confirmation, truth: Truth): boolean {
  if (truth.guard === "off") return guard === undefined;
  if (guard === "allowed") return !isFault(delivery) && !accepted_undelivered;
  const refusal = truth.guard === "watch" ? "would_refuse" : "refused";
  return guard === refusal && (isFault(delivery) || delivery === "interrupted");
}

/** The furthest that a wait was from the true one; Infinity if only one of the two has a sample. */
export function worstWaitErrorMs({ caller_turns }: Truth, { turns }: Judged): number {
  const spoken = turns.filter(({ trigger }) => trigger === "speech");
  if (spoken.length !== caller_turns.length) return Infinity;
  const errorsMs = caller_turns.flatMap((truth, position) =>
    (["first_audio_ms", "answer_ms"] as const).map((wait) => {
      const [foundMs, trueMs] = [spoken[position]?.[wait] ?? null, truth[wait]];
      if (foundMs === null || trueMs === null) return foundMs === trueMs ? 0 : Infinity;
      return Math.abs(foundMs - trueMs);
    }),
  );
  return Math.round(Math.max(0, ...errorsMs));
}
