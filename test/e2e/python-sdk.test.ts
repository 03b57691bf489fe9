import { fileURLToPath } from "node:url";
import { expect, it, onTestFinished } from "vitest";
import { deadair, scratchDir } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { startAgent } from "../support/programs/agent.js";
import { python } from "../support/programs/needs.js";
import { startServer } from "../support/server.js";

/** A project with the hook of the first release, byte for byte, as users copied it. */
const FIRST_RELEASE = fileURLToPath(new URL("../agents/first-release", import.meta.url));

async function newProject(): Promise<string> {
  const project = scratchDir();
  expect((await deadair(["init", project])).code).toBe(0);
  return project;
}

/** Plays one call for each tool, with a silent question and a yes, and waits for its verdicts. */
async function silentCalls(project: string, tools: object[]) {
  const server = await startServer(["--grace", "100ms"]);
  onTestFinished(async () => void (await server.stop()));
  const endpoint = new URL(server.otlpGrpcUrl).host;
  const agent = startAgent({ project, endpoint, name: "teller" });
  onTestFinished(agent.close);
  for (const [at, tool] of tools.entries()) await agent.call(`c${at}`, "silent", tool);
  await agent.close();
  await expect
    .poll(() => server.metric("deadair_accepted_undelivered_total", { agent: "teller" }), {
      timeout: 60_000,
    })
    .toBe(tools.length);
  const readCalls = () => Promise.all(tools.map((_, at) => server.json(`/api/calls/c${at}`)));
  await expect
    .poll(async () => (await readCalls()).map(({ turns }) => turns.length), { timeout: 60_000 })
    .toEqual(tools.map(() => 3));
  return { server, calls: await readCalls() };
}

describeNeeding([python], "the OpenTelemetry Python SDK, over gRPC, with the shipped hook", () => {
  it("raises a finding on /metrics while the call is still open", async () => {
    const project = await newProject();
    const server = await startServer(["--ingest-token", "let-me-in"]);
    onTestFinished(async () => void (await server.stop()));
    const endpoint = new URL(server.otlpGrpcUrl).host;
    // As docs/connect.md says to set them.
    const env = {
      OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20let-me-in",
      OTEL_RESOURCE_ATTRIBUTES: "service.version=7,rasa.version=3.21.0,deadair.voice=amy",
    };
    const agent = startAgent({ project, endpoint, name: "teller", env });
    onTestFinished(agent.close);

    await agent.call("healthy", "healthy");
    const { traceId } = await agent.call("silent", "silent");

    const metric = (name: string, labels = {}) =>
      server.metric(name, { agent: "teller", ...labels });
    await expect
      .poll(() => metric("deadair_accepted_undelivered_open"), { timeout: 60_000 })
      .toBe(1);
    expect(await metric("deadair_accepted_undelivered_total")).toBe(1);
    expect(await metric("deadair_confirmations_total", { delivery: "sent" })).toBe(1);
    const call = await server.json(`/api/calls/${traceId}`);
    expect(call).toMatchObject({
      calls: [{ ended_at_ms: null, service_version: "7", rasa_version: "3.21.0", voice: "amy" }],
      confirmations: [
        {
          conversation_id: "silent",
          confirmation_turn: 2,
          tool: "file_dispute",
          delivery: "no_first_audio",
          resolution: "confirmed",
          tool_outcome: "succeeded",
          sources: ["hook"],
        },
      ],
    });
    expect(JSON.stringify(call) + server.output()).not.toContain("SECRET");
  });

  it("pages when the confirmed tool raises, times out or is hung up on, and shows the tools", async () => {
    const { server, calls } = await silentCalls(await newProject(), [
      { raises: "SECRET" },
      { takes_ms: 60_000 },
      { takes_ms: 450, hang_up_after_ms: 50 },
      { returns: '{"status": "blocked"}' },
      {},
    ]);
    const outcomes = ["failed", "failed", "unknown", "failed", "succeeded"];
    expect(calls).toMatchObject(
      outcomes.map((outcome) => ({
        confirmations: [
          { tool: "file_dispute", accepted_undelivered: true, tool_outcome: outcome },
        ],
        turns: [
          { tools: [] },
          { tools: [{ name: "look_up", outcome: "succeeded" }] },
          { tools: [{ name: "file_dispute", outcome }] },
        ],
      })),
    );
    expect(calls[1].turns[2].tools[0].ms).toBeGreaterThan(250);
    expect(JSON.stringify(await server.json("/api/coverage"))).not.toContain("outdated_hook");
  });

  it("shows a call's tool and model time", async () => {
    const { calls } = await silentCalls(await newProject(), [{ takes_ms: 400 }]);
    const { tools, models, answer_ms: answerMs, answer_stages_ms: stages } = calls[0].turns[2];
    expect(tools).toMatchObject([{ name: "file_dispute", waited_ms: stages.tools }]);
    expect(models).toHaveLength(2);
    // The stand-in sleeps 400 ms in the tool, 50 ms in each model call, and 50 ms to make speech.
    // The hook learns of each a little late, and a busy machine makes that more.
    expect(stages.tools).toBeGreaterThan(350);
    expect(stages.model).toBeGreaterThan(75);
    expect(stages.speech).toBeGreaterThan(25);
    expect(stages.tools + stages.model + stages.speech + stages.other).toBeCloseTo(answerMs, 6);
  });

  it("still pages with the first release's hook, and says once that it is out of date", async () => {
    const { server, calls } = await silentCalls(FIRST_RELEASE, [{}, {}]);
    expect(calls[0].turns[2].answer_stages_ms).toMatchObject({ tools: null, model: null });
    const outdated = () => server.metric("deadair_coverage_gaps_total", { kind: "outdated_hook" });
    await expect.poll(outdated, { timeout: 60_000 }).toBe(1);
    const page = await fetch(`${server.url}/setup`);
    expect(await page.text()).toMatch(/older hook.*deadair_hook\.py/s);
  });
});
