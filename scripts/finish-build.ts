// Runs after `tsc`: puts the files that are not TypeScript beside their modules, and stamps the build.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { BUILD_STAMP_URL } from "../config/build.js";

function commit(): string {
  try {
    return execFileSync("git", ["rev-parse", "--short", "HEAD"], { stdio: "pipe" })
      .toString()
      .trim();
  } catch {
    return "unknown";
  }
}

const compiled = readdirSync("dist", { withFileTypes: true }).filter((entry) =>
  entry.isDirectory(),
);
for (const folder of new Set(["agents", ...compiled.map(({ name }) => name)])) {
  cpSync(folder, `dist/${folder}`, {
    recursive: true,
    filter: (path) => !/(\.ts|__pycache__)$/.test(path),
  });
}
const { version } = JSON.parse(readFileSync("package.json", "utf8")) as { version: string };
writeFileSync(BUILD_STAMP_URL, `${version}+${commit()}`);
chmodSync("dist/cli/main.js", 0o755);
