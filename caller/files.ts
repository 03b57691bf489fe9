import { renameSync, statSync, writeFileSync } from "node:fs";

const PHRASES: Record<string, string> = {
  ENOENT: "does not exist",
  EISDIR: "is a folder",
  ENOTDIR: "is under something that is not a folder",
  EACCES: "cannot be opened: permission denied",
};

/** A phrase to follow the name of the file that an error is about. */
export function describeFileError(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  return code === undefined ? message : (PHRASES[code] ?? `cannot be used (${code})`);
}

/** False if it cannot be looked at, which whoever opens it as a file will then explain. */
export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** Replaces a file in one step, so that a crash leaves the old one rather than half the new. */
export function replaceFile(path: string, content: string | Buffer): void {
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, content);
  renameSync(draft, path);
}

/** A scenario's name, made fit for a file name. */
export function slug(name: string): string {
  return (
    name
      .toLowerCase()
      .replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")
      .replace(/^-|-$/g, "") || "scenario"
  );
}
