import { expect, it, onTestFinished } from "vitest";
import { deadair, scratchDir } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { startAgent } from "../support/programs/agent.js";
import { python } from "../support/programs/needs.js";
import { startServer } from "../support/server.js";

describeNeeding([python], "the OpenTelemetry Python SDK, over gRPC, with the shipped hook", () => {
  it("raises a finding on /metrics while the call is still open", async () => {
    const project = scratchDir();
    expect((await deadair(["init", project])).code).toBe(0);
    const server = await startServer(["--ingest-token", "let-me-in"]);
    onTestFinished(async () => void (await server.stop()));
    const endpoint = new URL(server.otlpGrpcUrl).host;
    // As docs/rasa.md says to set them.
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
});
