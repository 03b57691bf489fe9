// Rewrites generated/ and the generated parts of the chart and docs/. A test fails while they are stale.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { GENERATED_FOLDERS, generatedFiles } from "./generated-files.js";

const files = generatedFiles();
for (const folder of GENERATED_FOLDERS) rmSync(folder, { recursive: true, force: true });
for (const [path, text] of Object.entries(files)) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
