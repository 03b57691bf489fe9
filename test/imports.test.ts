import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { scratchDir } from "./support/cli.js";

const MAY_IMPORT = {
  processor: [],
  collector: ["processor"],
  store: ["processor"],
  metrics: ["processor"],
  config: [],
  server: ["processor", "collector", "store", "metrics", "config"],
  alerts: ["metrics", "config"],
  dashboards: ["metrics", "config"],
  audit: ["processor", "collector", "store", "report"],
  report: ["processor", "store", "config"],
  web: ["processor", "store", "report", "config"],
  caller: ["processor", "collector"],
  simulator: ["processor", "collector", "caller"],
};

it("has the linter refuse every import that runs the wrong way, and no other", () => {
  const dir = scratchDir();
  const { vcs: _vcs, ...config } = JSON.parse(readFileSync("biome.json", "utf8"));
  writeFileSync(join(dir, "biome.json"), JSON.stringify(config));
  const forbidden: string[] = [];
  const probe = (path: string, specifier: string, isAllowed: boolean) => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(
      join(dir, path),
      `import { name } from "${specifier}";\n\nexport const copy = name;\n`,
    );
    if (!isAllowed) forbidden.push(path);
  };
  for (const [folder, allowed] of Object.entries(MAY_IMPORT)) {
    for (const target of [...Object.keys(MAY_IMPORT), "cli"].filter((name) => name !== folder)) {
      probe(`${folder}/${target}.ts`, `../${target}/a.js`, allowed.includes(target));
      probe(`${folder}/deep/${target}.ts`, `../../${target}/deep/a.js`, allowed.includes(target));
    }
  }
  probe("processor/node.ts", "node:fs", false);
  probe("processor/package.ts", "zod", false);
  probe("caller/meter/outside.ts", "../a.js", false);

  const biome = createRequire(import.meta.url).resolve("@biomejs/biome/bin/biome");
  const { stdout } = spawnSync(
    process.execPath,
    [biome, "lint", "--reporter=github", "--max-diagnostics=none"],
    { cwd: dir, encoding: "utf8" },
  );
  const refused = [...stdout.matchAll(/noRestrictedImports,file=([^,]+)/g)].map(([, path]) =>
    path.replace(`${dir}/`, ""),
  );
  expect(refused.sort()).toEqual(forbidden.sort());
});
