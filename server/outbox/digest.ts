import { groupBy } from "../../processor/model/order.js";
import { faultInWords, type Notice, pageUrl, questionInWords } from "./webhook.js";

/** Findings that agree in these are counted together. */
type Sort = Pick<
  Notice,
  "agent" | "environment" | "tool" | "delivery" | "tts_provider" | "synthetic"
>;

/** What a digest needs of a `finding` or of its retraction. */
export interface Digestible {
  readonly sort: Sort;
  readonly atMs: number;
  readonly isRetracted: boolean;
}

interface Group extends Sort {
  readonly findings: number;
}

export interface Digest {
  readonly event: "digest";
  readonly findings: number;
  readonly retracted: number;
  readonly first_at_ms: number;
  readonly last_at_ms: number;
  /** The largest, largest first. */
  readonly groups: readonly Group[];
  readonly url: string | null;
  readonly text: string;
}

const MOST_GROUPS = 10;
const FINDINGS_PAGE = "/findings?role=confirmation&review=open";

export function digestible(notice: Notice): Digestible {
  const { agent, environment, tool, delivery, tts_provider, synthetic } = notice;
  const sort = { agent, environment, tool, delivery, tts_provider, synthetic };
  return { sort, atMs: notice.at_ms, isRetracted: notice.event === "retracted" };
}

/** Sums up the latest news of each of some findings. */
export function digestOf(news: readonly Digestible[], publicUrl: string | undefined): Digest {
  const standing = news.filter(({ isRetracted }) => !isRetracted).map(({ sort }) => sort);
  const retracted = news.length - standing.length;
  const groups = [...groupBy(standing, (sort) => JSON.stringify(sort)).values()]
    .map((alike): Group => ({ ...(alike[0] as Sort), findings: alike.length }))
    .sort((a, b) => b.findings - a.findings)
    .slice(0, MOST_GROUPS);
  const unlisted = groups.reduce((left, { findings }) => left - findings, standing.length);
  const firstMs = news.reduce((first, { atMs }) => Math.min(first, atMs), Infinity);
  const lastMs = news.reduce((last, { atMs }) => Math.max(last, atMs), -Infinity);
  const url = publicUrl ? pageUrl(publicUrl, FINDINGS_PAGE) : null;
  const lines = [
    `Digest of undelivered confirmations with no yes so far: ${standing.length}.`,
    ...groups.map(groupInWords),
    unlisted > 0 && `• ${unlisted} more of other sorts.`,
    retracted > 0 && `Findings retracted on later evidence: ${retracted}.`,
    url,
  ];
  return {
    event: "digest",
    findings: standing.length,
    retracted,
    first_at_ms: firstMs,
    last_at_ms: lastMs,
    groups,
    url,
    text: lines.filter(Boolean).join("\n"),
  };
}

function groupInWords(group: Group): string {
  const where = group.synthetic ? ", in synthetic calls" : "";
  return `• ${group.findings} × ${questionInWords(group)}${where}: ${faultInWords(group)}.`;
}
