import { createHmac, timingSafeEqual } from "node:crypto";
import { toId } from "../../names.js";

// A ticket is EXPIRY.ID.SIGNATURE: Unix seconds, the conversation id's UTF-8 in hex, and the
// HMAC-SHA256 of the first two in hex. Any standard library makes one, and it names no algorithm.

const FORM = /^((\d{1,16})\.((?:[0-9a-f]{2})+))\.([0-9a-f]{64})$/i;
const DEFAULT_LIFE_MS = 600_000;
const MAX_LIFE_MS = 3_600_000;
/** How far the signer's clock may be ahead of ours. */
const CLOCK_SLACK_MS = 60_000;
const MIN_KEY_LENGTH = 32;
const MIN_KEY_VARIETY = 8;

export const TICKET_FAULTS = {
  missing: "there is no ticket",
  malformed: "the ticket is not of the form EXPIRY.ID.SIGNATURE",
  wrong_signature: "the ticket was not signed with this server's --caller-key",
  expired: "the ticket has expired",
  too_long_lived: "the ticket's expiry, in Unix seconds, is over an hour away",
  other_conversation: "the ticket is for another conversation",
} as const;
export type TicketFault = keyof typeof TICKET_FAULTS;

export type Ticket = { readonly conversationId: string } | { readonly fault: TicketFault };

export interface TicketOptions {
  /** The server's `--caller-key`. It must never reach a web page. */
  readonly key: string;
  readonly conversationId: string;
  /** 10 minutes by default, and an hour at most. */
  readonly lifeMs?: number;
}

/** Lets its holder report on the playback of one conversation, for a short time. */
export function signTicket(
  { key, conversationId, lifeMs = DEFAULT_LIFE_MS }: TicketOptions,
  nowMs: number = Date.now(),
): string {
  checkKey(key);
  if (!conversationId) throw new TypeError("A ticket needs a conversationId.");
  if (!(lifeMs > 0 && lifeMs <= MAX_LIFE_MS)) {
    throw new RangeError("A ticket's lifeMs must be above 0, and an hour at most.");
  }
  const expiry = Math.ceil((nowMs + lifeMs) / 1000);
  const claim = `${expiry}.${Buffer.from(conversationId).toString("hex")}`;
  return `${claim}.${signatureOf(claim, key).toString("hex")}`;
}

export function readTicket(text: string | undefined, key: string, nowMs: number): Ticket {
  if (!text) return { fault: "missing" };
  const [, claim, expiry, id = "", signature = ""] = FORM.exec(text) ?? [];
  if (!claim) return { fault: "malformed" };
  if (!timingSafeEqual(Buffer.from(signature, "hex"), signatureOf(claim, key))) {
    return { fault: "wrong_signature" };
  }
  const leftMs = Number(expiry) * 1000 - nowMs;
  if (leftMs <= 0) return { fault: "expired" };
  if (leftMs > MAX_LIFE_MS + CLOCK_SLACK_MS) return { fault: "too_long_lived" };
  return { conversationId: toId(Buffer.from(id, "hex").toString()) as string };
}

/** Every caller holds a ticket, and so can try guesses at the key without asking the server. */
export function checkKey(key: string): void {
  if (new Set(key).size >= MIN_KEY_VARIETY && key.length >= MIN_KEY_LENGTH) return;
  throw new Error(
    `The --caller-key is too easy to guess. Use at least ${MIN_KEY_LENGTH} random characters, as from: openssl rand -hex 32`,
  );
}

function signatureOf(claim: string, key: string): Buffer {
  return createHmac("sha256", key).update(claim).digest();
}
