import { type Html, html } from "../../report/html.js";
import { DAY_MS } from "../../report/parse-time.js";

export function seconds(durationMs: number): string {
  return `${(durationMs / 1000).toFixed(Math.abs(durationMs) < 9995 ? 2 : 1)}\u00a0s`;
}

/** A position in a call, such as 1:07 or 1:07.4. */
export function callClock(offsetMs: number, decimals: 0 | 1 = 0): string {
  const steps = 10 ** decimals;
  const total = Math.floor((Math.abs(offsetMs) / 1000) * steps) / steps;
  const rest = (total % 60).toFixed(decimals).padStart(decimals ? 4 : 2, "0");
  return `${offsetMs < 0 && total > 0 ? "−" : ""}${Math.floor(total / 60)}:${rest}`;
}

/** Every time is shown in UTC, so that two people on one incident read the same thing. */
export function utc(atMs: number): string {
  const iso: string | null = new Date(atMs).toJSON();
  return iso ? `${iso.slice(0, -5).replace("T", " ")} UTC` : "an impossible time";
}

export function ago(atMs: number, nowMs: number): string {
  const elapsedMs = nowMs - atMs;
  if (elapsedMs < -60e3) return "in the future";
  if (elapsedMs < 60e3) return "just now";
  if (elapsedMs < 3600e3) return `${Math.floor(elapsedMs / 60e3)} min ago`;
  if (elapsedMs < 2 * DAY_MS) return `${Math.floor(elapsedMs / 3600e3)} h ago`;
  return `${Math.floor(elapsedMs / DAY_MS)} days ago`;
}

export function when(atMs: number, nowMs: number): Html {
  return html`<time class="when" datetime="${new Date(atMs).toJSON()}"
    ><span>${ago(atMs, nowMs)}</span> <small>${utc(atMs)}</small></time>`;
}

export function count(amount: number, noun?: string): string {
  const figure = amount.toLocaleString("en-US");
  return noun ? `${figure} ${noun}${amount === 1 ? "" : "s"}` : figure;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Shows the `backticked` parts of the program's own sentences as code. */
export function withCode(sentence: string): Html {
  const parts = sentence.split("`");
  return html`${parts.map((part, at) => (at % 2 ? html`<code>${part}</code>` : part))}`;
}
