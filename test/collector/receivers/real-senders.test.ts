import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { readFile } from "../../../collector/files/read-file.js";
import { readTraces } from "../../../collector/otlp/traces.js";
import { scratchDir } from "../../support/cli.js";
import { describeNeeding } from "../../support/needs.js";
import { freePort, programPath, startCollector } from "../../support/programs/index.js";
import { collector, python } from "../../support/programs/needs.js";
import { selfSigned } from "../support/certificate.js";
import { event, json, span, T0, traces, turn } from "../support/otlp.js";
import { jsonLines, logLine } from "../support/rasa.js";
import { startReceivers } from "../support/receivers.js";

const PATIENT = { timeout: 60_000 };

describeNeeding([python], "the Python SDK", () => {
  it("exports over TLS with a token and gzip, and retries until the store is back", async () => {
    const tls = selfSigned();
    const certificate = join(scratchDir(), "ca.pem");
    writeFileSync(certificate, tls.cert);
    const { grpc, sink } = await startReceivers({ tls, token: "s3cret" });
    sink.fail(1);
    const script = fileURLToPath(new URL("./send_span.py", import.meta.url));
    const env = {
      OTEL_EXPORTER_OTLP_ENDPOINT: `https://127.0.0.1:${grpc.port}`,
      OTEL_EXPORTER_OTLP_CERTIFICATE: certificate,
      OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20s3cret",
      OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
    };
    const { stdout, stderr } = await promisify(execFile)(programPath("python"), [script], { env });
    expect(stdout.trim()).toBe("SUCCESS");
    // Without the delay that it was sent, it would wait 1.2 s at most.
    expect(stderr).toContain("retrying in 2.00s");
    expect(sink.evidence).toMatchObject([{ kind: "turn", index: 4 }]);
  });
});

describeNeeding([collector], "the Collector", () => {
  async function start(config: object) {
    const service = await startCollector({ config: JSON.stringify(config) });
    onTestFinished(() => service.close());
    return service;
  }

  const files = (dir: string) => ({
    "file/json": { path: join(dir, "json") },
    "file/proto": { path: join(dir, "proto"), format: "proto" },
  });

  async function evidenceIn(path: string) {
    const evidence: unknown[] = [];
    for await (const item of readFile(path))
      evidence.push(...("evidence" in item ? item.evidence : [item]));
    return evidence;
  }

  it("gives the same evidence by gRPC, by HTTP and in both of its file formats", async () => {
    const [overGrpc, overHttp] = [await startReceivers(), await startReceivers()];
    overGrpc.sink.fail(1);
    const dir = scratchDir();
    const endpoint = `127.0.0.1:${await freePort()}`;
    const exporters = {
      otlp_grpc: {
        endpoint: `127.0.0.1:${overGrpc.grpc.port}`,
        tls: { insecure: true },
        retry_on_failure: { initial_interval: "100ms" },
      },
      otlp_http: { endpoint: overHttp.url },
      ...files(dir),
    };
    const service = await start({
      receivers: { otlp: { protocols: { http: { endpoint } } } },
      exporters,
      service: {
        pipelines: { traces: { receivers: ["otlp"], exporters: Object.keys(exporters) } },
      },
    });
    const events = [event("voice.playback_start", 5.125)];
    const body = json(
      traces([
        turn(),
        span("play audio", { "audio.bytes.total": 0 }, { events, status: { code: 2 } }),
      ]),
    );
    await fetch(`http://${endpoint}/v1/traces`, {
      method: "POST",
      body,
      headers: { "content-type": "application/json" },
    });
    const { evidence } = readTraces(body, "json");
    await expect
      .poll(() => [overGrpc.sink.evidence, overHttp.sink.evidence], PATIENT)
      .toEqual([evidence, evidence]);
    await service.stop("SIGTERM");
    expect(await evidenceIn(join(dir, "json"))).toEqual(evidence);
    expect(await evidenceIn(join(dir, "proto"))).toEqual(evidence);
  });

  it.each([
    ["as text", []],
    ["parsed into attributes", [{ type: "json_parser", on_error: "send_quiet" }]],
    ["parsed into the body", [{ type: "json_parser", parse_to: "body", on_error: "send_quiet" }]],
  ])("carries Rasa's log file %s", async (_name, operators) => {
    const { grpc, sink } = await startReceivers();
    const dir = scratchDir();
    const undated = logLine("mantle.tool_confirmation.confirmed", { timestamp: undefined });
    writeFileSync(join(dir, "rasa.log"), jsonLines("Starting Rasa", logLine(), undated));
    const exporters = {
      otlp_grpc: { endpoint: `127.0.0.1:${grpc.port}`, tls: { insecure: true } },
      ...files(dir),
    };
    const service = await start({
      receivers: {
        file_log: { include: [join(dir, "rasa.log")], start_at: "beginning", operators },
      },
      exporters,
      service: {
        pipelines: { logs: { receivers: ["file_log"], exporters: Object.keys(exporters) } },
      },
    });
    await expect
      .poll(() => sink.counts, PATIENT)
      .toEqual({ "logs accepted": 2, "logs ignored": 1 });
    expect(sink.evidence).toMatchObject([
      { kind: "question", atMs: T0 },
      { kind: "reply", atMs: null },
    ]);
    await service.stop("SIGTERM");
    expect(await evidenceIn(join(dir, "json"))).toEqual(sink.evidence);
    expect(await evidenceIn(join(dir, "proto"))).toEqual(sink.evidence);
  });
});
