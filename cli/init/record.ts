import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { TRACING_PATH } from "./agent-files.js";

/** Holds a hash of each file as `init` wrote it, which tells the next run what has been edited. */
export const RECORD_FILE = ".deadair-init.json";

/** By relative path. */
export type Hashes = Record<string, string>;

/** What `init` wrote, given no flags, before it kept a record. */
const UNRECORDED: Readonly<Hashes> = {
  "alertmanager/alertmanager.yml": "1b63bcd71dcb0ef4",
  "grafana/dashboards/deadair-latency.json": "a3520ce19cbbb150",
  "grafana/dashboards/deadair-on-call.json": "58ea90daa1903e0e",
  "grafana/dashboards/deadair-pipeline.json": "eb4d908be156c824",
  "grafana/provisioning/alerting/deadair.yaml": "51bdd33757bba1a6",
  "grafana/provisioning/dashboards/deadair.yaml": "318e14c32c0dbd5c",
  "grafana/provisioning/datasources/deadair.yaml": "c5a1f6fa2622886d",
  "hooks/deadair_hook.py": "9cd562534f97c4b3",
  "otel-collector.yaml": "f744957a3937bdb7",
  "prometheus/deadair-rules.yml": "8718bf7a481ab5e9",
  "prometheus/prometheus.yml": "9444ec54b30a7260",
  "runbooks.md": "b70db0f6ecaae671",
};
const UNRECORDED_TRACING_HEADER = `# Rasa does not read this file. Copy the block into the agent's integrations.yml.
# If that already has a tracing block, send its spans through otel-collector.yaml instead.
`;

/** Git or an editor may change line ends and the byte order mark, which is no edit. */
export function hashOf(text: string): string {
  const plain = text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
  return createHash("sha256").update(plain).digest("hex").slice(0, 16);
}

/** A record that is missing or broken only makes files count as edited, which loses nothing. */
export function readRecord(dir: string): Hashes {
  try {
    return { ...JSON.parse(readFileSync(join(dir, RECORD_FILE), "utf8")) };
  } catch {
    return {};
  }
}

export function recordText(hashes: Hashes): string {
  return `${JSON.stringify(hashes, Object.keys(hashes).sort(), 2)}\n`;
}

/** The hash that a file would have, had it been written before there was a record. */
export function unrecordedHash(path: string, textNow: string): string | undefined {
  if (path !== TRACING_PATH) return UNRECORDED[path];
  // This one holds the agent's name.
  return hashOf(textNow.replace(/^(#.*\n)+/, UNRECORDED_TRACING_HEADER));
}
