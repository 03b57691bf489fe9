import { fileURLToPath } from "node:url";
import express from "express";
import { expect, it, onTestFinished } from "vitest";
import { createBackEnd } from "../../dist/caller/example/back-end.js";
import { signTicket } from "../../index.js";
import { describeNeeding } from "../support/needs.js";
import { launchChromium } from "../support/programs/index.js";
import { chromium } from "../support/programs/needs.js";
import { startServer } from "../support/server.js";
import { confirmation } from "./support/stand-in.js";
import { listen, startStandIn } from "./support/stand-in-server.js";

const PATIENCE = { timeout: 60_000 };

const KEY = "0123456789abcdef".repeat(2);

interface Visit {
  suspended?: boolean;
  /** False serves the page as plain files, to a server with no key. */
  keyed?: boolean;
  /** Its first ticket has expired, a minute takes 100 ms, and the page is closed on the call. */
  long?: boolean;
}

async function callFromThePage({ suspended = false, keyed = true, long = false }: Visit) {
  const files = express.static(fileURLToPath(new URL("../../dist/caller", import.meta.url)));
  const site = await listen(keyed ? createBackEnd(KEY) : express().use(files));
  const server = await startServer([
    "--caller-origin",
    site.httpUrl,
    "--ingest-token",
    "not-for-pages",
    ...(keyed ? ["--caller-key", KEY] : []),
  ]);
  onTestFinished(async () => void (await server.stop()));
  const agent = await startStandIn({ replies: confirmation() }, server.send);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());

  const page = await browser.newPage();
  if (long) {
    const body = signTicket({ key: KEY, conversationId: "stale" }, 0);
    await page.route("**/tickets/*", (route) => route.fulfill({ body }), { times: 1 });
    await page.addInitScript(`{
      const later = setTimeout;
      window.setTimeout = (task, ms) => later(task, ms === 60000 ? 100 : ms);
    }`);
  }
  await page.goto(`${site.httpUrl}/example/`);
  await page.getByLabel("Agent").fill(`${agent.url}/webhooks/browser_audio/websocket`);
  await page.getByLabel("Report to").fill(`${server.otlpHttpUrl}/v1/caller`);
  await page.getByLabel("Suspend").setChecked(suspended);
  await page.getByRole("button", { name: "Call" }).click();
  for (const [turn, line] of ["Dispute it.", "yes", null].entries()) {
    // Each message is two markers. A suspended page acknowledges none that follows audio.
    const progress = () => agent.calls[0]?.[suspended ? "markers" : "acknowledged"].length;
    await expect.poll(progress, PATIENCE).toBe(2 * (turn + 1));
    // A person takes a moment to reply, and the output device lags the context.
    await page.waitForTimeout(500);
    if (line) await page.getByLabel("Line").fill(line);
    if (!line && long) await page.close({ runBeforeUnload: true });
    else await page.getByRole("button", { name: line ? "Send" : "Hang up" }).click();
  }
  if (!long) await expect.poll(() => page.getByText("was reported").count(), PATIENCE).toBe(3);
  return () => server.json(`/api/calls/${agent.calls[0]?.conversationId}`);
}

describeNeeding([chromium], "the example page, in Chromium", () => {
  it("plays a question through Web Audio, and its report makes it played", async () => {
    await expect.poll(await callFromThePage({}), PATIENCE).toMatchObject({
      calls: [{ synthetic: false }],
      confirmations: [
        { delivery: "played", claims: { audio_in_turn: "accept", delivered_before_yes: "accept" } },
      ],
      unbound_events: [],
    });
  });

  it("renews its ticket, and has one for the report that it sends as it closes", async () => {
    const call = await callFromThePage({ long: true });
    const deliveries = async () =>
      (await call()).turns?.flatMap(({ messages }) => messages.map(({ delivery }) => delivery));
    await expect.poll(deliveries, PATIENCE).toEqual(["played", "played", "played"]);
  });

  it.each([true, false])("gives zero_playback when suspended, with a key: %s", async (keyed) => {
    await expect.poll(await callFromThePage({ suspended: true, keyed }), PATIENCE).toMatchObject({
      confirmations: [{ delivery: "zero_playback", accepted_undelivered: true }],
    });
  });
});
