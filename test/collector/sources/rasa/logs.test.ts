import { describe, expect, it } from "vitest";
import { readLogs } from "../../../../collector/otlp/logs.js";
import { LogReader, parseLogText } from "../../../../collector/sources/rasa/logs.js";
import { timestampToMs } from "../../../../collector/sources/rasa/timestamp.js";
import { parseZone } from "../../../../config/zone.js";
import { type Evidence, evidenceKey } from "../../../../processor/model/evidence.js";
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

/** Reads lines as `audit` does a file's. */
function readFile(lines: string[], zone = "UTC") {
  const reader = new LogReader({ logZone: parseZone(zone) });
  const evidence: Evidence[] = [];
  for (const line of lines) reader.read(parseLogText(line), evidence);
  return evidence;
}

const rasa = (time: string, line: object = undated) =>
  `${time} INFO     rasa.mantle.orchestration  - ${JSON.stringify(line)}`;
const timesOf = (evidence: Evidence[]) => evidence.map(({ atMs }) => new Date(atMs).toISOString());

describe("a prefix", () => {
  const bare = JSON.stringify(undated);
  const utc = rasa("2027-01-15 08:00:00");
  const local = rasa("2027-01-15 13:45:00");
  const stamp = "2027-01-15T08:00:00.250000000Z";

  it.each([
    ["Rasa's standard error", utc, 0],
    ["Rasa's log file", `2027-01-15 08:00:00,452 [INFO ]  ${bare}\r`, 452],
    [
      "Rasa's colours",
      `2027-01-15 08:00:00 \x1b[1;30mINFO\x1b[0m \x1b[34mrasa\x1b[0m  - \x1b[33m${bare}\x1b[0m`,
      0,
    ],
    ["kubectl", `[pod/rasa-0/rasa] ${stamp} ${bare}`, 250],
    ["kubectl, in a zone", `2027-01-15T03:00:00.25-05:00 ${bare}`, 250],
    ["compose's colours", `\x1b[36magent-1  | \x1b[0m${stamp} ${utc}`, 250],
    ["a CRI log file, with Rasa in another zone", `${stamp} stderr F ${local}`, 250],
    [
      "Docker's log file",
      JSON.stringify({ log: `${local}\n`, stream: "stderr", time: stamp }),
      250,
    ],
    ["a stamp from the next second", `2027-01-15T08:00:01.002Z ${utc}`, 1002],
    ["a stamp that came late, which still gives the zone", `2027-01-15T08:00:09.5Z ${local}`, 0],
    ["a stamp from a replay, days later", `2027-01-19T11:07:00.5Z ${utc}`, 0],
    ["a stamp, before a more exact time", `${stamp} 2027-01-15 09:00:00,248 [INFO ]  ${bare}`, 248],
    ["Rasa, before a line with a time", rasa("2027-01-15 09:00:00", logLine()), 0],
  ])("gives the time from %s, in a file and over OTLP", (_name, line, afterMs) => {
    expect(readFile([line])).toMatchObject([{ kind: "question", tool: "pay", atMs: T0 + afterMs }]);
    expect(read(text(line)).evidence).toEqual(readFile([line]));
  });

  it.each([
    ["the runtime's", 250, 250],
    ["Rasa's, read as UTC", 3600e3, 0],
    ["that of a late reading", 14 * 60e3, 0],
  ])("is weighed against a record's time that is %s", (_name, recordMs, afterMs) => {
    const request = logs([text(rasa("2027-01-15 09:00:00"), { timeUnixNano: nanos(recordMs) })]);
    const { evidence } = readLogs(json(request), "json", { logZone: "Europe/Berlin" });
    expect(evidence).toMatchObject([{ atMs: T0 + afterMs }]);
  });

  it("keeps two yeses of one second apart, and a line that was sent twice together", () => {
    const yes = rasa("2027-01-15 08:00:00", {
      ...undated,
      event: "mantle.tool_confirmation.confirmed",
    });
    const distinct = (...lines: string[]) => new Set(readFile(lines).map(evidenceKey)).size;
    expect(distinct(yes, utc, yes)).toBe(3);
    expect(distinct(yes, yes)).toBe(1);
    const log = [rasa("2027-01-15 07:59:50"), yes, utc];
    expect(distinct(...log, ...log)).toBe(3);
  });
});

describe("the logs' zone", () => {
  it.each([
    [" europe/berlin ", "2027-07-15 10:00:00", "2027-07-15T08:00:00.000Z"],
    ["America/St_Johns", "2027-01-15 04:30:00", "2027-01-15T08:00:00.000Z"],
    ["Europe/Berlin", "2027-03-28 01:59:59", "2027-03-28T00:59:59.000Z"],
    ["Europe/Berlin", "2027-03-28 02:30:00", "2027-03-28T01:30:00.000Z"],
    ["Europe/Berlin", "2027-03-28 03:00:00", "2027-03-28T01:00:00.000Z"],
    ["+05:30", "2027-01-15 13:30:00", "2027-01-15T08:00:00.000Z"],
    ["-0330", "2027-01-15 04:30:00", "2027-01-15T08:00:00.000Z"],
    ["UTC+2", "2027-01-15 10:00:00", "2027-01-15T08:00:00.000Z"],
    ["Z", "2027-01-15 08:00:00", "2027-01-15T08:00:00.000Z"],
  ])("%j puts %s at %s, in a prefix or a field", (zone, time, expected) => {
    const lines = [rasa(time), JSON.stringify({ ...undated, timestamp: time })];
    expect(timesOf(readFile(lines, zone))).toEqual([expected, expected]);
  });

  it.each(["", "Berlin", "+25:00", "+05:60", "5", "BST", "est"])("refuses %j", (zone) => {
    expect(() => parseZone(zone)).toThrow("+05:30");
  });

  it("follows a file through the hour that comes twice", () => {
    const times = ["02:10:00", "02:50:00", "02:49:59", "02:40:00", "02:55:00", "03:00:00"];
    const evidence = readFile(
      times.map((time) => rasa(`2027-10-31 ${time}`)),
      "Europe/Berlin",
    );
    expect(timesOf(evidence).map((time) => time.slice(11, 19))).toEqual([
      "00:10:00",
      "00:50:00",
      "00:49:59",
      "01:40:00",
      "01:55:00",
      "02:00:00",
    ]);
  });

  it.each(["00:30", "01:30"])("places a line of that hour by its being shipped at %s", (time) => {
    const observedTimeUnixNano = `${Date.parse(`2027-10-31T${time}:02Z`)}000000`;
    const request = logs([text(rasa("2027-10-31 02:30:00"), { observedTimeUnixNano })]);
    const { evidence } = readLogs(json(request), "json", { logZone: "Europe/Berlin" });
    expect(timesOf(evidence)).toEqual([`2027-10-31T${time}:00.000Z`]);
  });
});
