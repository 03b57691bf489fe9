import { expect, it, onTestFinished } from "vitest";
import { TEST_PAGE_MS } from "../../metrics/catalogue.js";
import { sendTestPage } from "../../server/test-page.js";
import { deadair } from "../support/cli.js";
import { startServer } from "../support/server.js";
import { startRig } from "./rig.js";

it("fires for a minute, through a restart, and leaves nothing behind", async () => {
  let rig = await startRig();
  const before = await rig.exposition();
  await sendTestPage(rig.store, { severity: "page", hasWebhook: false, nowMs: rig.clock.nowMs });
  rig = await rig.restart(TEST_PAGE_MS - 1);
  expect(await rig.metric("deadair_test_page", { severity: "page" })).toBe(1);
  expect(await rig.metric("deadair_test_page", { severity: "ticket" })).toBe(0);
  await rig.after(1);
  const own = (text: string) => text.match(/^deadair_.*/gm);
  expect(own(await rig.exposition())).toEqual(own(before));
  expect(await rig.store.outboxDepth("webhook")).toBe(0);
});

it("needs the server's token, and names a bad severity", async () => {
  const token = "a-token-for-reading";
  const server = await startServer(["--token", token]);
  onTestFinished(() => void server.stop());
  const test = (...args: string[]) => deadair(["test-page", "--url", server.url, ...args]);
  expect(await test()).toMatchObject({ code: 2, stderr: expect.stringContaining("needs a token") });
  const headers = { authorization: `Bearer ${token}` };
  const loud = await fetch(`${server.url}/api/test-page?severity=loud`, {
    method: "POST",
    headers,
  });
  expect(await loud.json()).toEqual({ error: 'severity: "loud" is not one of page, ticket.' });
  expect(await server.metric("deadair_test_page")).toBe(0);
  expect(await test("--token", token)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("no --webhook"),
  });
  expect(await server.metric("deadair_test_page")).toBe(1);
});
