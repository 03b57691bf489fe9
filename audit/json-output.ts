import { describeCoverage } from "../processor/coverage.js";
import type { CallVerdict, UnboundEvent, Verdicts } from "../processor/model/verdict.js";
import { wordVerdicts } from "../processor/model/words.js";
import type { RecordedUnboundEvent } from "../processor/recorded/verdict.js";
import type { FileWarning } from "./judge-files.js";
import { type Output, printable } from "./output.js";
import type { SpillFile } from "./spill-file.js";
import { Spool } from "./spool.js";
import type { Summary } from "./summary.js";

const json = (value: unknown): string => printable(JSON.stringify(value));

/** One JSON object, with each row of its lists on a line of its own. */
export function createJsonOutput(file: SpillFile): Output {
  const lists = {
    turns: new Spool(file, ","),
    confirmations: new Spool(file, ","),
    unbound_events: new Spool(file, ","),
    calls: new Spool(file, ","),
    warnings: new Spool(file, ","),
    coverage: new Spool(file, ","),
  };
  const append = (list: Spool, rows: readonly unknown[]): void => {
    for (const row of rows) list.add(`\n    ${json(row)}`);
  };
  /** Returning callers' later calls, latest first. Each waits for the calls that began before it. */
  const waiting: CallVerdict[] = [];
  const appendCallsUntil = (atMs: number): void => {
    const due = waiting.splice(waiting.findLastIndex((call) => call.at_ms > atMs) + 1);
    append(lists.calls, due.reverse());
  };
  return {
    add(judged: Verdicts): void {
      const verdicts = wordVerdicts(judged);
      append(lists.turns, verdicts.turns);
      append(lists.confirmations, verdicts.confirmations);
      append(lists.unbound_events, verdicts.unbound_events.map(unboundRow));
      for (const call of verdicts.calls) {
        waiting.splice(waiting.findLastIndex(({ at_ms }) => at_ms > call.at_ms) + 1, 0, call);
      }
      appendCallsUntil(verdicts.calls[0]?.at_ms ?? -Infinity);
    },
    warn(warning: FileWarning): void {
      append(lists.warnings, [warning]);
    },
    *render(summary: Summary): Iterable<string | Buffer> {
      appendCallsUntil(Infinity);
      append(lists.coverage, describeCoverage(summary.coverage.counts));
      yield "{\n";
      for (const [name, list] of Object.entries(lists)) {
        yield `  "${name}": [`;
        yield* list;
        yield list.count > 0 ? "\n  ],\n" : "],\n";
      }
      yield `  "ignored_spans": ${summary.ignored},\n`;
      yield `  "review_required": ${summary.reviewRequired},\n`;
      yield `  "scope": ${json(summary.scope)}\n}\n`;
    },
  };
}

/** Scripts already read a recorded run's rows in this shape. */
function unboundRow(row: UnboundEvent | RecordedUnboundEvent): object {
  return "case" in row ? { case: row.case, event: row.event, finding: row.finding } : row;
}
