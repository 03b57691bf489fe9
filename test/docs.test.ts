import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { CONTROLS } from "./processor/controls.js";

const PAGES = [
  "README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const read = (path: string) => readFileSync(path, "utf8").replaceAll("\r\n", "\n");

it("lists every control in the docs, as it is tested", () => {
  const rows = CONTROLS.map(({ condition, control, whenTrue, whenFalse, reachable }) =>
    [
      "",
      condition,
      control,
      `\`${whenTrue}\`, \`${whenFalse}\``,
      reachable ? "Reachable" : "Constructed",
      "",
    ].join("|"),
  );
  expect(read("docs/controls.md")).toContain(`|---|---|---|---|\n${rows.join("\n")}\n\n`);
});

it("links only to files that exist, and to every page from the README", () => {
  const links = (page: string) =>
    [...read(page).matchAll(/\]\(([^):#]+)(?:#[^)]*)?\)/g)].map(([, target]) =>
      join(dirname(page), target),
    );
  expect(PAGES.flatMap(links).filter((path) => !existsSync(path))).toEqual([]);
  expect(PAGES.slice(1).filter((page) => !links("README.md").includes(join(page)))).toEqual([]);
});
