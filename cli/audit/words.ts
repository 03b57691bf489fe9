import type { Vantage } from "../../processor/verdict.js";

export const SCOPES: Readonly<Record<Vantage, string>> = {
  server: "Server waits leave out end-of-speech detection, so callers wait longer than this.",
  caller: "Caller waits run from the end of the caller's voice to audio at the caller's side.",
};

export function formatNumber(value: number): string {
  return Math.round(value).toLocaleString("en-US");
}

export function counted(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatMs(ms: number | null): string {
  return ms === null ? "–" : `${formatNumber(ms)} ms`;
}
