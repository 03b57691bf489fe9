import { isIP } from "node:net";
import { Router } from "express";
import type { OidcSettings } from "../../config/sign-in.js";
import type { WebContext } from "../context.js";
import { answerFailures } from "../pages/failure.js";
import { providerSignIn } from "./provider-sign-in.js";
import { addPublicPath, publicAddress } from "./public-path.js";
import type { SignOuts } from "./sessions.js";
import { type Bearers, requireAccess, type SignIn, signInRoutes } from "./sign-in.js";
import { checkHost, checkOrigin, hostName } from "./site.js";
import { tokenSignIn } from "./token-sign-in.js";

export interface GuardOptions extends Pick<WebContext, "now" | "publicUrl" | "log" | "accessLog"> {
  readonly token?: string;
  /** With this, browsers sign in through the provider, and the token is for scripts alone. */
  readonly oidc?: OidcSettings;
  /** Names that this server answers to, besides IP addresses and loopback names. */
  readonly allowedHosts?: readonly string[];
}

export interface RouteAccess {
  /** Without it, a session holds until it expires. */
  readonly signOuts?: SignOuts;
  /** A further token, which opens only what stands behind this guard. */
  readonly metricsToken?: string;
}

/** Passes on a request only if its Host, its Origin and, where one is needed, its sign-in are right. */
export function createGuard(options: GuardOptions, access: RouteAccess = {}): Router {
  const { allowedHosts = [], publicUrl, log, accessLog } = options;
  const allowed = new Set(allowedHosts.filter((host) => !isIP(host)).map(allowedName));
  const address = publicAddress(publicUrl);
  const guard = Router();

  guard.use(addPublicPath(address), (request, response, next) => {
    response.set({
      "Cache-Control": "no-store",
      "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
      "Cross-Origin-Resource-Policy": "same-origin",
      // With no-referrer, a browser would send our own forms with "Origin: null".
      "Referrer-Policy": "same-origin",
      "X-Content-Type-Options": "nosniff",
    });
    checkHost(request, allowed);
    checkOrigin(request, address.origin);
    next();
  });

  const [signIn, bearers] = [signInOf(options, access), bearersOf(options, access)];
  if (signIn) guard.use(signInRoutes(signIn, accessLog));
  if (signIn || bearers.tokens.length > 0) guard.use(requireAccess(bearers, signIn));
  guard.use(answerFailures(null, log));
  return guard;
}

function signInOf(options: GuardOptions, { signOuts }: RouteAccess): SignIn | undefined {
  const { oidc, token, now } = options;
  if (oidc) return providerSignIn(oidc, options, signOuts);
  return token === undefined ? undefined : tokenSignIn(token, now, signOuts);
}

function bearersOf({ token, oidc }: GuardOptions, { metricsToken }: RouteAccess): Bearers {
  const tokens = [token, metricsToken].filter((one) => one !== undefined);
  const flag = metricsToken === undefined ? "--token" : "--metrics-token";
  const refusal =
    tokens.length > 0
      ? `Send the value of ${flag} as "Authorization: Bearer TOKEN".`
      : "Sign in with a browser. A program needs the server to have a --token, or for /metrics a --metrics-token.";
  return { tokens, refusal, visitor: { isScript: oidc !== undefined } };
}

function allowedName(host: string): string {
  const name = hostName(host);
  if (name !== null) return name;
  throw new Error(`--allowed-host: ${JSON.stringify(host)} is not a name such as deadair.internal`);
}
