import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import {
  type Hashes,
  hashOf,
  RECORD_FILE,
  readRecord,
  recordText,
  unrecordedHash,
} from "./record.js";

export interface InitFile {
  /** Relative to the folder. */
  readonly path: string;
  readonly text: string;
  /** It is there to be edited or deleted, so it is written once. */
  readonly isStarter?: boolean;
  /** Why a file that nobody edited still holds something of the user's, if it does. */
  holdsMore?(present: string): string | undefined;
}

export type Outcome = { readonly file: InitFile } & (
  | { readonly action: "wrote" | "refreshed" | "unchanged" }
  /** `beside` is where the new text goes, or when it replaces, the old. */
  | { readonly action: "kept"; readonly reason: string; readonly beside: string | null }
  | { readonly action: "replaced"; readonly reason: string; readonly beside: string }
);

/**
 * Brings files up to date, and erases nothing that a person wrote: an edited file is kept, or with
 * `force`, moved aside. It checks every path first, so a refusal changes nothing.
 */
export function writeFiles(dir: string, files: readonly InitFile[], force: boolean): Outcome[] {
  const hashes = readRecord(dir);
  const outcomes = files.map((file) => plan(dir, file, hashes, force));
  for (const { file, action } of outcomes) {
    if (action !== "unchanged") checkWritable(join(dir, file.path), action === "refreshed");
  }
  const record = join(dir, RECORD_FILE);
  checkWritable(record, false);
  mkdirSync(dir, { recursive: true });
  try {
    for (const outcome of outcomes) apply(dir, outcome, hashes);
  } finally {
    if (textAt(record) !== recordText(hashes)) {
      rmSync(record, { force: true });
      writeFileSync(record, recordText(hashes));
    }
  }
  return outcomes;
}

function plan(dir: string, file: InitFile, hashes: Hashes, force: boolean): Outcome {
  const { path, text, isStarter } = file;
  const target = join(dir, path);
  if (isFolder(target)) throw refusal(`${target} is a folder`);
  if (!isTaken(target)) return { file, action: isStarter && hashes[path] ? "unchanged" : "wrote" };
  const present = textAt(target);
  const presentHash = present === null ? null : hashOf(present);
  if (isStarter || presentHash === hashOf(text)) return { file, action: "unchanged" };

  let reason: string | undefined;
  if (present === null || lstatSync(target).isSymbolicLink()) reason = "is a link, or unreadable";
  else if (presentHash === (hashes[path] ?? unrecordedHash(path, text)))
    reason = file.holdsMore?.(present);
  else reason = hashes[path] ? "was edited" : "was edited, or written with other flags";
  if (!reason) return { file, action: "refreshed" };
  if (force) return { file, action: "replaced", reason, beside: freeName(dir, `${path}.saved`) };
  // The edits were made to this very text, so there is nothing new to offer.
  if (hashes[path] === hashOf(text)) return { file, action: "kept", reason, beside: null };
  const beside = freeName(dir, `${path}.new`, (name) => isAsWritten(dir, name, hashes));
  return { file, action: "kept", reason, beside };
}

function apply(dir: string, outcome: Outcome, hashes: Hashes): void {
  const { path, text } = outcome.file;
  const write = (name: string): void => {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    // In place, which keeps its permissions, and a container's mount of it.
    writeFileSync(join(dir, name), text);
    hashes[name] = hashOf(text);
  };
  if (outcome.action === "kept" && outcome.beside) {
    write(outcome.beside);
    return;
  }
  if (outcome.action === "replaced") renameSync(join(dir, path), join(dir, outcome.beside));
  if (outcome.action === "unchanged") hashes[path] = hashOf(text);
  else if (outcome.action !== "kept") write(path);
  const offered = `${path}.new`;
  if (isAsWritten(dir, offered, hashes)) rmSync(join(dir, offered));
  delete hashes[offered];
}

function isAsWritten(dir: string, name: string, hashes: Hashes): boolean {
  const text = textAt(join(dir, name));
  return text !== null && hashOf(text) === hashes[name] && lstatSync(join(dir, name)).isFile();
}

function freeName(dir: string, wanted: string, mayReuse?: (name: string) => boolean): string {
  for (let count = 1; ; count++) {
    const name = count === 1 ? wanted : `${wanted}-${count}`;
    if (!isTaken(join(dir, name)) || mayReuse?.(name)) return name;
  }
}

function textAt(path: string): string | null {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return null;
  }
}

function refusal(cause: string): Error {
  return new Error(`${cause}, so nothing was written.`);
}

function checkWritable(path: string, isInPlace: boolean): void {
  let folder = dirname(path);
  while (!isTaken(folder) && folder !== dirname(folder)) folder = dirname(folder);
  if (!isFolder(folder)) throw refusal(`${folder} is not a folder`);
  if (isFolder(path)) throw refusal(`${path} is a folder`);
  const written = isInPlace ? path : folder;
  try {
    accessSync(written, constants.W_OK);
  } catch {
    throw refusal(`${written} is not writable`);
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
