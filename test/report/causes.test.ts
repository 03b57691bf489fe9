import { describe, expect, it } from "vitest";
import { periodOfSavedReport, type Report, renderReport } from "../../report/index.js";
import { reportOn } from "./traffic.js";
import {
  compareWeeks,
  hideModels,
  only,
  type Plant,
  slowModel,
  slowOther,
  slowSpeech,
  slowTool,
  type Week,
  weekOf,
} from "./weeks.js";

const TURNS = { turns: 1000 };
const compare = (now: Week, before: Week = {}) =>
  compareWeeks(
    1,
    { ...TURNS, ...before },
    { ...TURNS, ...now },
    { baseUrl: "https://deadair.example/" },
  );
const named = ({ comparison }: Report) =>
  comparison.causes.map(({ kind, value }) => `${kind} ${value}`);
const addTool =
  (name: string, share: number): Plant =>
  (turn, random) => {
    if (random.chance(share)) turn.tools.push({ name, ms: random.around(1500) });
  };
const WITH_NEW_AGENT = [
  "new",
  ...Array(24).fill("bank"),
  ...Array(25).fill("cards"),
] as Week["agents"];

describe("the first cause", () => {
  it("is a slower tool, and not the cache that its answers miss", async () => {
    const report = await compare({ plants: [slowTool("find_order", 925)] });
    expect(named(report)).toEqual(["tool find_order"]);
    const { runs = 0 } = report.answer_parts?.tools.find(({ name }) => name === "find_order") ?? {};
    expect((report.comparison.causes[0]?.ms ?? 0) / ((925 * runs) / 1000)).toBeCloseTo(1, 1);
    expect(report.comparison.verdict).toBe("regression");
  });

  it("is a release that is 6 s slower, ahead of a provider that is 0.2 s slower", async () => {
    const report = await compare({
      versions: ["1.1"],
      plants: [slowOther(6000), slowSpeech("azure", 200)],
    });
    expect(named(report)).toEqual(["service_version 1.1", "speech azure"]);
    expect((report.comparison.causes[0]?.ms ?? 0) / 6000).toBeCloseTo(1, 2);
  });

  it("is a real slowdown, ahead of a slow new agent with 2% of turns", async () => {
    const plants = [slowModel("large", 500), only({ agent: "new" }, slowOther(3000))];
    expect(named(await compare({ agents: WITH_NEW_AGENT, plants }))[0]).toBe("model large");
  });

  it("names both a tool and the release that slowed it", async () => {
    const plants = [only({ service_version: "1.1" }, slowTool("find_order", 3000))];
    const report = await compare({ versions: ["1.0", "1.1"], plants });
    expect(report.comparison.causes).toMatchObject([
      { kind: "tool", value: "find_order", service_version: "1.1" },
    ]);
    expect(report.summary.text).toContain("tool find_order is slower in release 1.1");
  });

  it("is a release that slowed every stage", async () => {
    const everywhere = [
      slowModel("large", 400),
      slowModel("small", 400),
      slowOther(300),
      slowTool("find_order", 2000),
    ];
    const plants = everywhere.map((plant) => only({ service_version: "1.1" }, plant));
    expect(named(await compare({ versions: ["1.0", "1.1"], plants }))).toEqual([
      "service_version 1.1",
    ]);
  });

  const slowCards = [only({ agent: "cards" }, addTool("card_check", 1))];
  it.each<[string, object, Week, Week?]>([
    [
      "a new tool",
      { kind: "tool", value: "fraud", change: "new" },
      { plants: [addTool("fraud", 0.2)] },
    ],
    [
      "a tool that is called more",
      { kind: "tool", value: "fraud", change: "more" },
      { plants: [addTool("fraud", 0.4)] },
      { plants: [addTool("fraud", 0.1)] },
    ],
    [
      "a slower provider in another's place",
      { kind: "speech", value: "new" },
      { providers: ["new"], plants: [slowSpeech("new", 500)] },
      { providers: ["azure"] },
    ],
    [
      "a cache that stopped hitting",
      { kind: "cache", value: "miss" },
      { cacheHits: 0 },
      { cacheHits: 0.9 },
    ],
    [
      "more calls to a slow agent",
      { kind: "agent", value: "cards", change: "more" },
      { agents: ["bank", "cards", "cards"], plants: slowCards },
      { agents: ["bank", "bank", "cards"], plants: slowCards },
    ],
    [
      "a tool among heavy-tailed waits",
      { kind: "tool", value: "file_dispute" },
      { turns: 300, spread: 1, plants: [slowTool("file_dispute", 1500)] },
      { turns: 300, spread: 1 },
    ],
    [
      "the release of an agent that reports no work",
      { kind: "service_version", value: "1.1" },
      { reportsWork: false, versions: ["1.1"], plants: [slowTool("find_order", 4000)] },
      { reportsWork: false },
    ],
  ])("is %s", async (_, cause, now, before) => {
    expect((await compare(now, before)).comparison.causes[0]).toMatchObject(cause);
  });
});

it("counts no millisecond twice", async () => {
  const plants = [
    slowTool("find_order", 4000),
    addTool("find_order", 0.3),
    slowModel("large", 600),
    slowSpeech("azure", 900),
  ];
  const { comparison, answer_ms } = await compare({ turns: 4000, plants }, { turns: 4000 });
  const riseMs = (answer_ms.mean ?? 0) - (comparison.baseline?.answer_ms.mean ?? 0);
  const sizes = comparison.causes.map(({ ms }) => ms);
  expect(sizes).toHaveLength(3);
  expect(sizes).toEqual(sizes.toSorted((a, b) => b - a));
  expect(sizes.reduce((sum, ms) => sum + ms) / riseMs).toBeCloseTo(1, 1);
});

describe("no cause is named", () => {
  it.each<[string, Week, Week?]>([
    ["a language that is only now reported", { plants: [slowOther(800)] }, { language: null }],
    [
      "a small new agent",
      { agents: WITH_NEW_AGENT, plants: [slowOther(800), only({ agent: "new" }, slowOther(3000))] },
    ],
  ])("for a slowdown that nothing explains, beside %s", async (_, now, before) => {
    const report = await compare(now, before);
    expect(report.comparison).toMatchObject({ verdict: "regression", causes: [], cause: null });
    expect(report.summary.text).toMatch(
      /^Answers are \d+ ms slower at the median .*, cause unknown; see call/,
    );
    expect(renderReport(report, "markdown").split("\n## ")[0]).not.toMatch(/en-US|agent new/);
  });

  it.each<[string, Week]>([
    ["work that is only now reported", { reportsWork: false }],
    ["a model that is only now reported", { plants: [hideModels] }],
    ["a tool that got faster", { plants: [slowTool("find_order", 2000)] }],
  ])("for %s", async (_, before) => {
    expect((await compare({}, before)).comparison).toMatchObject({
      verdict: "no_regression",
      causes: [],
    });
  });
});

it("blames nothing when a model is no longer reported", async () => {
  expect((await compare({ plants: [hideModels] }, {})).comparison.causes).toEqual([]);
});

it("opens with one sentence, and links to a turn in which the slow tool ran", async () => {
  const calls = [...weekOf(3, { ...TURNS, plants: [slowTool("find_order", 5000)] })];
  const baseline = { file: "before", batches: weekOf(2, TURNS) };
  const report = await reportOn(calls, { baseline, baseUrl: "https://deadair.example/" });
  expect(report.summary.text).toMatch(
    /^Answers are [\d,]+ ms slower at [^.]*, mainly because tool find_order is slower \(\+\d+ ms on the mean wait\); see call c\d+, turn \d\.$/,
  );
  const linked = calls
    .flatMap(({ turns }) => turns)
    .find(
      ({ trace_id, turn }) =>
        report.summary.url === `https://deadair.example/calls/${trace_id}#turn-${turn}`,
    );
  expect(linked?.tools).toMatchObject([{ name: "find_order" }]);
  for (const format of ["markdown", "html"] as const)
    expect(renderReport(report, format)).toContain(report.summary.url);
});

it("compares two releases within one period", async () => {
  const plants = [only({ service_version: "1.1" }, slowModel("large", 900))];
  const calls = [...weekOf(1, { ...TURNS, versions: ["0.9", "1.0", "1.1"], plants })];
  const between = (serviceVersion: string, baselineVersion: string) =>
    reportOn(calls, { serviceVersion, baselineVersion });
  expect((await between("1.1", "1.0")).comparison).toMatchObject({
    verdict: "regression",
    causes: [{ kind: "model", value: "large", service_version: "1.1" }],
  });
  expect((await between("1.0", "0.9")).comparison.verdict).toBe("no_regression");
  expect((await between("1.0", "1.0")).comparison.reason).toBe(
    "Release 1.0 cannot be compared with itself.",
  );
  expect((await between("1.0", "2")).comparison.reason).toContain(
    "Release 2 has no calls. These do: 0.9, 1.0, 1.1.",
  );
});

describe("a saved report as the baseline", () => {
  const saved = async () => JSON.parse(renderReport(await reportOn(weekOf(2, TURNS)), "json"));
  const against = (json: unknown, now: Week) =>
    reportOn(weekOf(3, { ...TURNS, ...now }), {
      baseline: { file: "b", period: periodOfSavedReport(json) },
    });

  it("gives the causes that its calls give", async () => {
    const now = { plants: [slowTool("find_order", 925), slowSpeech("azure", 200)] };
    const sizes = ({ comparison }: Report) => comparison.causes.map(({ value, ms }) => [value, ms]);
    const found = sizes(await against(await saved(), now));
    expect(found).toHaveLength(2);
    expect(found).toEqual(sizes(await compare(now)));
  });

  it("without stages, as 0fa9d98 saved it, still shows a release, and guesses at no tool", async () => {
    const { profile, answer_parts, service_version, past_retention, ...old } = await saved();
    const release = await against(old, {
      versions: ["1.1"],
      plants: [slowOther(6000), slowSpeech("azure", 200)],
    });
    expect(named(release)[0]).toBe("service_version 1.1");
    const tool = await against(old, { plants: [slowTool("find_order", 4000)] });
    expect(tool.comparison).toMatchObject({ verdict: "regression", causes: [] });
    expect(tool.warnings).toEqual([expect.stringContaining("without stages")]);
  });
});

describe("the mean stages", () => {
  it("add up to the mean wait", async () => {
    const { answer_parts, answer_ms } = await reportOn(weekOf(1));
    const stages = Object.values(answer_parts?.stages_ms ?? {}) as number[];
    expect(stages.reduce((sum, ms) => sum + ms)).toBeCloseTo(answer_ms.mean ?? 0, 0);
  });

  it("are not zero for an agent that reports no work", async () => {
    const report = await reportOn(weekOf(1, { reportsWork: false }));
    expect(report.answer_parts?.stages_ms).toMatchObject({ tools: null, model: null });
    expect(renderReport(report, "markdown")).toMatch(
      /\| Now \| not reported \| not reported \|.*No work is reported by bank, cards\./s,
    );
  });

  it("are not zero for the model of an agent that reports only its tools", async () => {
    const { answer_parts } = await reportOn(weekOf(1, { plants: [hideModels] }));
    expect(answer_parts?.stages_ms.model).toBeNull();
    expect(answer_parts?.stages_ms.tools).toBeGreaterThan(0);
  });

  it("keep 50 tools of any number, and their names as text", async () => {
    const name = `<b>x</b>|\n[a](b)${"y".repeat(500)}`;
    const many: Plant = (turn, random) => void turn.tools.push({ name: random.hex(8), ms: 1 });
    const report = await compare(
      { plants: [many, addTool(name, 0.3), slowTool(name, 900)] },
      { plants: [many, addTool(name, 0.3)] },
    );
    expect(report.answer_parts?.tools).toHaveLength(50);
    expect(report.summary.text).toMatch(/tool <b>x<\/b>\| \[a\]\(b\)y{60,70}… is slower/);
    expect(renderReport(report, "html")).not.toContain("<b>x");
    expect(renderReport(report, "markdown")).not.toMatch(/<b>|(?<!\\)\[a\]/);
  });
});
