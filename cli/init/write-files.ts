import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";

/** Writes files, by relative path. It checks them all first, so a refusal changes nothing. */
export function writeFiles(
  dir: string,
  files: Readonly<Record<string, string>>,
  overwrite: boolean,
): void {
  const targets = Object.entries(files).map(([name, text]) => ({ path: join(dir, name), text }));
  for (const { path } of targets) checkWritable(path);
  const [first, ...others] = targets.filter(({ path }) => isTaken(path));
  if (first && !overwrite) {
    const taken = others.length > 0 ? `and ${others.length} more already exist` : "already exists";
    throw new Error(`${first.path} ${taken}, so nothing was written. Pass --force to overwrite.`);
  }
  for (const { path, text } of targets) {
    mkdirSync(dirname(path), { recursive: true });
    // Replaces a link, where writing would change the file that it points to.
    rmSync(path, { force: true });
    writeFileSync(path, text, { flag: "wx" });
  }
}

function checkWritable(path: string): void {
  let folder = dirname(path);
  while (!isTaken(folder) && folder !== dirname(folder)) folder = dirname(folder);
  const refusal = (cause: string): Error => new Error(`${cause}, so nothing was written.`);
  if (!isFolder(folder)) throw refusal(`${folder} is not a folder`);
  if (isFolder(path)) throw refusal(`${path} is a folder`);
  try {
    accessSync(folder, constants.W_OK | constants.X_OK);
  } catch {
    throw refusal(`${folder} is not writable`);
  }
}

/** Unlike `existsSync`, this sees a link that points nowhere. */
function isTaken(path: string): boolean {
  try {
    lstatSync(path);
    return true;
  } catch {
    return false;
  }
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}
