import { DEFAULT_WEBHOOK_PER_MINUTE } from "../../config/defaults.js";
import type { Change } from "../../processor/model/revision.js";
import type { FindingUpdate } from "../../processor/publish/findings.js";
import type { OutboxMessage } from "../../store/store.js";
import { type Destination, drain, type SenderContext } from "./sender.js";
import { verdictSpanDestination, verdictSpans } from "./verdict-spans.js";
import { webhookDestination, webhookNotices } from "./webhook.js";

export interface OutboxSettings {
  /** Where confirmation findings are posted. */
  readonly webhook?: string;
  /** The most that the webhook is sent in a minute. The rest wait their turn. */
  readonly webhookPerMinute?: number;
  /** The OTLP/HTTP endpoint that takes verdict spans. */
  readonly exportVerdicts?: string;
  /** Where people reach the web view. With it, a message links to its call. */
  readonly publicUrl?: string;
}

export interface OutboxOptions extends SenderContext {
  readonly settings: OutboxSettings;
}

/** What a change has to announce. Commit these with its verdicts, so that none is lost. */
export function outboxMessages(
  change: Change,
  findings: readonly FindingUpdate[],
  settings: OutboxSettings,
): OutboxMessage[] {
  const messages: OutboxMessage[] = [];
  if (settings.webhook) {
    for (const notice of webhookNotices(findings, settings.publicUrl)) {
      messages.push({ channel: "webhook", body: JSON.stringify(notice) });
    }
  }
  if (settings.exportVerdicts) {
    for (const span of verdictSpans(change)) {
      messages.push({ channel: "verdict-spans", body: JSON.stringify(span) });
    }
  }
  return messages;
}

/** Sends what is in the outbox, at least once and in order. A store should have one sender. */
export function startOutbox({ settings, ...context }: OutboxOptions): { close(): Promise<void> } {
  const { webhook, webhookPerMinute = DEFAULT_WEBHOOK_PER_MINUTE, exportVerdicts } = settings;
  const destinations: Destination[] = [];
  if (webhook) destinations.push(webhookDestination(webhook, webhookPerMinute));
  if (exportVerdicts) destinations.push(verdictSpanDestination(exportVerdicts));

  const closing = new AbortController();
  const senders = destinations.map((destination) => drain(destination, context, closing.signal));
  return {
    async close(): Promise<void> {
      closing.abort();
      await Promise.all(senders);
    },
  };
}
