import { NO_POLICIES, type Severity, severityOf } from "../../config/policy.js";
import { turnPath } from "../../processor/model/call-path.js";
import type { Finding } from "../../processor/model/finding.js";
import type { Worded } from "../../processor/model/reason.js";
import { type Delivery, isFault } from "../../processor/model/verdict.js";
import { withWords } from "../../processor/model/words.js";
import type { FindingUpdate } from "../../processor/publish/findings.js";

/** `revised` takes back the yes, and leaves the finding. `retracted` takes back both. */
type NoticeEvent = "finding" | "accepted" | "revised" | "retracted";

/** The webhook's body. A retraction repeats the finding as it was announced. */
export interface Notice extends Worded<Finding> {
  readonly event: NoticeEvent;
  /** By its tool and environment, and so the same in every post about one finding. */
  readonly severity: Severity;
  readonly url: string | null;
  /** What chat tools show. */
  readonly text: string;
}

const WHAT_WENT_WRONG: Partial<Record<Delivery, string>> = {
  no_first_audio: "no speech was produced",
  zero_playback: "its speech was not sent, or did not play",
  partial: "it was cut short",
  interrupted: "it was interrupted before any speech was sent",
};

const WHAT_THE_TOOL_DID = {
  succeeded: "The tool ran and succeeded.",
  failed: "The tool ran and failed.",
  not_run: "The tool did not run.",
  unknown: "The tool may have run.",
};

const REFUSED = "The guard refused the yes, so the tool did not run.";

const LONGEST_NAME = 200;

export function webhookNotices(
  updates: readonly FindingUpdate[],
  publicUrl: string | undefined,
  policies = NO_POLICIES,
): Notice[] {
  return updates.flatMap((update) => {
    const [event, finding] = announcement(update) ?? [];
    if (!event || !finding) return [];
    const url = publicUrl ? callUrl(publicUrl, finding) : null;
    const severity = severityOf(policies, finding.agent, finding.tool, finding.environment);
    return { event, severity, ...withWords(finding), url, text: chatText(event, finding, url) };
  });
}

function announcement({
  event,
  finding,
  before,
}: FindingUpdate): [NoticeEvent, Finding] | undefined {
  const [earlier, now] = (event === "retracted" ? [finding] : [before, finding]).map(ifAnnounced);
  if (!now) return earlier && ["retracted", earlier];
  if (earlier?.accepted_undelivered === now.accepted_undelivered) return undefined;
  if (now.accepted_undelivered) return ["accepted", now];
  return [earlier ? "revised" : "finding", now];
}

/** Unverified questions need review too, but are too uncertain to interrupt anyone with. */
function ifAnnounced(finding: Finding | undefined): Finding | undefined {
  if (finding?.role !== "confirmation") return undefined;
  return isFault(finding.delivery) || finding.accepted_undelivered ? finding : undefined;
}

function callUrl(publicUrl: string, finding: Finding): string {
  const call = finding.trace_id ?? finding.conversation_id;
  return pageUrl(publicUrl, turnPath(call, finding.turn, finding.id));
}

export function pageUrl(publicUrl: string, path: string): string {
  return `${publicUrl.replace(/\/+$/, "")}${path}`;
}

export function questionInWords(finding: Pick<Finding, "agent" | "environment" | "tool">): string {
  const { agent, environment, tool } = finding;
  const where = environment ? ` in ${literal(environment)}` : "";
  return `${literal(agent)}'s confirmation${tool ? ` of ${literal(tool)}` : ""}${where}`;
}

export function faultInWords(finding: Pick<Finding, "delivery" | "tts_provider">): string {
  const { delivery, tts_provider: provider } = finding;
  // A question with no fault of its own is announced only for the order of its yes.
  const fault = WHAT_WENT_WRONG[delivery] ?? "the yes came before it began";
  return `${fault}${provider ? ` (${literal(provider)})` : ""}`;
}

function chatText(event: NoticeEvent, finding: Finding, url: string | null): string {
  const { turn } = finding;
  const question = questionInWords(finding);
  const fault = faultInWords(finding);
  const outcome = WHAT_THE_TOOL_DID[finding.tool_outcome ?? "unknown"];
  const change =
    finding.resolution === "confirmed"
      ? `the yes to ${question} is in doubt, and needs review`
      : `no yes followed ${question}`;
  const refusal = finding.guard === "refused" ? ` ${REFUSED}` : "";
  const headline = {
    finding: `${question} was not delivered: ${fault}.${refusal}`,
    accepted: `A caller said yes to ${question}, which was not delivered: ${fault}. ${outcome}`,
    revised: refusal
      ? `Revised: ${question} was not delivered: ${fault}.${refusal}`
      : `Revised: ${change}. It was still not delivered: ${fault}.`,
    retracted: `Retracted: on later evidence, ${question} is no longer a finding.`,
  }[event];
  return [
    finding.synthetic && "Synthetic call.",
    headline,
    `Conversation ${literal(finding.conversation_id)}${turn === null ? "" : `, turn ${turn}`}.`,
    url,
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * Shows a name as it is. A code span turns off Markdown and @mentions, and the entities turn off
 * Slack's `<!channel>` and `<url|label>`, which work even inside one.
 */
export function literal(name: string): string {
  const shown = name
    .slice(0, LONGEST_NAME)
    .replaceAll(/[`\p{C}\p{Zl}\p{Zp}]/gu, " ")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
  return `\`${shown || " "}\``;
}
