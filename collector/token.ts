import { createHash, timingSafeEqual } from "node:crypto";

/** Compares digests, so that the time taken shows neither the secret's content nor its length. */
export function isSameSecret(given: string, secret: string): boolean {
  return timingSafeEqual(digest(given), digest(secret));
}

/** Whether an `Authorization` header is `Bearer` and this token. */
export function hasBearerToken(authorization: string | undefined, token: string): boolean {
  const scheme = /^Bearer +/i.exec(authorization ?? "");
  return scheme !== null && isSameSecret(scheme.input.slice(scheme[0].length).trimEnd(), token);
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
