import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readFile } from "../../../collector/files/read-file.js";
import { scratchDir } from "../../support/cli.js";

/** Saves the content as a file named "input", and reads it. */
export async function read(content: string | Buffer, options = {}) {
  const path = join(scratchDir(), "input");
  writeFileSync(path, content);
  const items: any[] = [];
  for await (const item of readFile(path, options)) items.push(item);
  return {
    items,
    evidence: items.flatMap((item) => item.evidence ?? []),
    warnings: items
      .filter(({ kind }) => kind === "warning")
      .map(({ line, message }) => `${line}: ${message}`),
  };
}
