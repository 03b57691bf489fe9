import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { readConfig } from "../../config/file.js";
import { confirmedTools, policyOf, reportObjectives, severityOf } from "../../config/policy.js";
import { jsonSchemaText } from "../../config/schema.js";
import { serveSettings } from "../../config/settings.js";
import { unknownVariables } from "../../config/variables.js";
import { fileWith } from "../support/cli.js";

const MANUAL = /```yaml\n([^`]*)/.exec(readFileSync("docs/get-paged.md", "utf8"))?.[1] ?? "";

const read = (text: string | Buffer, env = {}) => readConfig(fileWith(text as string), { env });

function faults(text: string | Buffer): string[] {
  const path = fileWith(text as string);
  try {
    readConfig(path, { env: {}, readsNamed: true });
    return [];
  } catch (error) {
    return (error as Error).message.replaceAll(`${path}:`, "").split("\n");
  }
}

describe("settings in the file", () => {
  it("give way to a variable, which gives way to a flag", () => {
    const config = read(
      "grace: 2s\ntolerance: 2s\nport: 2\nallowed-host: [a, b]\nquestion: Well, ok?",
    );
    const env = { DEADAIR_GRACE: "3s", DEADAIR_TOLERANCE: "3s" };
    expect(serveSettings({ grace: "4s" }, env, config)).toMatchObject({
      grace: 4000,
      tolerance: 3000,
      port: 2,
      allowedHost: ["a", "b"],
      question: ["Well, ok?"],
    });
  });

  it("find paths beside the file, and secrets in files and variables", () => {
    const path = fileWith(`data: here\ntoken-file: token\npostgres: pg://me:\${PW}@db\nkafka: k`);
    writeFileSync(join(dirname(path), "token"), "\uFEFFabc\r\n");
    expect(serveSettings({}, {}, readConfig(path, { env: { PW: "$&" } }))).toMatchObject({
      data: join(dirname(path), "here"),
      token: "abc",
      postgres: "pg://me:$&@db",
    });
  });

  it("read a secret only when it is needed, and stop for an empty one", () => {
    const config = read(`\ntoken: \${WEB}`, { WEB: "" });
    expect(serveSettings({ token: "flag" }, {}, config).token).toBe("flag");
    expect(() => serveSettings({}, {}, config)).toThrow(/:2: token .* WEB is empty or not set/);
  });

  it("name the line of one that lacks its pair", () => {
    expect(() => serveSettings({}, {}, read("\nkafka: k"))).toThrow(":2: kafka needs --postgres");
  });

  it("keep text that looks like a number as it was typed", () => {
    const config = read(
      "token: 0123\nevents-topic: 1.10\nagents: {007: {tools: {1e3: {confirm: true}}}}",
    );
    expect(serveSettings({}, {}, config)).toMatchObject({ token: "0123", eventsTopic: "1.10" });
    expect(confirmedTools(config.policies).agentConfirmTools.get("007")).toEqual(["1e3"]);
  });
});

describe("an agent's policy", () => {
  const TEXT = `
objectives: [{wait: answer, within: 6s, target: 99%}, {wait: answer, vantage: caller, within: 10s}]
thresholds: {lag: 5m, outage-calls: 5}
tools: {pay: {confirm: true}, lang: {severity: ticket}}
agents:
  cards: &cards
    objectives: [{wait: answer, within: 4s}]
    thresholds: {outage-calls: 9}
    tools: {pay: {severity: ticket}, lang: {confirm: true}}
  faq:
    <<: *cards
    tools: {pay: {confirm: false}}
`;

  it("takes from the general one whatever it leaves out", () => {
    const { policies } = read(TEXT);
    expect(policyOf(policies, "cards")).toMatchObject({
      objectives: [
        { wait: "first_audio", thresholdMs: 2000, isSet: false },
        { wait: "answer", agent: "cards", thresholdMs: 4000, target: 0.99, isSet: true },
        { vantage: "caller", agent: null, thresholdMs: 10_000 },
      ],
      thresholds: { lag: 300, "outage-calls": 9, rebalances: 10 },
    });
    expect(policyOf(policies, "faq").thresholds["outage-calls"]).toBe(9);
    const severities = ["cards", "faq", "other"].map((agent) => severityOf(policies, agent, "pay"));
    expect(severities).toEqual(["ticket", "page", "page"]);
  });

  it("has its own confirmed tools, which --confirm-tool adds to", () => {
    const { policies } = serveSettings({ confirmTool: ["close"] }, {}, read(TEXT));
    expect(confirmedTools(policies)).toEqual({
      confirmTools: ["pay", "close"],
      agentConfirmTools: new Map([
        ["cards", ["pay", "lang", "close"]],
        ["faq", ["close"]],
      ]),
    });
  });

  it("gives a report each vantage's objective, or else the server's", () => {
    expect(reportObjectives(read(TEXT).policies, "cards")).toMatchObject({
      objectives: { answer: { thresholdMs: 4000 } },
      callerObjectives: { answer: { thresholdMs: 10_000 }, first_audio: { thresholdMs: 2000 } },
    });
  });
});

describe("a file as people save it", () => {
  const TEXT = "grace: 2s\ntools:\n  überweisen:\n    confirm: true\n";
  const utf16 = Buffer.from(`\uFEFF${TEXT}`, "utf16le");

  it.each<[string, string | Buffer]>([
    ["a byte order mark", `\uFEFF${TEXT}`],
    ["CRLF", TEXT.replaceAll("\n", "\r\n")],
    ["CR", TEXT.replaceAll("\n", "\r")],
    ["no-break spaces", TEXT.replaceAll(" ", "\u00a0")],
    ["UTF-16", utf16],
    ["big-endian UTF-16", Buffer.from(utf16).swap16()],
    ["JSON", JSON.stringify(parse(TEXT), null, "\t")],
  ])("reads the same with %s", (_name, text) => {
    const { grace, policies } = serveSettings({}, {}, read(text));
    expect([grace, confirmedTools(policies).confirmTools]).toEqual([2000, ["überweisen"]]);
  });

  it.each(["", "# nothing\n", "---\n", "tools:\nobjectives:\nagents:\n  cards:\n"])(
    "may be as empty as %j",
    (text) => expect(faults(text)).toEqual([]),
  );

  it.each<[string | Buffer, string]>([
    ["tools:\n\tpay: {}", "2: This line is indented with a tab"],
    ["\nquestion: “Shall I”", "2: YAML does not read curly quotes"],
    ["grace: 1s\ngrace: 2s", "2: This key is already given on line 1"],
    ["grace: 1s\n---\ngrace: 2s", "2: A second document"],
    [Buffer.from(TEXT, "latin1"), "3: This is not UTF-8"],
    ["- grace", "1: Expected keys"],
    ["token: ~", "1: token: It has no value"],
    ["token: $WEB", "1: token: Name a variable as"],
    [`token: \${WEB:-x}`, "1: token: Name a variable as"],
    ["objectives:\n- {wait: answer}\n- {wait: answer}", "3: objectives: There is already"],
    [`receivers:\n  page:\n    slack:\n      url-file: \${URL}`, "reads no variables"],
  ])("names the cause in %j", (text, cause) => {
    expect(faults(text)).toEqual([expect.stringContaining(cause)]);
  });
});

describe("faults", () => {
  it("come all at once, each with its line and the nearest key", () => {
    const text = `grase: 2s
publicUrl: http://x
tolerance: 3
tls-cert: missing.pem
agents:
  cards:
    objectives:
      - wait: answer
        traget: 99%
    tools: {pay: {severity: tiket, loud: true}}`;
    expect(faults(text)).toEqual([
      "1: grase is not a key. Did you mean grace?",
      "2: publicUrl is not a key. Did you mean public-url?",
      "3: tolerance: Expected a duration such as 500ms, 10s or 35d.",
      "4: tls-cert: The file cannot be read (ENOENT).",
      "9: traget is not a key of agents.cards.objectives. Did you mean target?",
      "10: agents.cards.tools.pay.severity: Expected one of page, ticket.",
      "10: loud is not a key of agents.cards.tools.pay. The keys here are confirm, severity.",
    ]);
  });

  it.each([
    ...[
      "s3cret x",
      "*s3cret",
      "!s3cret",
      "!s3cret!x y",
      '"\\s3cret"',
      "|s3cret",
      "]s3cret",
      "@s3cret",
    ].map((value) => `token: ${value}`),
    "token:s3cret",
    "{token:s3cret}",
    "token: s3cret\ntoken-file: x",
    "receivers: {page: {pagerduty: {routing-key: s3cret}}}",
    "receivers: {page: {webhook: {url: 'https://me:s3cret@pager.example'}}}",
    "receivers: {page: {slack: {url-file: 'https://chat.example/s3cret'}}}",
  ])("never quote the secret in %j", (text) => {
    expect(faults(text)).not.toEqual([]);
    expect(faults(text).join()).not.toContain("3cret");
  });
});

it("has a JSON Schema that takes the manual's example, and refuses a mistyped key or choice", () => {
  const schema = z.fromJSONSchema(JSON.parse(jsonSchemaText()));
  const isValid = (text: string) => schema.safeParse(parse(text)).success;
  expect(read(MANUAL).receivers.page?.pagerduty).toBeDefined();
  expect([MANUAL, "port: 1\nkafka-tls: true\nquestion: one\ntools:"].map(isValid)).toEqual([
    true,
    true,
  ]);
  expect(["grase: 1s", "tools: {pay: {severity: loud}}"].map(isValid)).toEqual([false, false]);
});

it("warns of a variable that nothing reads, and of no other", () => {
  const names = [
    ...["GRASE", "WEBHOOK_URL", "ZZZ", "GRACE", "TOKEN_FILE", "CONFIG", "TRACKER_TOKEN", "MINE"],
    ...["SERVICE_HOST", "SERVICE_PORT_WEB", "PORT_9464_TCP_ADDR", "DB_SERVICE_PORT", "TEST_X"],
  ];
  const env = Object.fromEntries(names.map((name) => [`DEADAIR_${name}`, "x"]));
  const { variables } = read(`token: \${DEADAIR_MINE}`);
  expect(unknownVariables({ ...env, DEADAIR_DB_PORT: "tcp://10.0.0.1:5432" }, variables)).toEqual([
    "DEADAIR_GRASE is not a setting, and is ignored. Did you mean DEADAIR_GRACE?",
    "DEADAIR_WEBHOOK_URL is not a setting, and is ignored. Did you mean DEADAIR_WEBHOOK?",
    "DEADAIR_ZZZ is not a setting, and is ignored.",
  ]);
});
