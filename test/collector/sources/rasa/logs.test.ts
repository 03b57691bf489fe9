import { describe, expect, it } from "vitest";
import { readLogs } from "../../../../collector/otlp/logs.js";
import { timestampToMs } from "../../../../collector/sources/rasa/timestamp.js";
import { encode } from "../../../support/encode-otlp.js";
import { anyValue, json, logs, nanos, pairs, SECRET, T0 } from "../../support/otlp.js";
import { logLine } from "../../support/rasa.js";

function read(...records: object[]) {
  const batch = readLogs(encode("LogsRequest", logs(records)), "protobuf");
  expect(readLogs(json(logs(records)), "json")).toEqual(batch);
  expect(JSON.stringify(batch)).not.toContain("SECRET");
  return batch;
}

const text = (line: unknown, fields = {}) => ({
  body: anyValue(typeof line === "string" ? line : JSON.stringify(line)),
  ...fields,
});
const undated = logLine(undefined, { timestamp: undefined });

it.each([
  ["mantle.tool_confirmation.paused", { kind: "question", source: "logs", tool: "pay" }],
  [
    "mantle.tool_confirmation.confirmed",
    { kind: "reply", confirmed: true, toolOutcome: "unknown" },
  ],
  [
    "mantle.tool_confirmation.declined",
    { kind: "reply", confirmed: false, toolOutcome: "not_run" },
  ],
  ["voice_channel.audio_missing", { kind: "missing-audio" }],
])("reads %s", (event, expected) => {
  expect(read(text(logLine(event, { text: SECRET }))).evidence).toMatchObject([
    { ...expected, atMs: T0 },
  ]);
});

it.each([
  ["a map body", { body: anyValue(logLine()) }],
  ["attributes", { attributes: pairs(logLine()) }],
  ["text and attributes", text(logLine(), { attributes: pairs(logLine()) })],
  [
    "an event name and attributes",
    text(logLine().event, { attributes: pairs({ ...logLine(), event: undefined }) }),
  ],
  ["a line after a container's name", text(`rasa-1  | ${JSON.stringify(logLine())}`)],
  [
    "a line of Docker's log file",
    text({ log: `${JSON.stringify(logLine())}\n`, stream: "stderr" }),
  ],
])("reads the same line from %s", (_name, record) => {
  expect(read(record)).toEqual(read(text(logLine())));
});

it("skips plain text, and counts broken JSON without losing its neighbours", () => {
  const plain = [`INFO ${SECRET}`, `sent {"event": ${SECRET}`, ""].map((line) => text(line));
  const broken = [`{"event": "${SECRET}`, logLine(undefined, { conversation_id: undefined })].map(
    (line) => text(line),
  );
  expect(read(...plain, ...broken, text(logLine()))).toMatchObject({
    accepted: 1,
    ignored: 3,
    malformed: 2,
  });
});

it("shows that the source is live only at a level where confirmations are logged", () => {
  const at = (level: string) => read(text(logLine("anything", { level, text: SECRET }))).evidence;
  expect(at("info")).toMatchObject([{ kind: "heartbeat", source: "logs" }]);
  expect(at("error")).toEqual([]);
});

describe("a line's time", () => {
  it("is its own, then the record's, and never when it was observed", () => {
    const times = { timeUnixNano: nanos(5), observedTimeUnixNano: nanos(9) };
    const { evidence } = read(
      text(logLine(), times),
      text(undated, times),
      text(undated, { observedTimeUnixNano: nanos(9) }),
    );
    expect(evidence.map(({ atMs }) => atMs)).toEqual([T0, T0 + 5, null]);
  });

  it("when absent, leaves a second question distinct and a second delivery a duplicate", () => {
    const ids = (...observed: number[]) =>
      read(
        ...observed.map((ms) => text(undated, { observedTimeUnixNano: nanos(ms) })),
      ).evidence.map(({ id }) => id);
    expect(new Set(ids(1, 1, 2)).size).toBe(3);
    expect(ids(2)).toEqual(ids(1, 2).slice(1));
  });

  it.each([
    ["2027-01-15T08:00:00.123456Z", T0 + 123.456],
    ["2027-01-15 08:00:00,5", T0 + 500],
    ["2027-01-15T09:30:00+0130", T0],
    ["2027-01-15T06:00:00-02", T0],
    [T0 / 1000 + 0.25, T0 + 250],
    [`${T0 / 1000}`, T0],
    [T0, T0],
    ["2027-13-15T08:00:00Z", null],
    ["08:00:00", null],
    [0, null],
    [1e300, null],
  ])("%j is read as %j", (timestamp, atMs) => {
    expect(timestampToMs(timestamp)).toBe(atMs);
  });
});
