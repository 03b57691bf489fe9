import { gzipSync } from "node:zlib";
import { describe, expect, it, vi } from "vitest";
import { judgeFiles } from "../../audit/judge-files.js";
import { logs, T0, traces, turn } from "../collector/support/otlp.js";
import { flat, logLine } from "../collector/support/rasa.js";
import { deadair } from "../support/cli.js";
import { encode } from "../support/encode-otlp.js";
import { asJaegerDownload } from "../support/trace-forms.js";
import { auditJson, callWith, jsonLines, saved } from "./run-audit.js";

const zonesGiven = vi.hoisted((): unknown[] => []);
vi.mock("../../collector/sources/rasa/logs.js", async (original) => {
  const real: any = await original();
  class LogReader extends real.LogReader {
    constructor(options: any) {
      super(options);
      zonesGiven.push(options?.logZone);
    }
  }
  return { ...real, LogReader };
});

describe("a dash names standard input", () => {
  const request = callWith("silent");

  it("in an audit, however often it is given", async () => {
    const input = gzipSync(JSON.stringify(asJaegerDownload(request)));
    const { code, stdout } = await deadair(["audit", "--format", "json", "-", "-"], { input });
    expect([code, stdout]).toEqual([1, (await auditJson([saved(request)])).stdout]);
  });

  it("in a report", async () => {
    const input = JSON.stringify(request);
    const { stdout } = await deadair(["report", "--format", "json", "-"], { input });
    expect(JSON.parse(stdout).confirmations).toMatchObject({ no_first_audio: 1 });
  });

  it("in an error", async () => {
    expect(await deadair(["audit", "-"], { input: "" })).toMatchObject({
      code: 2,
      stderr: "deadair: standard input: the file is empty\n",
    });
  });
});

it("requires review of a file from which nothing was read, beside a healthy one", async () => {
  const file = saved(traces([turn()], "other"));
  const { code, result } = await auditJson([saved(callWith("sent")), file]);
  expect(result.warnings).toMatchObject([
    { file, message: expect.stringMatching(/^nothing was read/) },
  ]);
  expect(code).toBe(1);
});

it("lists calls in the order in which they began, with events and a returning caller", async () => {
  const ids = ["zulu", "alpha", "zulu", "mike"];
  const calls = ids.map((conversationId, seed) =>
    callWith("sent", { conversationId, seed, startMs: T0 + 1000 + seed * 9000 }),
  );
  const events = ids.map((sender_id) => flat("user", 50, { sender_id }));
  const { result } = await auditJson([saved(jsonLines(calls.toReversed())), saved(events)]);
  expect(result.calls.map((call) => call.conversation_id)).toEqual(ids);
});

describe("the logs' zone", () => {
  it.each(["audit", "report"])("is checked by %s", async (command) => {
    const { code, stderr } = await deadair([command, "--log-zone", "Mars", saved(logLine())]);
    expect(stderr).toMatch(/--log-zone "Mars" is not valid/);
    expect(code).toBe(2);
  });

  it("reaches the reader of log lines, and of OTLP logs in both encodings", async () => {
    const request = logs([{ timeUnixNano: "1000000", body: { stringValue: "x" } }]);
    const files = [logLine(), request, encode("LogsRequest", request)].map((each) => saved(each));
    for await (const _verdicts of judgeFiles(files, { logZone: "Europe/Berlin" }));
    // The second file has a reader for its lines, and another for its request.
    expect(zonesGiven).toEqual(Array(4).fill("Europe/Berlin"));
  });
});
