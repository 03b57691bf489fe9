import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Response } from "express";
import { type Html, html, trustedHtml } from "../../report/html.js";
import { Parameters } from "../api/parameters.js";
import { LATENCY_FILTERS } from "../api/periods.js";
import { type Visitor, visitorOf } from "../guard/visitor.js";
import { SHARED_FILTERS } from "./links.js";

/** Each section's address, with those of the present filters that it can take. */
const SECTIONS = {
  // Elsewhere `synthetic=true` adds test calls. Here it would hide every real finding.
  Findings: (filters) =>
    filters.only<string>(SHARED_FILTERS).link("/findings", { review: "open", synthetic: null }),
  Latency: (filters) => filters.only(LATENCY_FILTERS).link("/latency"),
  Report: (filters) => filters.only(LATENCY_FILTERS).link("/report"),
  "Set-up": (filters) => filters.only(SHARED_FILTERS).link("/setup"),
} satisfies Record<string, (filters: Parameters) => string>;

const NO_FILTERS = new Parameters<string>({ url: "" }, []);

const ICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">' +
    '<rect width="32" height="32" rx="7" fill="#b3261e"/>' +
    '<path d="M6 12v8M11 7v18M16 16h11" stroke="#fff" stroke-width="3" stroke-linecap="round"/>' +
    "</svg>",
)}`;

export function styleSheet(name: string): string {
  const text = readFileSync(new URL(`../styles/${name}.css`, import.meta.url), "utf8");
  // A browser hashes the text after it has normalised the line ends of a Windows checkout.
  return text.replaceAll("\r\n", "\n");
}

const BASE_STYLES = [styleSheet("base"), styleSheet("parts")];

export interface View {
  readonly title: string;
  readonly section?: keyof typeof SECTIONS;
  /** The links to the other sections keep these. */
  readonly filters?: Parameters;
  readonly main: Html;
  /** The program's own CSS, beyond what every page has. */
  readonly styles?: readonly string[];
  /** The program's own, which the page has to work without. */
  readonly script?: string;
}

/** What surrounds a view. Someone who has not signed in is shown none of it. */
export interface Frame {
  readonly build: string;
}

/** Sends a page that needs nothing else, under a policy that lets it load and run nothing else. */
export function sendView(response: Response, view: View, frame: Frame | null): void {
  const css = [...BASE_STYLES, ...(view.styles ?? [])].join("\n");
  const policy = [
    "default-src 'none'",
    `style-src ${hashSource(css)}`,
    ...(view.script ? [`script-src ${hashSource(view.script)}`] : []),
    "img-src data:",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ];
  const page = html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${view.title} · deadair</title>
  <link rel="icon" href="${ICON}">
  <style>${trustedHtml(css)}</style>
</head>
<body>
  ${frame && masthead(view)}
  <main id="main">${view.main}</main>
  ${frame && footer(frame, visitorOf(response.req))}
  ${view.script && html`<script>${trustedHtml(view.script)}</script>`}
</body>
</html>`;
  response.set("Content-Security-Policy", policy.join("; ")).type("html").send(String(page));
}

function hashSource(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

export function brand(): Html {
  return html`<span class="brand"><img src="${ICON}" alt="" width="22" height="22">deadair</span>`;
}

function masthead({ section, filters = NO_FILTERS }: View): Html {
  return html`<a class="skip" href="#main">Skip to the content</a>
  <header class="masthead">
    ${brand()}
    <nav aria-label="Sections">${Object.entries(SECTIONS).map(
      ([name, link]) =>
        html`<a href="${link(filters)}" aria-current="${name === section ? "page" : "false"}">${name}</a>`,
    )}</nav>
    <form role="search" action="/calls">
      <input type="search" name="id" required placeholder="Conversation, call or trace id"
        aria-label="Find a call by its conversation, call or trace id">
      <button>Find</button>
    </form>
  </header>`;
}

function footer({ build }: Frame, { person, hasSession }: Visitor): Html {
  return html`<footer class="colophon">
    <span>deadair ${build}</span>
    ${
      hasSession &&
      html`<form method="post" action="/sign-out">
        ${person && `${person.name}, ${person.role}`} <button>Sign out</button></form>`
    }
  </footer>`;
}
