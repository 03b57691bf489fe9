import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { deadair, scratchDir } from "../support/cli.js";
import { encodeTraces } from "../support/encode-otlp.js";
import { conversation, turn } from "../support/recorded.js";
import { auditJson, callWith, jsonLines, saved } from "./run-audit.js";

const REQUESTS = [callWith("sent", { seed: 1 }), callWith("sent", { seed: 2 })];
const TRACES = jsonLines(REQUESTS);
const RUN = { conversations: [conversation()] };
const pretty = (document: unknown) => `${JSON.stringify(document, null, 2)}\n`;

function lengthPrefixed(requests: object[]) {
  return Buffer.concat(
    requests.map(encodeTraces).flatMap((batch) => {
      const length = Buffer.alloc(4);
      length.writeUInt32BE(batch.length);
      return [length, batch];
    }),
  );
}

describe("a file that cannot be read stops the audit with one line", () => {
  it.each([
    ["missing", () => join(scratchDir(), "absent"), /no such file/],
    ["a folder", () => scratchDir(), /folder/],
    ["empty", () => saved(""), /empty/],
    ["blank", () => saved("\n \n"), /empty/],
    ["plain text", () => saved("turn,wait\n1,900\n"), /line \d+: /],
    ["JSON of no known kind", () => saved({ name: "SECRET" }), /line 1: /],
    ["a run that is cut off", () => saved(pretty(RUN).slice(0, 400)), /line \d+: .*cut off/],
    ["one line that is cut off", () => saved(TRACES.slice(0, 400)), /line 1: .*cut off/],
    ["gzip that is cut off", () => saved(gzipSync(TRACES).subarray(0, -30)), /cut off/],
    [
      "a run with a field of the wrong type",
      () =>
        saved({ conversations: [conversation({ turns: [turn([], { bot_audio_s: "SECRET" })] })] }),
      /line 1: .*turns\[0\]\.extra\.bot_audio_s/,
    ],
  ])("when it is %s", async (_what, make, cause) => {
    const bad = make();
    const { code, stdout, stderr } = await deadair(["audit", saved(TRACES), bad]);
    expect(stderr).toMatch(/^deadair: [^\n]+\n$/);
    expect(stderr).toContain(bad);
    expect(stderr).toMatch(cause);
    expect(stderr).not.toContain("SECRET");
    expect([code, stdout]).toEqual([2, ""]);
  });

  it("even when its name holds control characters", async () => {
    const { code, stderr } = await deadair(["audit", saved("", "a\nb\u001b[2J")]);
    expect(stderr).toMatch(/^deadair: \P{Cc}+\n$/u);
    expect(code).toBe(2);
  });
});

describe.each([
  ["traces", REQUESTS],
  ["a recorded run", [RUN]],
])("the audit of %s is not changed by", (_what, documents) => {
  const plain = jsonLines(documents);
  const utf16 = Buffer.from(`\uFEFF${plain.replaceAll("\n", "\r\n")}`, "utf16le");
  let reference: ReturnType<typeof auditJson> | undefined;
  it.each([
    ["a byte-order mark", `\uFEFF${plain}`],
    ["UTF-16 from PowerShell", utf16],
    ["CRLF", documents.map(pretty).join("").replaceAll("\n", "\r\n")],
    ["blank lines", `\n${plain.replaceAll("\n", "\n\n  \n")}`],
    ["pretty-printing", documents.map(pretty).join("")],
    ["a missing last line break", plain.trimEnd()],
    ["gzip", gzipSync(plain)],
  ])("%s", async (_change, content) => {
    reference ??= auditJson([saved(plain)]);
    expect((await reference).result.confirmations).toHaveLength(documents.length);
    expect(await auditJson([saved(content)])).toEqual(await reference);
  });
});

it("reads the Collector's length-prefixed protobuf, gzipped or not, as it reads JSON", async () => {
  const reference = await auditJson([saved(TRACES)]);
  const protobuf = lengthPrefixed(REQUESTS);
  expect(await auditJson([saved(protobuf)])).toEqual(reference);
  expect(await auditJson([saved(gzipSync(protobuf))])).toEqual(reference);
});

it("counts and ignores the spans of other services", async () => {
  const span = { traceId: "ab".repeat(16), spanId: "cd".repeat(8), name: "GET /" };
  const other = { resourceSpans: [{ scopeSpans: [{ scope: { name: "http" }, spans: [span] }] }] };
  const { result: reference } = await auditJson([saved(TRACES)]);
  const { code, result } = await auditJson([saved(TRACES + jsonLines([other]))]);
  expect(result).toEqual({ ...reference, ignored_spans: reference.ignored_spans + 1 });
  expect(code).toBe(0);
});

describe("what is skipped is named, requires review, and loses nothing else", () => {
  async function expectWarning(file: string, line: number, others: string[] = []) {
    const { code, result } = await auditJson([...others, file]);
    expect(result.warnings).toEqual([{ file, line, message: expect.any(String) }]);
    expect(JSON.stringify(result)).not.toContain("SECRET");
    expect(result.confirmations).toMatchObject([{ delivery: "sent" }, { delivery: "sent" }]);
    expect([code, result.review_required]).toEqual([1, true]);
    return result;
  }

  it("a growing file's unfinished last line", async () => {
    const file = saved(TRACES + TRACES.slice(0, 300));
    await expectWarning(file, 3);
    expect((await deadair(["audit", file])).stdout).toContain(`WARNINGS (1)\n  ${file}, line 3: `);
  });

  it("one bad span in a batch", async () => {
    const spoiled: any = structuredClone(REQUESTS[1]);
    const { spans } = spoiled.resourceSpans[0].scopeSpans[0];
    spans.unshift({ ...spans.at(-1), traceId: "SECRET" });
    await expectWarning(saved(jsonLines([REQUESTS[0], spoiled])), 2);
  });

  const logLine = { event: "mantle.tool_confirmation.paused", conversation_id: "other" };
  const event = {
    event: "tool_executed",
    sender_id: "other",
    timestamp: 1_800_000_000,
    tool_name: "block_card",
    result: '{"status": "awaiting_confirmation"}',
  };
  it.each([
    ["log", logLine],
    ["event", event],
  ])("a broken %s line", async (_kind, record) => {
    const after = { ...record, conversation_id: "after", sender_id: "after" };
    const file = saved(`${jsonLines([record])}{"event": "SECRET\n${jsonLines([after])}`);
    const { unbound_events } = await expectWarning(file, 2, [saved(TRACES)]);
    expect(unbound_events.map((row) => row.conversation_id).sort()).toEqual(["after", "other"]);
  });
});

it("passes over plain-text lines between a log's JSON ones", async () => {
  const line = { event: "turn.started", level: "info", conversation_id: "c1" };
  const log = `Starting Rasa\n${jsonLines([line])}[1] worker up\n`;
  expect(await auditJson([saved(TRACES), saved(log)])).toMatchObject({
    code: 0,
    result: { warnings: [] },
  });
});
