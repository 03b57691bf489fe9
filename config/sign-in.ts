import { flagOf, type Resolved, type Table } from "./setting.js";
import { parseDurationMs, parseHttpUrl, parseLinkUrl, parseName } from "./values.js";

const name = (takes: string, help: string) => ({ takes, help, parse: parseName });
// A directory's group names hold commas.
const role = (granted: string, help: string) =>
  ({ ...name("value", help), default: granted, separator: "\n" }) as const;

export const OIDC_SETTINGS = {
  oidcIssuer: {
    takes: "url",
    help: "your OpenID Connect provider's issuer, which turns single sign-on on",
    parse: parseIssuer,
  },
  oidcClientId: name("id", "deadair's client id at the provider"),
  oidcClientSecret: { ...name("secret", "deadair's client secret at the provider"), secret: true },
  oidcScope: {
    ...name("scope", "a scope to ask for, besides openid, email and profile"),
    separator: ",",
  },
  oidcIdentityClaim: { ...name("claim", "the claim that names a reviewer"), default: "email" },
  oidcRoleClaim: {
    ...name("claim", "the claim that lists a person's roles, such as groups or realm_access.roles"),
    default: "roles",
  },
  oidcViewer: role("viewer", "a value of the role claim that lets a person read"),
  oidcReviewer: role("reviewer", "a value of the role claim that lets a person read and review"),
  oidcSession: {
    takes: "duration",
    help: "how long a sign-in through the provider lasts",
    parse: parseSessionMs,
    default: "12h",
  },
} as const satisfies Table;

export interface OidcSettings {
  readonly issuer: string;
  readonly clientId: string;
  readonly clientSecret: string;
  /** The provider sends people back to a path under this. */
  readonly publicUrl: string;
  readonly scopes: readonly string[];
  readonly identityClaim: string;
  readonly roleClaim: string;
  readonly viewers: readonly string[];
  readonly reviewers: readonly string[];
  readonly sessionMs: number;
}

/** Undefined if single sign-on is off. Half of it is refused, as that would leave the server open. */
export function oidcOf(
  settings: Resolved<typeof OIDC_SETTINGS> & { readonly publicUrl: string | undefined },
): OidcSettings | undefined {
  const given = (["oidcIssuer", "oidcClientId", "oidcClientSecret"] as const).find(
    (key) => settings[key],
  );
  if (given === undefined) return undefined;
  const needed = (key: typeof given | "publicUrl"): string => {
    const value = settings[key];
    if (value === undefined) throw new Error(`${flagOf(given)} needs ${flagOf(key)} as well.`);
    return value;
  };
  return {
    issuer: needed("oidcIssuer"),
    clientId: needed("oidcClientId"),
    clientSecret: needed("oidcClientSecret"),
    publicUrl: needed("publicUrl"),
    scopes: settings.oidcScope,
    identityClaim: settings.oidcIdentityClaim,
    roleClaim: settings.oidcRoleClaim,
    viewers: settings.oidcViewer,
    reviewers: settings.oidcReviewer,
    sessionMs: settings.oidcSession,
  };
}

/** The web port's own first segments. Under one, /calls/c1 could mean either of two pages. */
const OWN_PATH =
  /^\/(api|calls|findings|latency|report|setup|runbooks|metrics|healthz|readyz|sign-in|v1)\/*$/i;

export function parsePublicUrl(text: string): string {
  const { pathname } = new URL(parseHttpUrl(text));
  if (OWN_PATH.test(pathname)) {
    throw new Error(`deadair uses ${pathname} itself. Give the address of its home page.`);
  }
  return text.trim().replace(/\/+$/, "");
}

function parseIssuer(text: string): string {
  parseLinkUrl(text);
  // Its last slash counts, so it is kept as it was given.
  const url = new URL(text);
  if (url.protocol === "http:" && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname)) {
    throw new Error("Expected https://, since the client secret is sent there.");
  }
  // Given that document's address, openid-client would take its word for who the issuer is.
  if (url.href.includes("/.well-known/")) {
    throw new Error('Expected the "issuer" that this document gives, and not its own address.');
  }
  return url.href;
}

function parseSessionMs(text: string): number {
  const durationMs = parseDurationMs(text);
  if (durationMs < 60_000 || durationMs > 366 * 86_400_000) throw new Error("Expected 1m to 366d.");
  return durationMs;
}
