import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { judge } from "../../index.js";
import { OLD_STORE } from "../store/old-store.js";
import { PATIENT } from "../store/support.js";
import type { RunningServer } from "../support/server.js";

/** Starts a server on the store that 0fa9d98 wrote, and holds it to all that was in there. */
export async function expectOldStoreWhole(start: (...flags: string[]) => Promise<RunningServer>) {
  const posted: any[] = [];
  const webhook = createServer(async (request, response) => {
    posted.push(JSON.parse(await text(request)));
    response.end();
  }).listen(0, "127.0.0.1");
  await once(webhook, "listening");
  onTestFinished(() => void webhook.close());
  const url = `http://127.0.0.1:${(webhook.address() as AddressInfo).port}`;
  const server = await start(
    "--retention",
    "36500d",
    "--webhook",
    url,
    "--webhook-per-minute",
    "60000",
  );
  const call = (id: string) => server.json(`/api/calls/${id}`);

  await expect
    .poll(async () => (await call("unjudged")).findings, PATIENT)
    .toMatchObject([{ accepted_undelivered: true }]);
  for (const id of ["reviewed", "returning"])
    expect(await call(id)).toMatchObject(OLD_STORE.verdicts[id]);
  expect(await call("reviewed")).toMatchObject({
    reviews: OLD_STORE.reviews,
    findings: [{ reviewed: true }],
  });

  expect((await server.send(OLD_STORE.restOfOpenCall)).status).toBe(200);
  await expect.poll(async () => (await call("open")).turns.length, PATIENT).toBe(4);

  let turns = 0;
  for (const id of ["reviewed", "returning", "open", "unjudged"]) {
    const bundle = await server.json(`/api/calls/${id}/bundle`);
    const audited = judge(bundle.revisions.flatMap(({ evidence }: any) => evidence));
    // That release had no stages, and its turns get them only when they are judged again.
    const withoutStages = (list: any[]) => list.map(({ answer_stages_ms, ...turn }) => turn);
    expect(withoutStages([...audited.turns])).toEqual(withoutStages(bundle.turns));
    expect(audited.confirmations).toEqual(bundle.confirmations);
    turns += bundle.turns.length;
  }
  expect([
    await server.metric("deadair_turns_total"),
    await server.metric("deadair_calls_total"),
    await server.metric("deadair_accepted_undelivered_total"),
    await server.metric("deadair_set_aside_calls"),
  ]).toEqual([turns, 6, 3, 0]);

  await expect.poll(() => posted.at(-1)?.conversation_id, PATIENT).toBe("unjudged");
  expect(posted.slice(0, -1)).toEqual(OLD_STORE.webhooks.map(({ body }) => JSON.parse(body)));
}
