import { expect } from "vitest";
import { type SimulatedCall, simulateCalls, toOtlpJson } from "../../simulator/simulate.js";
import { encodeTraces } from "../support/encode-otlp.js";
import type { RunningServer } from "../support/server.js";
import { PATIENT } from "./support.js";

/** Recent calls, many of them faulty. Each seed gives different ids. */
export const someCalls = (count: number, seed: number) => [
  ...simulateCalls(count, { seed, faultShare: 0.3, startMs: Date.now() - 3_600_000 }),
];

export const spansOf = (calls: SimulatedCall[]) => calls.flatMap(({ spans }) => spans);

export const turnsOf = (calls: SimulatedCall[]) =>
  calls.reduce((sum, { expected }) => sum + expected.turns.length, 0);

export const acceptedOf = (calls: SimulatedCall[]) =>
  calls.flatMap(({ expected }) => expected.confirmations).filter((one) => one.accepted_undelivered)
    .length;

export const post = (server: RunningServer, spans: SimulatedCall["spans"]) =>
  server.send(encodeTraces(toOtlpJson(spans)));

export async function deliver(server: RunningServer, spans: SimulatedCall["spans"]) {
  expect((await post(server, spans)).status).toBe(200);
}

/** Turns counted, less those retracted by a revision, summed over the servers. */
export async function countedTurns(...servers: RunningServer[]) {
  let sum = 0;
  for (const server of servers) {
    sum += (await server.metric("deadair_turns_total")) ?? 0;
    sum -= (await server.metric("deadair_turns_retracted_total")) ?? 0;
  }
  return sum;
}

export const expectTurns = (
  servers: RunningServer[],
  calls: SimulatedCall[],
  timeout = PATIENT.timeout,
) => expect.poll(() => countedTurns(...servers), { ...PATIENT, timeout }).toBe(turnsOf(calls));

export async function reviewFirstFinding(server: RunningServer) {
  const [finding] = (await server.json("/api/findings?review=open")).items;
  const response = await fetch(`${server.url}/api/findings/${finding.id}/reviews`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ reviewer: "on-call", note: "Called back." }),
  });
  expect(response.status).toBe(201);
  return finding;
}
