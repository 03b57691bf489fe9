import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { simulateCall, toOtlpJson } from "../../../simulator/simulate.js";
import { launchChromium } from "../../support/programs/index.js";
import { type RunningServer, startServer } from "../../support/server.js";

export const TOKEN = "the-reading-token";

/** One Chromium for the suite. The function that this returns opens a profile with no cookies. */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());
  return async () => {
    const context = await browser.newContext();
    context.setDefaultTimeout(60_000);
    onTestFinished(() => context.close());
    return context.newPage();
  };
}

export async function serve(args: string[], env = {}) {
  const server = await startServer(["--token", TOKEN, ...args], env);
  onTestFinished(async () => void (await server.stop()));
  return server;
}

/** Sends a call with a silent question, and gives its page's path once it is a finding. */
export async function sendSilentCall(server: RunningServer) {
  const call = simulateCall({ question: "silent", turns: 8 });
  await server.send(toOtlpJson(call.spans));
  const accepted = async () => (await server.json("/api/findings?accepted=true")).items.length;
  await expect.poll(accepted, { timeout: 60_000 }).toBe(1);
  return `/calls/${call.traceId}`;
}

export const button = (page: Page, name: string) => page.getByRole("button", { name });
export const link = (page: Page, name: string) => page.getByRole("link", { name });

export async function cookieOf(page: Page) {
  const cookies = await page.context().cookies();
  return cookies.find(({ name }) => name === "deadair_session");
}
