import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { DocumentSplitter } from "../../../collector/files/documents.js";
import { readFile } from "../../../collector/files/read-file.js";
import { scratchDir } from "../../support/cli.js";
import { encode, encodeTraces } from "../../support/encode-otlp.js";
import { anyValue, logs, nanos, SECRET, span, traces, turn } from "../support/otlp.js";
import { answered, asked, envelope, jsonLines, logLine } from "../support/rasa.js";
import { read } from "./read.js";

const framed = (...bodies: Buffer[]) =>
  Buffer.concat(
    bodies.flatMap((body) => {
      const length = Buffer.alloc(4);
      length.writeUInt32BE(body.length);
      return [length, body];
    }),
  );
const pretty = (values: unknown[], indent = "  ") =>
  values.map((value) => JSON.stringify(value, null, indent)).join("\n");
const cut = (value: unknown, length = 60) => JSON.stringify(value).slice(0, length);

const batches = [1, 2].map((index) =>
  traces([turn(index)], "rasa.voice", { "service.name": 'b{ä}"n\\k 🏦' }),
);
const otlpLogs = logs([
  { body: anyValue(JSON.stringify(logLine())), observedTimeUnixNano: nanos(1) },
]);
const FORMATS: Record<string, object[]> = {
  traces: batches,
  "OTLP logs": [otlpLogs],
  "flat events": [asked(), answered("succeeded")],
  "broker events": [asked(), answered("succeeded")].map(envelope),
  logs: [logLine(), logLine("mantle.tool_confirmation.confirmed")],
  trackers: ["c1", "c2"].map((sender_id) => ({ sender_id, events: [asked()] })),
};
const SAVED_AS: Record<string, (values: object[]) => string | Buffer> = {
  "a byte-order mark": (values) => `\uFEFF${jsonLines(...values)}`,
  "UTF-16 from PowerShell": (values) =>
    Buffer.from(`\uFEFF${jsonLines(...values).replaceAll("\n", "\r\n")}`, "utf16le"),
  "big-endian UTF-16": (values) => Buffer.from(`\uFEFF${pretty(values)}`, "utf16le").swap16(),
  "UTF-16 with no mark": (values) => Buffer.from(pretty(values), "utf16le").swap16(),
  CRLF: (values) => pretty(values).replaceAll("\n", "\r\n"),
  "blank lines": (values) => `\n \n${jsonLines(...values).replaceAll("\n", "\n\t\n")}`,
  "no last line break": (values) => jsonLines(...values).trimEnd(),
  "pretty-printing with no indent": (values) => pretty(values).replace(/^ +/gm, ""),
  "an array": (values) => pretty([values]),
  "files run together": (values) => values.map((value) => `\uFEFF${pretty([value])}`).join(""),
  gzip: (values) => gzipSync(jsonLines(...values)),
  "gzip files run together": (values) =>
    Buffer.concat(values.map((value) => gzipSync(jsonLines(value)))),
};

describe.each(Object.entries(FORMATS))("a file of %s", (_format, values) => {
  it.each(Object.entries(SAVED_AS))("reads the same with %s", async (_name, save) => {
    const plain = await read(jsonLines(...values));
    expect(plain.evidence).toHaveLength(values.length);
    expect(await read(save(values))).toEqual(plain);
  });
});

it("finds the same documents wherever the chunks break", () => {
  for (const encoding of ["utf8", "utf16le"] as const) {
    const bytes = Buffer.from(`\uFEFF${pretty(batches)}\n${jsonLines(...batches)}`, encoding);
    const splitter = new DocumentSplitter();
    const found = [...splitter.write(bytes.subarray(0, 2))];
    for (const byte of bytes.subarray(2)) found.push(...splitter.write(Buffer.from([byte])));
    expect([...found, ...splitter.end()].map((each: any) => each.json)).toEqual([
      ...batches,
      ...batches,
    ]);
  }
});

it("reads the NaN and Infinity that Python writes, and leaves them alone inside strings", async () => {
  const tool_name = 'say "NaN" \\';
  const line = JSON.stringify(asked(1, { tool_name, a: "?" })).replace('"?"', "[NaN, -Infinity]");
  expect(await read(line)).toMatchObject({ evidence: [{ tool: tool_name }], warnings: [] });
});

it("hands over a tracker with its conversation, and a recorded run", async () => {
  const { items } = await read(
    jsonLines(FORMATS.trackers[1], { conversations: [{ id: "case", turns: [] }] }),
  );
  expect(items).toMatchObject([
    { kind: "tracker", conversationId: "c2" },
    { kind: "run", run: { calls: [{ name: "case" }] } },
  ]);
});

it("counts other services' spans, passes over metrics, and matches wording", async () => {
  const speech = span("play audio", { "audio.bytes.total": 1, "voice.playback.text": "Go ahead?" });
  const content = jsonLines(
    { resourceMetrics: [] },
    traces([turn()], "other"),
    {},
    traces([speech]),
  );
  const { items, evidence } = await read(content, { questions: ["go ahead"] });
  expect(items.map(({ ignored }) => ignored)).toEqual([1, 0]);
  expect(evidence.map(({ kind }) => kind)).toContain("question");
});

it("gives its first batch before it has read the rest, and reports progress to the end", async () => {
  const path = join(scratchDir(), "input");
  const content = jsonLines(...Array(4000).fill(batches[0]));
  writeFileSync(path, content);
  let bytesRead = 0;
  const progress: number[] = [];
  for await (const _item of readFile(path, { onProgress: (bytes) => (bytesRead = bytes) }))
    progress.push(bytesRead);
  expect(progress).toHaveLength(4000);
  expect(progress[0]).toBeLessThan(content.length / 2);
  expect(bytesRead).toBe(Buffer.byteLength(content));
});

describe("the Collector's protobuf", () => {
  const bodies = batches.map(encodeTraces);

  it("reads as its JSON does, gzipped or not, with logs and empty batches among the spans", async () => {
    const content = framed(bodies[0], encode("LogsRequest", otlpLogs), Buffer.alloc(0), bodies[1]);
    const expected = await read(jsonLines(batches[0], otlpLogs, batches[1]));
    expect(await read(content)).toEqual(expected);
    expect(await read(gzipSync(content))).toEqual(expected);
  });

  it("reads batches that are larger than a chunk", async () => {
    const large = encodeTraces(traces(Array(6000).fill(turn())));
    expect((await read(framed(large, bodies[0], large))).evidence).toHaveLength(12_001);
  });

  it("warns of an unfinished last batch", async () => {
    const { evidence, warnings } = await read(framed(...bodies).subarray(0, -5));
    expect(evidence).toHaveLength(1);
    expect(warnings).toEqual([expect.stringMatching(/^2: .*unfinished/)]);
  });
});

describe("a warning", () => {
  it.each([20, 21, 58, 60])("names an unfinished last line, cut at %i", async (length) => {
    const { evidence, warnings } = await read(jsonLines(...batches) + cut(batches[0], length));
    expect(evidence).toHaveLength(2);
    expect(warnings).toEqual([expect.stringMatching(/^3: .*unfinished/)]);
  });

  it("names the line of a bad span, and the rest are kept", async () => {
    const { evidence, warnings } = await read(
      jsonLines("", traces([turn(1, { spanId: "" }), turn()])),
    );
    expect(evidence).toHaveLength(1);
    expect(warnings).toEqual([expect.stringMatching(/^2: skipped: a span's id/)]);
  });

  it.each([asked(), logLine()])(
    "names a line that breaks off anywhere, and loses no other (%#)",
    async (line) => {
      for (let length = 1; length < JSON.stringify(line).length; length += 1) {
        const broken = cut(line, length);
        const { evidence, warnings } = await read(jsonLines(broken, line, line, broken, line));
        expect(evidence).toHaveLength(3);
        expect(warnings.map((warning) => warning.split(":")[0])).toEqual(["1", "4"]);
        expect(warnings.join()).not.toContain("SECRET");
      }
    },
  );

  it("is not given for plain text or other loggers' JSON among log lines", async () => {
    const noise = [
      "Starting Rasa",
      '[2027-01-15 08:00:00] INFO "GET',
      "Traceback:",
      "  x = [1]",
      { msg: "hi" },
    ];
    const lines = [...noise, logLine(), ...noise, `rasa-1 | ${JSON.stringify(logLine())}`];
    expect(await read(jsonLines(...lines))).toMatchObject({
      evidence: { length: 2 },
      warnings: [],
    });
  });

  it("is given for plain text among events", async () => {
    expect((await read(jsonLines(asked(), "oops", asked()))).warnings).toEqual([
      "2: skipped: not JSON",
    ]);
  });

  it("is given a hundred times at most, and then says that there is more", async () => {
    const { warnings, evidence } = await read(
      jsonLines(asked(), ...Array(500).fill("oops"), asked()),
    );
    expect(evidence).toHaveLength(2);
    expect(warnings).toHaveLength(101);
    expect(warnings.at(-1)).toMatch(/^102: more was skipped/);
  });
});

describe("an error names the file, the place and the cause", () => {
  const body = encodeTraces(batches[0]);

  it.each([
    ["", "input: the file is empty"],
    ["\uFEFF\n \n", "input, line 1: the file is empty"],
    [gzipSync(""), "input: the file is empty"],
    [`name,said\nx,${SECRET}\n`, "input, line 1: unknown format"],
    ['\n{"hello": 1}', "input, line 2: unknown format"],
    ["[]", "input, line 1: unknown format"],
    ['{"resourceMetrics": []}', "input, line 1: unknown format"],
    [Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0, 0xff, 0xfe]), "input, line 1: unknown format"],
    [cut(batches[0]), "input, line 1: the file is cut off"],
    [pretty(batches).slice(0, -40), /input, line \d+: the JSON that starts here is cut off/],
    [jsonLines(batches[0], cut(batches[1], 20), batches[1]), "input, line 2: not valid JSON"],
    [jsonLines(batches[0], `{"a": ${SECRET}}`), "input, line 2: not valid JSON"],
    ['{\n "conversations": [],\n "a": 1\n "b": 2\n}', "input, line 4: not valid JSON"],
    [
      `{\n "conversations": [],\n "a": 1,\n "b": ${SECRET},\n "c": 3\n}`,
      "input, line 4: not valid JSON",
    ],
    [jsonLines("oops", batches[0]), "input, line 1: not JSON"],
    [jsonLines(batches[0], { resourceSpans: 1 }), 'input, line 2: "resourceSpans" is not an array'],
    ['{"conversations": 1}', "input, line 1: not a valid recorded run"],
    [gzipSync(jsonLines(...batches)).subarray(0, -20), "the gzip data is cut off"],
    [gzipSync(jsonLines(...batches)).fill(0xff, 12, 40), "the gzip data is damaged"],
    [framed(body).subarray(0, -1), "input, batch 1: the file is cut off"],
    [framed(body, body.subarray(0, -1), body), "input, batch 2: not valid OTLP protobuf"],
    [Buffer.concat([framed(body), Buffer.from("text")]), "input, batch 2: the batch's length"],
    [framed(Buffer.from("28b52ffd00", "hex")), "input: zstd is not supported"],
  ])("case %#", async (content, expected) => {
    const reading = read(content);
    await expect(reading).rejects.toThrow(expected);
    await expect(reading).rejects.not.toThrow(/SECRET|\n/);
  });

  it("for a missing file and for a folder", async () => {
    const dir = scratchDir();
    await expect(readFile(join(dir, "absent")).next()).rejects.toThrow("absent: no such file");
    await expect(readFile(dir).next()).rejects.toThrow(`${dir}: it is a folder`);
  });
});
