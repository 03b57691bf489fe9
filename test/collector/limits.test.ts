import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import * as limits from "../../collector/limits.js";
import { MAX_AGENTS, MAX_PROVIDERS } from "../../metrics/labels.js";
import { MAX_OPEN_CALLS } from "../../processor/publish/neighbours.js";
import { MAX_EVIDENCE_PER_CALL, MAX_SIGNALS_PER_CALL } from "../../processor/publish/open-call.js";
import {
  IDLE_MS,
  MAX_CONVERSATIONS_IN_MEMORY,
  MAX_EVIDENCE_IN_MEMORY,
  MAX_OPEN_CONVERSATIONS,
  MAX_PAUSED_BYTES,
} from "../../server/open-conversations.js";
import { MAX_WAITING } from "../../server/partition.js";
import { OVERLOAD_LAG_MS } from "../../server/pipeline.js";
import { MAX_COVERAGE_AGENTS, MAX_COVERAGE_ROWS } from "../../store/sql/coverage.js";
import { MAX_NOTE_CHARS } from "../../web/api/reviews.js";

const rows = readFileSync(new URL("../../docs/reference.md", import.meta.url), "utf8")
  .split("\n## Limits\n")[1]
  .split("\n")
  .map((line) => line.split("|").map((cell) => cell.trim()));

const mib = (bytes: number) => `${bytes / limits.MIB} MiB`;

it.each([
  ["A request's body", mib(limits.MAX_REQUEST_BYTES)],
  ["Request bodies in memory", mib(limits.MAX_BYTES_IN_FLIGHT)],
  ["Time for a body", `${limits.MAX_UPLOAD_MS / 1000} s`],
  ["Judging behind", `${OVERLOAD_LAG_MS / 1000} s`],
  ["Spans, log records", limits.MAX_RECORDS_PER_REQUEST],
  ["Objects and arrays", limits.MAX_JSON_CONTAINERS],
  ["One JSON document", mib(limits.MAX_DOCUMENT_BYTES)],
  ["Attributes, events", limits.MAX_VALUES_PER_RECORD],
  ["Nesting", limits.MAX_VALUE_DEPTH],
  ["Characters in the name", limits.MAX_NAME_LENGTH],
  ["Characters in a conversation", limits.MAX_ID_LENGTH],
  ["Warnings", limits.MAX_WARNINGS_PER_FILE],
  ["Pieces of evidence", MAX_EVIDENCE_PER_CALL],
  ["Of those, questions", MAX_SIGNALS_PER_CALL],
  ["Open calls that stay unpacked", MAX_CONVERSATIONS_IN_MEMORY],
  ["Packed calls", mib(MAX_PAUSED_BYTES)],
  ["Evidence in memory", MAX_EVIDENCE_IN_MEMORY],
  ["Arrivals within", MAX_WAITING],
  ["Open conversations", MAX_OPEN_CONVERSATIONS],
  ["Open calls under one", MAX_OPEN_CALLS],
  ["Time that a quiet", `${IDLE_MS / 60_000} min`],
  ["Agents in metric labels", MAX_AGENTS],
  ["Names in each provider label", MAX_PROVIDERS],
  ["Agents in coverage", MAX_COVERAGE_AGENTS],
  ["Rows of coverage", MAX_COVERAGE_ROWS],
  ["Characters in a review", MAX_NOTE_CHARS],
])("the table of limits gives the code's figure for: %s", (what, limit) => {
  expect(rows.find((row) => row[1]?.startsWith(what))?.[2]).toBe(limit.toLocaleString("en-US"));
});
