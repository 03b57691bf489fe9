import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { Problem, quote } from "../problem.js";

/** The name in `host[:port]`, in the one spelling that names are compared in; else null. */
export function hostName(host: string): string | null {
  const [, name] = /^(\[[\da-f:.]+\]|[\w.-]+?)\.?(?::\d+)?$/i.exec(host) ?? [];
  return name?.toLowerCase() ?? null;
}

/**
 * A site can point its own name at this server, and so become "the same origin" (DNS rebinding).
 * It cannot do that with an IP address or a loopback name, so only other names need allowing.
 */
export function checkHost(request: IncomingMessage, allowed: ReadonlySet<string | null>): void {
  const name = hostName(request.headers.host ?? "");
  if (name === null) throw new Problem(400, "The Host header is missing or malformed.");
  const isAddress = isIP(name.replace(/^\[|\]$/g, "")) !== 0;
  if (isAddress || name === "localhost" || name.endsWith(".localhost") || allowed.has(name)) return;
  throw new Problem(
    403,
    `deadair does not answer to the host name ${quote(name)}. ` +
      `If that name is yours, start it with --allowed-host ${name}.`,
  );
}

/** Another site's page may link here, and nothing else. Programs send none of these headers. */
export function checkOrigin(request: IncomingMessage, publicOrigin?: string): void {
  const { origin, host, "sec-fetch-site": site, "sec-fetch-dest": destination } = request.headers;
  // The browser's own word holds even behind a proxy that rewrites Host. It is given only over
  // HTTPS and to loopback, which leaves Origin for the rest.
  if (site === "same-origin") return;
  if (origin !== undefined && origin !== publicOrigin && !isOriginOf(origin, host)) {
    throw new Problem(
      403,
      `A page at ${quote(origin)} may not use deadair. ` +
        "If that is deadair's own address, give it as --public-url.",
    );
  }
  const followsLink = request.method === "GET" && destination === "document";
  if (site !== undefined && site !== "none" && !followsLink) {
    throw new Problem(403, "Another site's page may link to deadair, but not read or change it.");
  }
}

function isOriginOf(text: string, host: string | undefined): boolean {
  if (!URL.canParse(text)) return false;
  const origin = new URL(text);
  const own = `${origin.protocol}//${host}`;
  return origin.origin !== "null" && URL.canParse(own) && new URL(own).origin === origin.origin;
}
