import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { loadScenario } from "../caller/scenario.js";
import { FRAMEWORKS } from "../examples/live-calls.js";
import { deadair, fileWith, scratchDir } from "./support/cli.js";
import { anchorsOf, blocksOf, commandsOf, PAGES, proseOf } from "./support/manual.js";
import { describeNeeding } from "./support/needs.js";
import { shell, startReader } from "./support/reader.js";

/** Every other command in the manual is run. */
const NOT_RUN: [RegExp, string][] = [
  [/^npm test$/, "It is this suite."],
  [/^npm install /, "It installs. test/e2e/package.test.ts tries the package."],
  [/^npm run (example|scenarios) /, "It installs a framework, and makes calls in real time."],
  [/^deadair serve --events-kafka /, "It needs Rasa's Kafka broker."],
  [/^deadair migrate /, "It needs PostgreSQL."],
  [/^(otelcol-contrib|prometheus|alertmanager) /, "test/e2e runs it on the files from `init`."],
  [/^(docker|helm) /, "It needs Docker, or a cluster."],
];
const isRun = (line: string) => !NOT_RUN.some(([pattern]) => pattern.test(line));
const LINES = PAGES.flatMap(commandsOf).map(({ line }) => line);

describe("the manual's links", () => {
  const linksOf = (page: string) =>
    [...proseOf(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
      file: path ? join(dirname(page), path) : page,
      anchor,
    }));

  it.each(PAGES)("lead from %s to files and headings that exist", (page) => {
    const broken = linksOf(page).filter(
      ({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor)),
    );
    expect(broken).toEqual([]);
  });

  it("lead from the README to every page", () => {
    const linked = linksOf("README.md").map(({ file }) => file);
    expect(PAGES.slice(1).filter((page) => !linked.includes(page))).toEqual([]);
  });
});

describe("the manual's YAML", () => {
  const blocks = PAGES.flatMap((page) =>
    blocksOf(page)
      .filter(({ language }) => language === "yaml")
      .map(({ text }) => ({ page, text, keys: Object.keys(parse(text)) })),
  );
  const having = (...keys: string[]) =>
    blocks.filter((block) => keys.some((key) => block.keys.includes(key)));
  // A scenario, Rasa's tracing block and the chart's values are no deadair.yaml.
  const others = having("turns", "tracing", "config");

  it.each(blocks.filter((block) => !others.includes(block)))(
    "in $page passes `deadair check`: $keys.0",
    async ({ text }) => {
      const checked = await deadair(["check", fileWith(text), "--no-secrets"]);
      expect(checked).toMatchObject({ code: 0, stderr: "" });
    },
  );

  it.each(having("turns"))("in $page is a scenario that loads", ({ text }) => {
    const path = join(scratchDir(), "scenario.yaml");
    writeFileSync(path, text.replace(/audio: \S+\.wav/g, "text: Hello."));
    expect(loadScenario(path).turns).toHaveLength(parse(text).turns.length);
  });
});

describe("the commands that are not run", () => {
  it("are all still in the manual", () => {
    expect(NOT_RUN.filter(([pattern]) => !LINES.some((line) => pattern.test(line)))).toEqual([]);
  });

  it("include none that is hidden in a block of another language", () => {
    const hidden = PAGES.flatMap(blocksOf).filter(
      ({ language, text }) => language !== "sh" && /^(\$ )?(deadair|npm|npx) /m.test(text),
    );
    expect(hidden).toEqual([]);
  });

  it.each(LINES.filter((line) => line.startsWith("deadair ") && !isRun(line)))(
    "have flags that the program takes: %s",
    async (line) => {
      // The program reads each flag in turn, and stops at the first that it does not know.
      const { output } = await shell(`${line} --no-such-flag`, scratchDir(), {
        DEADAIR_POSTGRES: "postgres://127.0.0.1/unused",
      });
      expect(output).toContain("unknown option '--no-such-flag'");
    },
  );

  it("name scripts and frameworks that exist, in prose too", () => {
    const { scripts } = JSON.parse(readFileSync("package.json", "utf8"));
    const text = [...LINES, ...PAGES.map(proseOf)].join("\n");
    const named = (pattern: RegExp) => [...text.matchAll(pattern)].map(([, name]) => name);
    expect(Object.keys(scripts)).toEqual(expect.arrayContaining(named(/npm run (\w+)/g)));
    expect(FRAMEWORKS).toEqual(
      expect.arrayContaining(named(/npm run (?:example|scenarios) (\w+)/g)),
    );
  });
});

const programs = ["bash", "curl", "jq", "openssl"].map((name) => ({
  name,
  present: !spawnSync(name, ["--help"]).error,
}));

describeNeeding(programs, "the manual's commands", () => {
  it("run as they are written, in each page's order", { timeout: 600_000 }, async () => {
    const openShell = await startReader();
    const waiting = [...PAGES];
    const failures: object[] = [];
    async function readPages() {
      for (let page = waiting.shift(); page; page = waiting.shift()) {
        const run = openShell();
        for (const command of commandsOf(page).filter(({ line }) => isRun(line))) {
          const { code, output } = await run(command);
          // These two exit 1 for a slow agent, which a busy machine can make of any.
          const isVerdict = code === 1 && /--golden|--fail-on/.test(command.line);
          if (code !== 0 && !isVerdict)
            failures.push({ page, line: command.line, code, output: output.slice(0, 1000) });
        }
      }
    }
    // Test calls run in real time, so other pages are read meanwhile.
    await Promise.all([readPages(), readPages()]);
    expect(failures).toEqual([]);
  });
});
