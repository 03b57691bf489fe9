import type { Browser } from "playwright-core";
import { programPath } from "./find-program.js";

/** These keep the browser from reaching for anything but the page that it is given. */
const OFFLINE_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** Starts headless Chromium with an empty profile. */
export async function launchChromium(flags: readonly string[] = []): Promise<Browser> {
  // Playwright is slow to load, and most users of this folder need no browser.
  const { chromium } = await import("playwright-core");
  return chromium.launch({
    executablePath: programPath("chromium"),
    args: [...OFFLINE_FLAGS, ...flags],
  });
}
