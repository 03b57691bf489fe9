import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { Load } from "../../../bench/load.js";
import { verifyVerdicts } from "../../../bench/support/verify.js";
import { Random } from "../../../simulator/random.js";
import { scratchDir } from "../../support/cli.js";
import { startServer } from "../../support/server.js";

const KILLS = 20;

it("judges every acknowledged span exactly once, through 20 kills under load", {
  timeout: 400_000,
}, async () => {
  const random = new Random(8, 0);
  const load = new Load({ calls: 100, spacingMs: 1000 });
  const args = ["--data", scratchDir(), "--grace", "100ms"];
  let server = await startServer(args);
  onTestFinished(() => void server.stop("SIGKILL"));

  // Like an exporter, this sends a batch again until it is acknowledged, and never after.
  let copies = 0;
  let isKilling = true;
  let retries = 0;
  const sending = (async () => {
    while (isKilling) {
      for (const body of load.inSequence(1, copies++)) {
        while (
          !(await server.send(body).then(
            ({ ok }) => ok,
            () => false,
          ))
        ) {
          retries += 1;
          await sleep(20);
        }
        await sleep(10);
      }
    }
  })();

  for (let kill = 0; kill < KILLS; kill++) {
    await sleep(random.between(20, 700));
    await server.stop("SIGKILL");
    server = await startServer(args);
  }
  isKilling = false;
  await sending;

  expect(retries).toBeGreaterThanOrEqual(KILLS);
  await expect.poll(() => server.metric("deadair_open_conversations"), { timeout: 90_000 }).toBe(0);
  await server.stop("SIGKILL");
  server = await startServer(args);
  await expect(verifyVerdicts(server.url, load, copies)).resolves.toBeUndefined();
  expect(await server.metric("deadair_calls_total")).toBe(copies * load.calls.length);
  expect(await server.metric("deadair_accepted_undelivered_open")).toBe(
    await server.metric("deadair_accepted_undelivered_total"),
  );
});

it("exits cleanly on SIGTERM, and judges what was pending at the next start", async () => {
  const load = new Load({ calls: 20, spacingMs: 1000 });
  const data = ["--data", scratchDir()];
  const first = await startServer([...data, "--grace", "1h"]);
  for (const body of load.inSequence(1)) expect((await first.send(body)).status).toBe(200);
  expect(await first.stop("SIGTERM")).toBe(0);

  const server = await startServer(data);
  onTestFinished(() => void server.stop());
  await expect
    .poll(() => server.metric("deadair_turns_total"), { timeout: 60_000 })
    .toBe(load.turnsPerCopy);
});
