import { type Runbook, UNDO_IF_ACCEPTED, UNDO_LISTED } from "./runbook.js";

const OPEN_CALLS = "Open the alert's calls link, and read each finding's reason and timeline.";
const REVIEW =
  "Review the findings, one by one or all at once. The alert clears when none is left.";

const LATENCY_CHECKS = [
  "On the Latency dashboard, see which stage of the answer grew: tools, model, speech or other. If tools did, find which under Slowest tools.",
  "If the agent reports no work, see which stage of first audio grew. If only the answer is slow, fillers are covering a slow tool or model.",
  "Look at unanswered and abandoned turns. They count as misses, and appear in no percentile.",
  "Open the alert's calls link, and read the turns that missed the objective.",
];

const LATENCY_CAUSES = [
  "Processing: a slow language model, tool or tracker store, or an overloaded agent.",
  "First byte: a slow speech provider, or a cache that was emptied by a deploy or a change of voice.",
  "Caller vantage only: end-of-speech detection, the network, or the client's buffer.",
];

export const CALL_RUNBOOKS = {
  DeadairAcceptedUndelivered: {
    meaning:
      "The agent asked for confirmation, the question's audio was missing or cut short, and the agent took what the caller said next as a yes. The caller may have agreed to something that they were never asked.",
    checks: [
      "Open the alert's calls link. Its summary says how many callers there are, since when, and how many actions went through.",
      "On the On call dashboard, see whether messages through the same provider are still silent. If they are, switch provider or send calls to people first.",
      "Deal with each action, as below.",
      "Review them all at once from that page, with a disposition and a ticket, and the alert resolves. Until then, another yes to the same tool raises its count and sends no new page.",
    ],
    causes: [
      "The speech provider returned no audio, or failed in mid-stream.",
      "The channel's socket closed, so speech was produced and not sent.",
      "The caller spoke before any of the question was sent, and that was taken as the reply.",
    ],
    undo: UNDO_LISTED,
  },
  DeadairSpeechOutage: {
    meaning:
      "Many of this agent's calls cannot speak or cannot listen. Callers get silence, no response to what they say, or a dropped call.",
    checks: [
      "On the On call dashboard, find the stage and provider under Failures. The provider is `unknown` if the call failed before naming it.",
      "Open the alert's calls link, and read the error types.",
      "Check the provider's status page, and your key and quota with it.",
      "Switch provider, or send calls to people, until it is fixed.",
    ],
    causes: [
      "The provider is down, or is limiting your requests.",
      "A key expired, or the account ran out of credit.",
      "A deploy changed the voice, the model or the network rules.",
    ],
    undo: `A yes to an undelivered question has an alert of its own, for each tool. ${UNDO_LISTED}`,
  },
  DeadairConfirmationNoFirstAudio: {
    meaning:
      "No speech was produced for a confirmation question. The caller got silence, and the agent may take their next words as the reply.",
    checks: [
      OPEN_CALLS,
      "See whether the findings share a tool, which points to the question's text, or a time, which points to the provider.",
      REVIEW,
    ],
    causes: [
      "The provider returned zero bytes or an error.",
      "The question's text was empty, or held markup that the provider refused.",
      "A custom speech engine failed, and Rasa sent fallback silence.",
    ],
    undo: UNDO_LISTED,
  },
  DeadairConfirmationZeroPlayback: {
    meaning:
      "A confirmation's speech was produced, and none of it was sent, or the caller's client reports that none played. The provider is not at fault.",
    checks: [
      OPEN_CALLS,
      "If no bytes were sent, look at the channel's connection. If they were sent and not played, look at the client build named in the caller's lane.",
      REVIEW,
    ],
    causes: [
      "The channel's socket had closed. Rasa records no error for that.",
      "A gateway or proxy dropped the audio.",
      "The browser's audio context was suspended.",
    ],
    undo: UNDO_LISTED,
  },
  DeadairConfirmationCutShort: {
    meaning:
      "A confirmation question stopped partway, and the caller had not cut in. The amount or the name that they were agreeing to may have been in the missing part.",
    checks: [OPEN_CALLS, "Compare the bytes produced with the bytes sent.", REVIEW],
    causes: [
      "The provider's stream failed partway.",
      "The channel's socket closed, or the client stopped playing.",
    ],
    undo: UNDO_LISTED,
  },
  DeadairAcceptedUnverified: {
    meaning:
      "A caller said yes, and the evidence does not show whether the question was delivered. The call may have been fine.",
    checks: [
      "Open the alert's calls link. Each finding says what evidence is missing.",
      "Check `/setup` for gaps in this agent's spans.",
      "If you record calls, listen to the question.",
      REVIEW,
    ],
    causes: [
      "A batch of spans was dropped or sampled away.",
      "The agent crashed before it exported the turn.",
      "A new release of the agent's framework changed its spans.",
    ],
    undo: "Treat each finding whose reply is `confirmed` as an action that may lack consent. It names the tool and its outcome: check the ones that would be costly to get wrong.",
  },
  DeadairSilentMessagesRising: {
    meaning:
      "More of the agent's messages than usual have no audio. Callers wait in silence, repeat themselves or hang up, and a confirmation may be next.",
    checks: [
      "On the On call dashboard, see when it began, and whether the delivery is `no_first_audio` (the provider) or `zero_playback` (the channel or client).",
      "Open the alert's calls link, and read a few of the calls.",
      "Compare the start with your deploys.",
    ],
    causes: [
      "The provider is failing some requests, or limiting them at peak.",
      "New response text that the provider cannot speak.",
      "Channel connections are closing early.",
    ],
    undo: UNDO_IF_ACCEPTED,
  },
  DeadairPlaybackUnderruns: {
    meaning: "Callers' players are running out of audio in mid-sentence, so speech stutters.",
    checks: [
      "On the On call dashboard, see when underruns began.",
      "Open a few calls from the calls link, and look for gaps in the caller's lane and for a common client build.",
      "Run `deadair call` from near the agent. If that underruns too, the callers' network is not the cause.",
    ],
    causes: [
      "The client starts playing with too little audio buffered.",
      "The provider streams more slowly than real time.",
      "Jitter between the agent and its callers.",
    ],
    undo: UNDO_IF_ACCEPTED,
  },
  DeadairLatencyBurnFast: {
    meaning:
      "A large share of turns wait longer than the objective allows, or get no answer. At this rate a month's budget is gone within days. Callers talk over the agent or hang up.",
    checks: LATENCY_CHECKS,
    causes: LATENCY_CAUSES,
    undo: UNDO_IF_ACCEPTED,
  },
  DeadairLatencyBurnSlow: {
    meaning:
      "Somewhat more turns are slow than the objective allows, and have been for hours or days. It can wait for working hours.",
    checks: [
      "Run `deadair report` for the last week, and see what changed since the week before.",
      ...LATENCY_CHECKS,
    ],
    causes: [...LATENCY_CAUSES, "The objective is tighter than this agent has ever met."],
    undo: UNDO_IF_ACCEPTED,
  },
} satisfies Record<string, Runbook>;
