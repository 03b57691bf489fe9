import type { IncomingMessage, RequestListener } from "node:http";
import type { RequestHandler } from "express";
import { html } from "../../report/html.js";

// Routes and pages are written as if deadair stood at the root of its host. Where --public-url has
// a path, this file takes it off each request, and puts it on each link, form and redirect.

export interface PublicAddress {
  readonly origin?: string;
  /** Such as "/deadair", or empty. */
  readonly path: string;
}

/** It matches only our own markup, since `html` escapes every "<" and quote in a user's text. */
const BEFORE_OWN_PATH = /<(?:a|form)\s(?:[^>]*?\s)?(?:href|action)="(?=\/(?!\/))/g;

const addresses = new WeakMap<IncomingMessage, PublicAddress>();

export function publicAddress(publicUrl: string | undefined): PublicAddress {
  if (publicUrl === undefined) return { path: "" };
  const { origin, pathname } = new URL(publicUrl);
  return { origin, path: pathname.replace(/\/+$/, "") };
}

export function publicAddressOf(request: IncomingMessage): PublicAddress {
  return addresses.get(request) ?? { path: "" };
}

/** Answers with or without the path, so it does not matter whether a proxy has taken it off. */
export function removingPublicPath(
  publicUrl: string | undefined,
  listener: RequestListener,
): RequestListener {
  const { path } = publicAddress(publicUrl);
  if (path === "") return listener;
  return (request, response) => {
    const rest = request.url?.startsWith(path) ? request.url.slice(path.length) : undefined;
    if (rest !== undefined && /^([/?]|$)/.test(rest)) request.url = rest.replace(/^\/?/, "/");
    listener(request, response);
  };
}

export function addPublicPath(address: PublicAddress): RequestHandler {
  const pathInMarkup = String(html`${address.path}`);
  return (request, response, next) => {
    addresses.set(request, address);
    if (address.path === "") return next();
    const [location, send] = [response.location.bind(response), response.send.bind(response)];
    response.location = (url) => location(url.startsWith("/") ? address.path + url : url);
    response.send = (body) =>
      typeof body === "string" && response.get("Content-Type")?.startsWith("text/html")
        ? send(body.replace(BEFORE_OWN_PATH, (start) => start + pathInMarkup))
        : send(body);
    next();
  };
}
