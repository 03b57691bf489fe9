import { type GuardDecision, isDated, type Reply, type Work } from "../model/evidence.js";
import type { Confirmation } from "./questions.js";

// The guard decides inside the agent. Its report is the only thing that excuses a yes.

/** A framework may date a tool's start a little after the tool's first line ran. */
const RUN_START_SLACK_MS = 100;

/** What the guard said of a yes. One refusal does not excuse a second try that it let through. */
export function guardDecision(replies: readonly Reply[]): GuardDecision | undefined {
  const yeses = replies.filter(
    ({ confirmed, source, guard }) => confirmed && (guard || source === "hook"),
  );
  return (yeses.find(({ guard }) => guard !== "refused") ?? yeses[0])?.guard;
}

/** Another source has reported a yes, and the guard's word on it may still be on its way. */
export function awaitsGuard({ questions, replies }: Confirmation): boolean {
  return (
    questions.some(({ isGuarded }) => isGuarded) &&
    replies.some(({ confirmed }) => confirmed) &&
    replies.every(({ source, guard }) => source !== "hook" && !guard)
  );
}

/** Whether a yes was reported from inside this run of its tool. */
export function isReportedIn(run: Work, reply: Reply): boolean {
  if (run.operation !== "tool" || run.name !== reply.tool || !isDated(reply)) return false;
  return reply.atMs >= run.atMs - RUN_START_SLACK_MS && reply.atMs <= run.endMs;
}

/** A yes that is reported first in its tool cannot say how the tool ends. The tool's span does. */
export function addOutcomesOfRuns(confirmations: Confirmation[], work: readonly Work[]): void {
  for (const { replies } of confirmations) {
    replies.forEach((reply, at) => {
      if (reply.source !== "hook" || reply.toolOutcome !== "unknown") return;
      const run = work.findLast((one) => isReportedIn(one, reply));
      if (run) replies[at] = { ...reply, toolOutcome: run.outcome };
    });
  }
}
