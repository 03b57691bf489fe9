import { DEFAULT_WEBHOOK_PER_MINUTE } from "../../config/defaults.js";
import type { Policies } from "../../config/policy.js";
import type { Change } from "../../processor/model/revision.js";
import type { FindingUpdate } from "../../processor/publish/findings.js";
import type { OutboxChannel, OutboxMessage } from "../../store/store.js";
import { type Destination, drain, type SenderContext } from "./sender.js";
import { type OutboxStore, Unsent } from "./unsent.js";
import { verdictSpanQueue, verdictSpans, verdictSpanUrl } from "./verdict-spans.js";
import { webhookNotices } from "./webhook.js";
import { WebhookQueue } from "./webhook-queue.js";

export interface OutboxSettings {
  /** Where confirmation findings are posted. */
  readonly webhook?: string;
  /** The most that the webhook is sent in a minute. The rest wait their turn. */
  readonly webhookPerMinute?: number;
  /** How long, in ms, findings that no yes followed are gathered for one post. */
  readonly webhookDigest?: number;
  /** The OTLP/HTTP endpoint that takes verdict spans. */
  readonly exportVerdicts?: string;
  /** Where people reach the web view. With it, a message links to its call. */
  readonly publicUrl?: string;
  /** They give each tool's severity. */
  readonly policies?: Policies;
}

export interface OutboxOptions extends SenderContext {
  readonly settings: OutboxSettings;
  readonly store: OutboxStore;
}

export interface Outbox {
  /** How many messages wait to be sent, leaving out those of a digest that is not yet due. */
  depth(channel: OutboxChannel): Promise<number>;
  close(): Promise<void>;
}

/** What a change has to announce. Commit these with its verdicts, so that none is lost. */
export function outboxMessages(
  change: Change,
  findings: readonly FindingUpdate[],
  settings: OutboxSettings,
): OutboxMessage[] {
  const messages: OutboxMessage[] = [];
  if (settings.webhook) {
    for (const notice of webhookNotices(findings, settings.publicUrl, settings.policies)) {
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

/** Sends what is in the outbox, at least once. A store should have one sender. */
export function startOutbox({ settings, store, ...context }: OutboxOptions): Outbox {
  const { webhook, webhookPerMinute = DEFAULT_WEBHOOK_PER_MINUTE, exportVerdicts } = settings;
  const destinations: Destination[] = [];
  if (webhook) {
    const unsent = new Unsent(store, "webhook", context.log);
    const queue = new WebhookQueue(unsent, settings, context.now);
    const spacingMs = 60_000 / webhookPerMinute;
    destinations.push({ channel: "webhook", url: webhook, spacingMs, queue });
  }
  if (exportVerdicts) {
    const queue = verdictSpanQueue(new Unsent(store, "verdict-spans", context.log));
    const url = verdictSpanUrl(exportVerdicts);
    destinations.push({ channel: "verdict-spans", url, spacingMs: 0, queue });
  }

  const closing = new AbortController();
  const senders = destinations.map((destination) => drain(destination, context, closing.signal));
  return {
    depth: async (channel) =>
      destinations.find((destination) => destination.channel === channel)?.queue.depth() ?? 0,
    async close(): Promise<void> {
      closing.abort();
      await Promise.all(senders);
    },
  };
}
