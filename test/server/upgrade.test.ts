import { expect, it, onTestFinished } from "vitest";
import { oldDataDir } from "../store/old-store.js";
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

it("gives that commit's calls the verdicts that they have", async () => {
  const { stdout } = await deadair(["rejudge", "--data", oldDataDir(), "reviewed", "open"]);
  expect(stdout).toBe(
    "Calls judged again: 1\n  revised: 0\n  set aside: 0\nCalls still open, and left to the server: 1\n",
  );
});
