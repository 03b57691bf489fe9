// The defaults that code without flags needs too, such as the span processor.

export const DEFAULT_DATA_DIR = "deadair-data";
/** The same as the judge's own, which can import nothing. */
export const DEFAULT_TOLERANCE_MS = 3000;
export const DEFAULT_GRACE_MS = 1000;
export const DEFAULT_RETENTION_MS = 35 * 86_400_000;
export const DEFAULT_FINDING_RETENTION_MS = 400 * 86_400_000;
export const DEFAULT_WEBHOOK_PER_MINUTE = 30;
/** Enough for twelve nodes, and even over one, two, three, four or six. */
export const DEFAULT_PARTITIONS = 12;
