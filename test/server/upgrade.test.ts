import { expect, it, onTestFinished } from "vitest";
import { OLD_STORE, oldDataDir } from "../store/old-store.js";
import { deadair } from "../support/cli.js";
import { startServer } from "../support/server.js";
import { expectOldStoreWhole } from "./upgrade.js";

it("serves all of a data folder that 0fa9d98 wrote, and finishes what it left", async () => {
  const dataDir = oldDataDir();
  await expectOldStoreWhole(async (...flags) => {
    const server = await startServer(["--data", dataDir, ...flags]);
    onTestFinished(() => void server.stop());
    return server;
  });
});

it("gives that commit's calls their stages when they are judged again, and changes nothing else", async () => {
  const dataDir = oldDataDir();
  const rejudge = async () =>
    (await deadair(["rejudge", "--data", dataDir, "reviewed", "open"])).stdout;
  expect(await rejudge()).toBe(
    "Calls judged again: 1\n  revised: 1\n  set aside: 0\nCalls still open, and left to the server: 1\n",
  );
  expect(await rejudge()).toContain("revised: 0");

  const server = await startServer(["--data", dataDir, "--retention", "36500d"]);
  onTestFinished(() => void server.stop());
  const call = await server.json("/api/calls/reviewed");
  expect(call).toMatchObject({ ...OLD_STORE.verdicts.reviewed, findings: [{ reviewed: true }] });
  expect(call.turns.at(-1).answer_stages_ms).toMatchObject({ speech: expect.any(Number) });
});
