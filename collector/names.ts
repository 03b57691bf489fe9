import { createHash } from "node:crypto";
import { MAX_ID_LENGTH, MAX_NAME_LENGTH } from "./limits.js";

// The only outside strings that evidence keeps are names and ids, and they all pass through here.

const PLAIN = /^[ -~]+$/;
/** Control characters, halves of surrogate pairs, and marks that reorder the text around them. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/gu;
const IDENTIFIER = /^[\w.:$<>/-]+$/;
const DIGEST_LENGTH = 16;

export const UNNAMED = "(unnamed)";

/** A trimmed, printable name of bounded length, or null for anything but a string that holds one. */
export function toName(value: unknown): string | null {
  const name = typeof value === "string" ? value.trim() : "";
  if (name === "") return null;
  // A trimmed string is a slice, and so is copied too.
  if (name === value && name.length <= MAX_NAME_LENGTH && PLAIN.test(name)) return name;
  return printable(name.slice(0, MAX_NAME_LENGTH));
}

/** Like a name, but two ids that differ stay different when they are shortened or cleaned. */
export function toId(value: unknown): string | null {
  if (typeof value === "number" && Number.isSafeInteger(value)) return String(value);
  if (typeof value !== "string" || value === "") return null;
  if (value.length <= MAX_ID_LENGTH && (PLAIN.test(value) || printable(value) === value)) {
    return value;
  }
  const digest = createHash("sha256").update(value).digest("hex").slice(0, DIGEST_LENGTH);
  return `${printable(value.slice(0, MAX_ID_LENGTH - DIGEST_LENGTH - 1))}~${digest}`;
}

/** An error's type. A sentence in its place could quote the call, and so becomes "unknown". */
export function toErrorType(value: unknown): string {
  const isType =
    typeof value === "string" && value.length <= MAX_NAME_LENGTH && IDENTIFIER.test(value);
  return isType ? value : "unknown";
}

/** Goes through a buffer because a slice of a string keeps the whole of that string alive. */
function printable(text: string): string {
  return Buffer.from(text.replace(UNPRINTABLE, "\uFFFD")).toString();
}
