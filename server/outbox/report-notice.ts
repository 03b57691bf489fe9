import type { OutboxMessage } from "../../store/store.js";
import { literal } from "./webhook.js";

/** What is posted of a report. */
export interface ReportNews {
  /** ISO times. `to` is not included. */
  readonly from: string;
  readonly to: string;
  readonly verdict: string;
  /** The report's opening sentence. */
  readonly summary: string;
  readonly warnings: readonly string[];
  /** The report's page, and the call that shows its first cause. */
  readonly url: string | null;
  readonly example_url: string | null;
}

/** Names have no limit, and a chat message has one. */
const LONGEST_LINE = 1200;

/** A word or a figure that no chat service reads as a mention, a link or formatting. */
const PLAIN_WORD = /^[\p{L}\p{M}\p{N}+−–—%'’×-]*$|^[+−]?[\d.,]+%?$|^\d\d:\d\d$/u;
const PUNCTUATED = /^([("“]*)(.*?)([)"”.,;:]*)$/su;

export function reportMessage(news: ReportNews): OutboxMessage {
  const { from, to, summary, warnings, url, example_url: exampleUrl } = news;
  const lines = [
    `Latency report, ${minuteOf(from)} to ${minuteOf(to)} UTC.`,
    literalWords(summary),
    literalWords(warnings.join(" ")),
    exampleUrl && `Example call: ${exampleUrl}`,
    url && `Report: ${url}`,
  ];
  const text = lines.filter(Boolean).join("\n");
  return {
    channel: "webhook",
    body: JSON.stringify({ event: "report", id: `report-${to}`, ...news, text }),
  };
}

function minuteOf(isoTime: string): string {
  return isoTime.slice(0, 16).replace("T", " ");
}

/** Any word of a sentence may be part of a user's name for something. */
function literalWords(sentences: string): string {
  const shown =
    sentences.length > LONGEST_LINE ? `${sentences.slice(0, LONGEST_LINE)}…` : sentences;
  const words = shown.split(/\s+/).map((word) => {
    const [, opening, core = "", closing] = PUNCTUATED.exec(word) ?? [];
    return PLAIN_WORD.test(core) ? word : `${opening}${literal(core)}${closing}`;
  });
  return words.join(" ");
}
