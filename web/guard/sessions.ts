import { randomUUID } from "node:crypto";
import type { Request, Response } from "express";
import type { Store } from "../../store/store.js";
import { cookieOptions, readCookie } from "./cookies.js";
import { Signer } from "./secrets.js";
import type { Person } from "./visitor.js";

const SESSION_COOKIE = "deadair_session";

export type SignOuts = Pick<Store, "signOut" | "isSignedOut">;

interface Session {
  readonly id: string;
  /** Absent from a session that began with the token. */
  readonly person?: Person;
}

export interface SessionTerms {
  /** Every node has the same one, and a new one ends every session. */
  readonly key: string;
  readonly lengthMs: number;
}

/** A session is a signed cookie, so it outlives a restart. Only its early end is stored. */
export class Sessions {
  readonly #signer: Signer<Session>;
  readonly #lengthMs: number;
  readonly #now: () => number;
  readonly #signOuts: SignOuts | undefined;

  constructor({ key, lengthMs }: SessionTerms, now: () => number, signOuts?: SignOuts) {
    this.#signer = new Signer("session", key);
    this.#lengthMs = lengthMs;
    this.#now = now;
    this.#signOuts = signOuts;
  }

  begin(response: Response, person?: Person): void {
    const cookie = this.#signer.sign({ id: randomUUID(), person }, this.#now() + this.#lengthMs);
    response.cookie(SESSION_COOKIE, cookie, cookieOptions(response.req, this.#lengthMs));
  }

  async of(request: Request): Promise<Session | undefined> {
    const session = this.#signer.read(readCookie(request, SESSION_COOKIE), this.#now());
    return session && !(await this.#signOuts?.isSignedOut(session.id)) ? session : undefined;
  }

  /** The browser forgets the session even if the store cannot be told. */
  async end(response: Response): Promise<Session | undefined> {
    const session = this.#signer.read(readCookie(response.req, SESSION_COOKIE), this.#now());
    response.clearCookie(SESSION_COOKIE, cookieOptions(response.req));
    if (session) await this.#signOuts?.signOut(session.id, session.expiresAtMs);
    return session;
  }
}
