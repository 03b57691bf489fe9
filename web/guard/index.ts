import { isIP } from "node:net";
import { Router } from "express";
import { answerFailures } from "../pages/failure.js";
import { Credentials } from "./credentials.js";
import { requireToken } from "./sign-in.js";
import { checkHost, checkOrigin, hostName } from "./site.js";

export interface GuardOptions {
  readonly token?: string;
  /** Names that this server answers to, besides IP addresses and loopback names. */
  readonly allowedHosts?: readonly string[];
  readonly now: () => number;
}

/** Passes on a request only if its Host, its Origin and, where one is set, its token are right. */
export function createGuard({ token, allowedHosts = [], now }: GuardOptions): Router {
  const allowed = new Set(allowedHosts.filter((host) => !isIP(host)).map(allowedName));
  const guard = Router();

  guard.use((request, response, next) => {
    response.set({
      "Cache-Control": "no-store",
      "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
      "Cross-Origin-Resource-Policy": "same-origin",
      // With no-referrer, a browser would send our own forms with "Origin: null".
      "Referrer-Policy": "same-origin",
      "X-Content-Type-Options": "nosniff",
    });
    checkHost(request, allowed);
    checkOrigin(request);
    next();
  });

  if (token !== undefined) guard.use(requireToken(new Credentials(token, now)));
  guard.use(answerFailures(null));
  return guard;
}

function allowedName(host: string): string {
  const name = hostName(host);
  if (name !== null) return name;
  throw new Error(`--allowed-host: ${JSON.stringify(host)} is not a name such as deadair.internal`);
}
