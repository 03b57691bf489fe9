import type { Framework, ToolOutcome } from "../../processor/model/evidence.js";
import type { Disposition, Finding } from "../../processor/model/finding.js";
import { inWords } from "../../processor/model/reason.js";
import type { Delivery, Moment, Resolution, Role } from "../../processor/model/verdict.js";
import { type Html, html } from "../../report/html.js";

/** Each tone has a sign as well as a colour, so that colour is never the only signal. */
export const SIGNS = { bad: "✕", warn: "!", unknown: "?", good: "✓", plain: "–" } as const;
export type Tone = keyof typeof SIGNS;

export function badge(tone: Tone, text: string): Html {
  return html`<span class="badge ${tone}"><b aria-hidden="true">${SIGNS[tone]}</b> ${text}</span>`;
}

export const ROLE_NOUNS: Record<Role, string> = {
  filler: "filler",
  answer: "answer",
  confirmation: "question",
};

export const DELIVERY_WORDS: Record<Delivery, { tone: Tone; label: string; phrase: string }> = {
  no_first_audio: { tone: "bad", label: "No audio", phrase: "had no audio" },
  zero_playback: { tone: "bad", label: "Never played", phrase: "never played" },
  partial: { tone: "bad", label: "Stopped short", phrase: "stopped short" },
  interrupted: { tone: "warn", label: "Interrupted", phrase: "was interrupted" },
  caller_left: { tone: "warn", label: "Caller left", phrase: "was cut by a hang-up" },
  sent: { tone: "good", label: "Sent", phrase: "was sent" },
  played: { tone: "good", label: "Played", phrase: "played" },
  turn_had_audio: { tone: "unknown", label: "Turn had audio", phrase: "may have had audio" },
  unverified: { tone: "unknown", label: "Unverified", phrase: "could not be verified" },
};

export function deliveryBadge(delivery: Delivery): Html {
  return badge(DELIVERY_WORDS[delivery].tone, DELIVERY_WORDS[delivery].label);
}

export const REPLY_WORDS: Record<Resolution, string> = {
  confirmed: "Yes",
  declined: "No",
  none: "No reply",
};

export const TOOL_WORDS: Record<ToolOutcome, string> = {
  succeeded: "Ran and succeeded",
  failed: "Ran and failed",
  not_run: "Did not run",
  unknown: "Outcome unknown",
};

export const DISPOSITION_WORDS: Record<Disposition, string> = {
  harmless: "Harmless",
  reversed: "Reversed",
  reconfirmed: "Reconfirmed",
  false_alarm: "False alarm",
};

const SERVER_CAVEATS: Readonly<Record<Framework, string>> = {
  rasa:
    "Server-side waits start at the final transcript, so they leave out end-of-speech detection: " +
    "callers waited longer.",
  livekit:
    "Server-side waits start at the end of the caller's voice, so they include end-of-speech detection.",
  pipecat:
    "Server-side waits start at the end of the caller's voice, so they include end-of-speech detection.",
};

export function serverCaveat(calls: readonly { readonly framework: Framework }[]): string {
  return SERVER_CAVEATS[calls[0]?.framework ?? "rasa"];
}

export function headline(subject: Pick<Finding, "role" | "delivery" | "resolution">): string {
  const { phrase } = DELIVERY_WORDS[subject.delivery];
  if (subject.resolution === "confirmed") return `The caller said yes to a question that ${phrase}`;
  if (subject.resolution === "declined") return `The caller said no to a question that ${phrase}`;
  return `${subject.role === "answer" ? "An" : "A"} ${ROLE_NOUNS[subject.role]} ${phrase}`;
}

/** A question that was delivered is a finding by the order of its yes, a conflict or a doubt. */
export function findingHeadline(finding: Finding): string {
  const { tone, phrase } = DELIVERY_WORDS[finding.delivery];
  if (finding.guard === "refused")
    return `The guard refused a yes${tone === "good" ? "" : ` to a question that ${phrase}`}`;
  if (tone !== "good") return headline(finding);
  if (finding.accepted_undelivered) return "The caller said yes before the question began";
  return inWords(finding.reason).includes("The sources disagree")
    ? "The sources disagree about a confirmation"
    : "The caller said yes, and may not have had the question";
}

export function describeMoment({ kind, detail, provider, error_type }: Moment): string {
  switch (kind) {
    case "barge_in":
      return `Barge-in ${detail ?? ""}`.trim();
    case "suppressed_input":
      return `Input suppressed${detail === "question_pending" ? " while a question waited" : ""}`;
    case "silence_timeout":
      return "Silence timeout";
    case "failure": {
      const cause = [provider, error_type].filter(Boolean).join(", ");
      return `Failure in ${detail ?? "the call"}${cause && ` (${cause})`}`;
    }
  }
}
