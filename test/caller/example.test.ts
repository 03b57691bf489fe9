import { fileURLToPath } from "node:url";
import express from "express";
import { expect, it, onTestFinished } from "vitest";
import { describeNeeding } from "../support/needs.js";
import { launchChromium } from "../support/programs/index.js";
import { chromium } from "../support/programs/needs.js";
import { startServer } from "../support/server.js";
import { confirmation } from "./support/stand-in.js";
import { listen, startStandIn } from "./support/stand-in-server.js";

const PATIENCE = { timeout: 60_000 };

async function callFromThePage({ suspended }: { suspended: boolean }) {
  const files = express.static(fileURLToPath(new URL("../../dist/caller", import.meta.url)));
  const site = await listen(express().use(files));
  const server = await startServer([
    "--caller-origin",
    site.httpUrl,
    "--ingest-token",
    "not-for-pages",
  ]);
  onTestFinished(async () => void (await server.stop()));
  const agent = await startStandIn({ replies: confirmation() }, server.send);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());

  const page = await browser.newPage();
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
    await page.getByRole("button", { name: line ? "Send" : "Hang up" }).click();
  }
  await expect.poll(() => page.getByText("was reported").count(), PATIENCE).toBe(3);
  return () => server.json(`/api/calls/${agent.calls[0]?.conversationId}`);
}

describeNeeding([chromium], "the example page, in Chromium", () => {
  it("plays a question through Web Audio, and its report makes it played", async () => {
    await expect.poll(await callFromThePage({ suspended: false }), PATIENCE).toMatchObject({
      calls: [{ synthetic: false }],
      confirmations: [
        { delivery: "played", claims: { audio_in_turn: "accept", delivered_before_yes: "accept" } },
      ],
      unbound_events: [],
    });
  });

  it("gives zero_playback when its audio context is suspended", async () => {
    await expect.poll(await callFromThePage({ suspended: true }), PATIENCE).toMatchObject({
      confirmations: [{ delivery: "zero_playback", accepted_undelivered: true }],
    });
  });
});
