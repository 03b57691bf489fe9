import { expect, it, onTestFinished } from "vitest";
import { judge } from "../../processor/judge.js";
import { simulateCall } from "../../simulator/simulate.js";
import { PATIENT } from "../store/support.js";
import { deliver, spansOf } from "../store/traffic.js";
import { deadair } from "../support/cli.js";
import { evidenceOf, RECORDINGS as LIVEKIT } from "../support/livekit/recordings.js";
import { RECORDINGS as PIPECAT } from "../support/pipecat/recordings.js";
import { startReceiver } from "../support/receiver.js";
import { startServer } from "../support/server.js";

const ODD = `<b>"st&g'$x`;

it.each([
  ["LiveKit", LIVEKIT[0].batches],
  ["Pipecat", PIPECAT[0].batches],
])("reads a %s call's environment, by the present name before the older", (_, recorded) => {
  const environmentWith = (attributes: Record<string, string>) => {
    const batches = structuredClone(recorded);
    for (const { resource } of batches.flatMap(({ resourceSpans }) => resourceSpans)) {
      for (const [key, stringValue] of Object.entries(attributes))
        resource.attributes.push({ key, value: { stringValue } });
    }
    return judge(evidenceOf(batches)).calls.map(({ environment }) => environment);
  };
  const older = { "deployment.environment": "qa" };
  expect(environmentWith({})).toEqual([undefined]);
  expect(environmentWith(older)).toEqual(["qa"]);
  expect(environmentWith({ ...older, "deployment.environment.name": "" })).toEqual(["qa"]);
  expect(environmentWith({ ...older, "deployment.environment.name": "live" })).toEqual(["live"]);
});

it("keeps environments apart in the webhook, the metrics, the API, the pages and the report", async () => {
  const webhook = await startReceiver();
  onTestFinished(webhook.close);
  const server = await startServer(["--webhook", webhook.url, "--page-environment", "production"]);
  onTestFinished(async () => void (await server.stop()));
  const plot = { question: "silent", faultShare: 0, startMs: Date.now() - 600_000 } as const;
  const calls = ["production", ODD, undefined].map((environment, index) =>
    simulateCall({ ...plot, environment }, index),
  );
  await deliver(server, spansOf(calls));

  const severities = () => {
    const posts = webhook.requests.map(({ body }) => JSON.parse(String(body)));
    const yeses = posts.filter(({ event }) => event === "accepted");
    return Object.fromEntries(
      yeses.map(({ environment = "", severity }) => [environment, severity]),
    );
  };
  await expect
    .poll(severities, PATIENT)
    .toEqual({ production: "page", [ODD]: "ticket", "": "page" });
  const exposed = await (await server.get("/metrics")).text();
  expect(exposed.match(/^deadair_calls_total\{.*/gm)?.sort()).toEqual([
    `deadair_calls_total{agent="simulated-bank",synthetic="false",environment=${JSON.stringify(ODD)}} 1`,
    'deadair_calls_total{agent="simulated-bank",synthetic="false",environment="production"} 1',
    'deadair_calls_total{agent="simulated-bank",synthetic="false"} 1',
  ]);

  const query = new URLSearchParams({ environment: ODD });
  const [production, odd] = calls.map(({ expected }) => expected.conversation_id);
  expect((await server.json(`/api/findings?${query}`)).items).toMatchObject([
    { conversation_id: odd, environment: ODD },
  ]);
  expect((await server.json(`/api/affected-calls?by=silence&${query}`)).calls).toBe(1);
  for (const path of ["/findings", "/latency", "/report"]) {
    const page = await (await server.get(`${path}?${query}`)).text();
    expect(page, path).toContain(odd);
    expect(page, path).toContain('<option value="production"');
    expect(page, path).not.toContain(production);
    expect(page, path).not.toContain(ODD);
  }
  const report = (environment: string) =>
    deadair(["report", "--url", server.url, "--format=json", "--environment", environment]);
  expect(JSON.parse((await report(ODD)).stdout)).toMatchObject({ calls: 1, environment: ODD });
  expect((await report("prod")).stderr).toMatch(/--environment prod has no calls.*production/);

  const { findings, as_of } = await server.json(`/api/findings/summary?${query}`);
  expect(findings).toBe(1);
  const review = await fetch(`${server.url}/api/findings/reviews?${query}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ reviewer: "on-call", note: "A drill.", as_of }),
  });
  expect(await review.json()).toMatchObject({ reviewed: 1 });
  const open = "deadair_accepted_undelivered_calls_open";
  await expect.poll(() => server.metric(open), PATIENT).toBe(2);
  expect(await server.metric(open, { environment: "production" })).toBe(1);
});
