import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";

// The layouts are those of https://www.sqlite.org/fileformat2.html.
const MAGIC = "SQLite format 3\0";
const HEADER = { bytes: 100, pageBytesAt: 16, pageCountAt: 28 };
const LOG_HEADER = { bytes: 32, saltAt: 16 };
const FRAME_HEADER = { bytes: 24, saltAt: 8 };
/** The page that holds this byte is kept for locks, and is never written. */
const LOCK_BYTE = 2 ** 30;

/**
 * Why a database file is not all there, or null. SQLite cannot be asked: it takes an empty file for
 * a new database and deletes its log, and it reads zeros past the end of a short one.
 */
export function missingPart(path: string): string | null {
  return withFile(path, (file) => {
    const header = read(file, 0, HEADER.bytes);
    if (header.length === 0) return "is empty";
    if (!MAGIC.startsWith(header.toString("latin1", 0, MAGIC.length))) return "is not a database";
    if (header.length < HEADER.bytes) return "is cut short";
    const pageBytes = header.readUInt16BE(HEADER.pageBytesAt);
    const pageCount = header.readUInt32BE(HEADER.pageCountAt);
    if (fstatSync(file).size >= pageCount * pageBytes) return null;

    // While the log is being folded in, or after a crash then, the header is ahead of the file.
    const logged = pagesInLog(`${path}-wal`, pageBytes).add(LOCK_BYTE / pageBytes + 1);
    // Measured again, since a running server may have finished and begun its log anew.
    const { size } = fstatSync(file);
    for (let page = pageCount; page * pageBytes > size; page--) {
      if (!logged.has(page)) return `is cut short, to ${size} of ${pageCount * pageBytes} bytes`;
    }
    return null;
  });
}

function pagesInLog(path: string, pageBytes: number): Set<number> {
  const pages = new Set<number>();
  if (!existsSync(path)) return pages;
  return withFile(path, (file) => {
    // Frames with another salt are left over from before the log began anew.
    const salt = read(file, LOG_HEADER.saltAt, 8);
    for (let at = LOG_HEADER.bytes; ; at += FRAME_HEADER.bytes + pageBytes) {
      const frame = read(file, at, FRAME_HEADER.saltAt + salt.length);
      if (salt.length === 0 || !salt.equals(frame.subarray(FRAME_HEADER.saltAt))) return pages;
      pages.add(frame.readUInt32BE(0));
    }
  });
}

function withFile<Result>(path: string, use: (file: number) => Result): Result {
  const file = openSync(path, "r");
  try {
    return use(file);
  } finally {
    closeSync(file);
  }
}

function read(file: number, at: number, byteCount: number): Buffer {
  const bytes = Buffer.alloc(byteCount);
  return bytes.subarray(0, readSync(file, bytes, 0, byteCount, at));
}
