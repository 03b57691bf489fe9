import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";

/** With its name left out, `--junit` takes the first file of calls, which must not be lost. */
export async function writeJunit(path: string, xml: string): Promise<void> {
  try {
    const existing = await stat(path).catch(() => null);
    if (existing?.isFile() && !/^\s*(<|$)/.test(await readFile(path, "utf8"))) {
      throw new Error("it holds something other than XML");
    }
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, xml);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new Error(`--junit ${path} was not written (${code ?? message}).`);
  }
}
