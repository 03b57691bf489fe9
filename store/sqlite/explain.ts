const RESTORE =
  "Restore a backup. To start a new store instead, move everything out of the folder first.";

/** The data folder has lost what it held. */
export function damaged(dataDir: string, damage: string): Error {
  return new Error(`The data folder ${dataDir} is damaged: ${damage}. ${RESTORE}`);
}

/** SQLite's and the system's errors say neither which folder they are about, nor what to do. */
export function explained<Result>(dataDir: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw explain(dataDir, error as NodeJS.ErrnoException);
  }
}

export function isDamage(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB)/.test((error as NodeJS.ErrnoException).code ?? "");
}

function explain(dataDir: string, error: NodeJS.ErrnoException): Error {
  if (isDamage(error)) return damaged(dataDir, error.message);
  return new Error(`Cannot use the data folder ${dataDir}: ${causeOf(error)}`, { cause: error });
}

function causeOf({ code, path, message }: NodeJS.ErrnoException): string {
  switch (code) {
    case "EROFS":
      return "it is on a read-only file system. Mount it writable, or copy it to a disk that is.";
    case "EACCES":
    case "EPERM":
      return `${path} is read-only or closed to user ${process.getuid?.()}. Run deadair as the folder's owner, or let this user read and write the folder and its files.`;
    // Node gives this for a folder that it cannot make, whatever the reason.
    case "ENOENT":
      return `${path} does not exist, and cannot be made. Is its file system read-only?`;
    case "EEXIST":
    case "ENOTDIR":
      return "it is a file, or lies under one. Name a folder.";
    default:
      return message;
  }
}
