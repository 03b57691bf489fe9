import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { checksOf } from "../../report/gate.js";
import { reportOfBatches } from "../../report/index.js";
import { type SimulationOptions, simulateCalls, toOtlpJson } from "../../simulator/simulate.js";
import { openEmbedded } from "../../store/sqlite/index.js";
import { DAY_MS, expireAll, healthyCall, judged, save } from "../store/support.js";
import { CallScript, EPOCH_MS, withTurns } from "../support/call.js";
import { deadair, fileWith, scratchDir } from "../support/cli.js";
import { startReceiver } from "../support/receiver.js";
import { type RunningServer, startServer } from "../support/server.js";

const START_MS = Date.now() - DAY_MS;
const ALL_GATES = ["--fail-on", "regression,objective", "--fail-on", "finding"];
const EASY = ["first_audio", "answer"].flatMap((wait) => [
  "--objective",
  `wait=${wait},within=30s`,
]);

const release = (
  serviceVersion: string,
  seed: number,
  options: SimulationOptions = {},
  calls = 60,
) => [
  ...simulateCalls(calls, {
    turns: 5,
    faultShare: 0,
    seed,
    serviceVersion,
    startMs: START_MS,
    ...options,
  }),
];

const RELEASES = toOtlpJson(
  [
    ...release("old", 1),
    ...release("same", 1000),
    ...release("slow", 2000, { slowness: 3 }),
    ...release("silent", 3000, { question: "silent" }, 1),
    ...release("rare", 4000, {}, 1),
  ].flatMap(({ spans }) => spans),
);
const releasesFile = () => fileWith(JSON.stringify(RELEASES));
const against = (version: string) => ["--service-version", version, "--baseline-version", "old"];

async function report(args: string[], env = {}) {
  const { code, stdout, stderr } = await deadair(["report", "--format", "json", ...args], { env });
  return { code, stdout, lines: stderr.split("\n").filter(Boolean) };
}

/** Reads the XML with Python's parser, which refuses any that is not well-formed. */
function readJunit(xml: string) {
  const script = `import json, sys, xml.etree.ElementTree as tree
suite = tree.parse(sys.stdin.buffer).find("testsuite")
print(json.dumps({**suite.attrib, "cases": [[c.get("name"), c[0].tag, c[0].text] for c in suite.iter("testcase")]}))`;
  return JSON.parse(execFileSync("python3", ["-c", script], { input: xml, encoding: "utf8" }));
}

describe("deadair report --fail-on", () => {
  it.each<[string, string, string[], number, RegExp[]]>([
    ["passes a release like the last", "same", [...ALL_GATES, ...EASY], 0, []],
    [
      "gives a line for each reason",
      "slow",
      [...ALL_GATES, ...EASY, "--objective", "wait=answer,within=500ms"],
      1,
      [/^deadair: regression: /, /^deadair: objective: Answer within 0.5 s: .* target of 95%/],
    ],
    ["applies only the gates asked for", "slow", ["--fail-on", "finding"], 0, []],
    [
      "fails on a finding, even beside a gate in doubt",
      "silent",
      ["--fail-on", "regression,finding"],
      1,
      [/regression could not be checked/, /finding: .*confirmations not delivered: 1/],
    ],
    ["does not pass too few turns", "rare", ["--fail-on", "regression"], 2, [/checked: Too few/]],
    [
      "keeps --fail-on-regression's exit 1 for those",
      "rare",
      ["--fail-on-regression"],
      1,
      [/inconclusive: Too few/],
    ],
  ])("%s", async (_, version, flags, code, lines) => {
    const result = await report([releasesFile(), ...against(version), ...flags]);
    expect(result).toMatchObject({ code, lines: lines.map((line) => expect.stringMatching(line)) });
    expect(JSON.parse(result.stdout).comparison.baseline.calls).toBe(60);
  });

  it("passes no gate on a period without turns", async () => {
    const { code, lines } = await report([releasesFile(), "--to", "2001-01-01", ...ALL_GATES]);
    expect({ code, lines }).toEqual({
      code: 2,
      lines: Array(4).fill(expect.stringContaining("could not be checked")),
    });
  });

  it.each([
    ["--service-version", against("typo")],
    ["--baseline-version", ["--service-version", "old", "--baseline-version", "typo"]],
  ])("refuses a %s that has no calls", async (flag, flags) => {
    expect(await report([releasesFile(), ...flags])).toEqual({
      code: 2,
      stdout: "",
      lines: [expect.stringMatching(`${flag} typo has no calls.*old, rare, same, silent, slow`)],
    });
  });
});

it("warns of a data folder that retention has removed calls from, and passes no gate on it", async () => {
  const dir = scratchDir();
  const { store } = await openEmbedded(dir, { now: () => EPOCH_MS });
  onTestFinished(() => store.close());
  for (const day of [0, 30]) {
    const call = healthyCall(`day ${day}`, EPOCH_MS + day * DAY_MS);
    await save(store, judged(call));
  }
  const flags = ["--data", dir, "--from", String(EPOCH_MS - DAY_MS), "--fail-on", "finding"];
  expect(await report(flags)).toMatchObject({ code: 0, lines: [] });
  await expireAll(store, EPOCH_MS + 40 * DAY_MS);
  const { code, lines } = await report(flags);
  expect([code, lines[0], lines.at(-1)]).toEqual([
    2,
    expect.stringMatching(/warning: .*past retention/),
    expect.stringMatching(/finding could not be checked: .*retention/),
  ]);
});

describe("JUnit", () => {
  it("is the same in a file as printed, and well-formed whatever an agent is called", async () => {
    const agent = `a<b>&"c" ]]>\uFFFF😀`;
    const [call] = release("1", 1, { agent, question: "silent" }, 1);
    const calls = fileWith(JSON.stringify(toOtlpJson(call.spans)));
    const path = join(scratchDir(), "new folder", "junit.xml");
    const flags = ["--agent", agent, "--format", "junit", "--junit", path];
    const { code, stdout } = await report([
      calls,
      ...flags,
      "--objective",
      "wait=first_audio,within=30s,target=10%",
      "--objective",
      "wait=answer,within=1ms",
    ]);
    expect([code, readFileSync(path, "utf8")]).toEqual([0, stdout]);
    expect(readJunit(stdout)).toMatchObject({
      name: `deadair.a<b>&"c" ]]>\uFFFD😀`,
      tests: "4",
      failures: "2",
      errors: "1",
      cases: [
        ["No regression", "error", expect.stringContaining("no baseline")],
        ["First audio within 30 s", "system-out", expect.any(String)],
        ["Answer within 0.001 s", "failure", expect.stringContaining("0% of")],
        ["No finding", "failure", expect.any(String)],
      ],
    });
  });

  it("replaces an earlier pass when the report cannot be made", async () => {
    const path = fileWith("<testsuites/>");
    expect((await report(["gone.json\u0007", "--junit", path])).code).toBe(2);
    expect(readJunit(readFileSync(path, "utf8")).cases).toEqual([
      [expect.any(String), "error", expect.stringContaining("gone.json")],
    ]);
  });

  it("does not overwrite calls that were taken for its file's name", async () => {
    const path = fileWith('{"resourceSpans": []}');
    const { code, lines } = await report(["--junit", path, releasesFile()]);
    expect([code, lines]).toEqual([2, [expect.stringContaining("other than XML")]]);
    expect(readFileSync(path, "utf8")).toBe('{"resourceSpans": []}');
  });
});

describe("deadair report --url", () => {
  let server: RunningServer;
  const env = { DEADAIR_TOKEN: "reader" };
  beforeAll(async () => {
    server = await startServer(["--token", "reader", "--ingest-token", "sender"]);
    expect((await server.send(RELEASES)).status).toBe(200);
    const ofFile = await deadair(["report", "-", "--format", "json"], {
      input: JSON.stringify(RELEASES),
    });
    const { calls, turns, confirmations } = JSON.parse(ofFile.stdout);
    await vi.waitFor(
      async () =>
        expect(await server.json("/api/report")).toMatchObject({ calls, turns, confirmations }),
      { timeout: 60_000, interval: 500 },
    );
  });
  afterAll(() => server?.stop());

  it.each(["json", "html", "markdown", "junit"])(
    "gives the %s and the gates of the server's folder",
    async (format) => {
      const flags = [
        ...[...against("slow"), ...ALL_GATES, ...EASY, "--objective", "wait=answer,within=500ms"],
        ...["--from", String(START_MS - 3600e3), "--to", String(Date.now()), "--format", format],
      ];
      const remote = await report(["--url", `${server.url}/`, ...flags], env);
      expect([remote.code, remote.lines.length]).toEqual([1, 2]);
      expect(remote).toEqual(
        await report(["--data", server.dataDir, "--public-url", server.url, ...flags]),
      );
    },
  );

  it.each<[string, () => string[], RegExp]>([
    ["no token", () => [], /needs a token.*DEADAIR_TOKEN/],
    ["the wrong token", () => ["--token", "sender"], /refused the token/],
    ["the OTLP port", () => ["--url", server.otlpHttpUrl], /no deadair report.*web view's address/],
    ["a range in the future", () => ["--token", "reader", "--from", "2999-01-01"], /400.*earlier/],
    ["a data folder too", () => ["--data", server.dataDir], /only one/],
    ["a flag for files", () => ["--tolerance", "3s"], /--tolerance does not go with --url/],
    ["a baseline file", () => ["--baseline", "old.json"], /--baseline does not go with --url/],
  ])("exits 2 with one line for %s", async (_, flags, message) => {
    expect(await report(["--url", server.url, ...flags()])).toEqual({
      code: 2,
      stdout: "",
      lines: [expect.stringMatching(message)],
    });
  });

  it.each<[string, number, string, RegExp]>([
    ["a redirect", 302, "", /redirects/],
    ["a sign-in page", 200, "<html>", /no deadair report/],
    ["another release's report", 200, '{"deadair_report": 2}', /same release/],
    ["a proxy's failure", 502, "Bad Gateway", /HTTP 502/],
  ])("names %s", async (_, status, body, message) => {
    const other = await startReceiver((response) =>
      response.writeHead(status, { location: "/in" }).end(body),
    );
    onTestFinished(() => other.close());
    const { code, lines } = await report(["--url", other.url], env);
    expect([code, lines, other.requests.length]).toEqual([2, [expect.stringMatching(message)], 1]);
  });

  it("names a server that is down", async () => {
    const stopped = await startReceiver();
    await stopped.close();
    expect(await report(["--url", stopped.url, ...ALL_GATES])).toMatchObject({
      code: 2,
      lines: [expect.stringMatching(/gave no answer \(ECONNREFUSED\)/)],
    });
  });
});

it("fails the finding gate for an answer that stopped short", async () => {
  const call = withTurns(new CallScript().greeting(), 10_000, 1)
    .input(20_000)
    .turn(20_020, 22_000)
    .say(21_000, 21_990, { generated: 80_000 });
  const built = await reportOfBatches([call.judge()]);
  expect(checksOf(built, ["finding"])).toMatchObject([
    { status: "failed", reason: "Found findings in all: 1." },
  ]);
});
