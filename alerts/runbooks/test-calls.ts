import { type Runbook, UNDO_IF_ACCEPTED } from "./runbook.js";

const RETIRE =
  "If the scenario is no longer run, or was renamed, drop it: `deadair call --retire SCENARIO --agent AGENT --report-to URL`.";

export const TEST_CALL_RUNBOOKS = {
  DeadairTestCallFailed: {
    meaning:
      "With the result `failed`, a scripted call reached the agent and went wrong, as a real caller's would. With `could_not_run`, the agent did not pick up, or the test could not make its checks.",
    checks: [
      "Read the output of the job that runs `deadair call`, or its results file. Either names the turn and the check.",
      "Search the web view for the conversation id in that output, and read the call's timeline.",
      "On the On call dashboard, see whether other scenarios and real calls are failing too.",
      "Run the scenario again with the job's own flags. The alert clears when a take passes.",
      RETIRE,
    ],
    causes: [
      "The agent is down, or a provider is silent or slow.",
      "A release changed the conversation, and the scenario or its golden is out of date.",
      "The scenario's file is broken, or its expectations need a `--tracker`.",
      "The machine that runs the test is too busy to play audio in real time.",
    ],
    undo: `A test call runs the agent's real tools, so see in its results whether one ran that should not have. ${UNDO_IF_ACCEPTED}`,
  },
  DeadairTestCallOverdue: {
    meaning:
      "Nothing is known to be wrong. A scheduled test call has stopped reporting, so a fault on its path would show only in real calls.",
    checks: [
      "See whether the job that runs `deadair call` is still scheduled, and read its last output.",
      "Check that its `--report-to` address and ingest token still work.",
      "Check that `--every` is the job's real interval, and that all its scenarios finish within that.",
      RETIRE,
    ],
    causes: [
      "The scheduler or its machine stopped.",
      "The ingest token changed, or deadair was down when the result was sent.",
      "The scenario's file is gone or cannot be read, so the caller could not name it.",
    ],
    undo: UNDO_IF_ACCEPTED,
  },
} satisfies Record<string, Runbook>;
