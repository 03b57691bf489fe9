// Runs after `tsc`: puts the files that are not TypeScript beside their modules, and stamps the build.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { BUILD_STAMP_URL } from "../cli/build.js";

function commit(): string {
  try {
    return execFileSync("git", ["rev-parse", "--short", "HEAD"], { stdio: "pipe" })
      .toString()
      .trim();
  } catch {
    return "unknown";
  }
}

for (const folder of readdirSync("dist", { withFileTypes: true })) {
  if (!folder.isDirectory()) continue;
  cpSync(folder.name, `dist/${folder.name}`, {
    recursive: true,
    filter: (path) => !/(\.ts|__pycache__)$/.test(path),
  });
}
const { version } = JSON.parse(readFileSync("package.json", "utf8")) as { version: string };
writeFileSync(BUILD_STAMP_URL, `${version}+${commit()}`);
chmodSync("dist/cli/main.js", 0o755);
