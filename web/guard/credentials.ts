import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";

export const SESSION_COOKIE = "deadair_session";
export const SESSION_MS = 30 * 86_400e3;

/**
 * Checks the token, and the cookie that stands in for it in a browser. The cookie is an expiry
 * signed with the token: it outlives a restart, holds on every node, and dies with the token.
 */
export class Credentials {
  readonly #token: string;
  readonly #now: () => number;

  constructor(token: string, now: () => number) {
    this.#token = token;
    this.#now = now;
  }

  isToken(candidate: unknown): boolean {
    return typeof candidate === "string" && equalInConstantTime(candidate, this.#token);
  }

  newSession(): string {
    return this.#session(Math.floor(this.#now()) + SESSION_MS);
  }

  admits(request: IncomingMessage): boolean {
    const [, bearer] = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? "") ?? [];
    if (this.isToken(bearer)) return true;
    const session = readCookie(request, SESSION_COOKIE) ?? "";
    const expiresAtMs = Number.parseInt(session, 10);
    return expiresAtMs > this.#now() && equalInConstantTime(session, this.#session(expiresAtMs));
  }

  #session(expiresAtMs: number): string {
    const signature = createHmac("sha256", this.#token).update(`session until ${expiresAtMs}`);
    return `${expiresAtMs}.${signature.digest("base64url")}`;
  }
}

export function readCookie(request: IncomingMessage, name: string): string | undefined {
  const cookies = (request.headers.cookie ?? "").split(";").map((cookie) => cookie.trim());
  const cookie = cookies.find((candidate) => candidate.startsWith(`${name}=`));
  // Unlike decodeURIComponent, this never throws on a mangled value.
  return new URLSearchParams(cookie).get(name) ?? undefined;
}

/** Hashing first makes the lengths equal, so that not even the secret's length shows. */
function equalInConstantTime(left: string, right: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(left), digest(right));
}
