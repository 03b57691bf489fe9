import type { CookieOptions, Request } from "express";
import { publicAddressOf } from "./public-path.js";

export function readCookie(request: Request, name: string): string | undefined {
  const cookies = (request.headers.cookie ?? "").split(";").map((cookie) => cookie.trim());
  const cookie = cookies.find((candidate) => candidate.startsWith(`${name}=`));
  // Unlike decodeURIComponent, this never throws on a mangled value.
  return new URLSearchParams(cookie).get(name) ?? undefined;
}

/** Lax, because Strict would sign out everyone who follows a link from an alert. */
export function cookieOptions(request: Request, maxAge?: number, under = ""): CookieOptions {
  const { origin, path } = publicAddressOf(request);
  // Behind a proxy that ends TLS, the browser's Origin says that the page is on HTTPS. It sends
  // none on its way to and from the identity provider, but is then at the public address.
  const secure = request.secure || (request.headers.origin ?? origin)?.startsWith("https:");
  return { httpOnly: true, sameSite: "lax", secure, maxAge, path: path + under || "/" };
}
