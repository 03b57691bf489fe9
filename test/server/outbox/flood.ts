import { expect } from "vitest";
import { simulateCall } from "../../../simulator/simulate.js";
import { summed } from "../../cluster/support.js";
import { PATIENT } from "../../store/support.js";
import { deliver } from "../../store/traffic.js";
import type { RunningServer } from "../../support/server.js";
import { receiver } from "./support.js";

type Nodes = [RunningServer, ...RunningServer[]];

const START_MS = Date.now() - 60_000;

export const silentCall = (seed = 1) =>
  simulateCall({ seed, question: "silent", turns: 3, faultShare: 0, startMs: START_MS });

/** Sends the calls with seeds from 1, each up to its silent question, and waits for the verdicts. */
export async function sendSilentQuestions(nodes: Nodes, count: number) {
  const asked = Array.from({ length: count }, (_, n) => {
    const { spans, turns } = silentCall(n + 1);
    const questionEndMs = turns[1]?.messages.at(-1)?.endMs as number;
    return spans.filter(({ endMs }) => endMs < questionEndMs + 100);
  });
  await deliver(nodes[0], asked.flat());
  await expect.poll(() => summed(nodes, "deadair_confirmations_total"), PATIENT).toBe(count);
}

export async function expectYesFirst(start: (...flags: string[]) => Promise<Nodes>) {
  const posts: { event: string; trace_id: string; id: string }[] = [];
  let release = (): void => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  // The first post always fails. Its first answer waits until the yes is stored.
  const hook = await receiver(async (response, { body }) => {
    const post = JSON.parse(String(body));
    posts.push(post);
    await released;
    response.writeHead(post.id === posts[0]?.id ? 500 : 200).end();
  });
  const nodes = await start("--webhook", hook.url, "--webhook-per-minute", "6000");
  await sendSilentQuestions(nodes, 302);
  await expect.poll(() => posts.length, PATIENT).toBeGreaterThan(0);

  const yes = silentCall(silentCall(300).traceId === posts[0]?.trace_id ? 301 : 300);
  await deliver(nodes[0], yes.spans);
  await expect.poll(() => summed(nodes, "deadair_accepted_undelivered_total"), PATIENT).toBe(1);
  expect(await summed(nodes, "deadair_outbox_depth")).toBe(303);
  const postsBefore = posts.length;
  release();

  await expect.poll(() => summed(nodes, "deadair_outbox_depth"), PATIENT).toBe(1);
  expect(posts[postsBefore]).toMatchObject({ event: "accepted", trace_id: yes.traceId });
  const through = posts.filter(({ id }) => id !== posts[0]?.id);
  expect([through.length, new Set(through.map(({ id }) => id)).size]).toEqual([301, 301]);
  const setAside = nodes.map((node) =>
    node.metric("deadair_outbox_messages_total", { result: "set_aside" }),
  );
  expect((await Promise.all(setAside)).filter(Boolean)).toEqual([1]);
  expect(nodes.flatMap((node) => node.logs())).toContainEqual(
    expect.objectContaining({ finding: posts[0]?.id, problem: "HTTP 500" }),
  );
}
