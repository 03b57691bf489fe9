import type { Severity } from "../config/policy.js";
import { TEST_PAGE_MS } from "../metrics/catalogue.js";
import type { OutboxMessage, Store } from "../store/store.js";

// A test page is only a time in the store, so it is no call and no finding, and every node sees it.

export interface TestPage {
  readonly severity: Severity;
  readonly resolves_at_ms: number;
  /** Whether a post was queued for the built-in webhook. */
  readonly webhook: boolean;
}

const markOf = (severity: Severity): string => `test ${severity}`;

export async function sendTestPage(
  store: Pick<Store, "claim">,
  { severity, hasWebhook, nowMs }: { severity: Severity; hasWebhook: boolean; nowMs: number },
): Promise<TestPage> {
  const notice = {
    event: "test",
    severity,
    id: `test-${severity}-${nowMs}`,
    text: `TEST: this is a test ${severity} from deadair, and nothing is wrong.`,
  };
  const post: OutboxMessage = { channel: "webhook", body: JSON.stringify(notice) };
  const isNew = await store.claim(markOf(severity), nowMs, hasWebhook ? [post] : []);
  if (!isNew) throw new Error("An earlier test is dated later than now. Check the server's clock.");
  return { severity, resolves_at_ms: nowMs + TEST_PAGE_MS, webhook: hasWebhook };
}

export async function isTestPageFiring(
  store: Pick<Store, "claimedThroughMs">,
  severity: Severity,
  nowMs: number,
): Promise<boolean> {
  const sentAtMs = await store.claimedThroughMs(markOf(severity));
  return sentAtMs !== undefined && Math.abs(nowMs - sentAtMs) < TEST_PAGE_MS;
}
