import { describeCoverage } from "../processor/coverage.js";
import { needsReview } from "../processor/model/finding.js";
import { DELIVERIES, isFault, VANTAGES, type Verdicts } from "../processor/model/verdict.js";
import { counted, formatNumber } from "../report/words.js";
import type { FileWarning } from "./judge-files.js";
import { heading, paragraph } from "./layout.js";
import type { Output } from "./output.js";
import type { SpillFile } from "./spill-file.js";
import { Spool } from "./spool.js";
import type { Summary } from "./summary.js";
import {
  clearedEntry,
  confirmationEntry,
  messageEntry,
  unboundEntry,
  warningEntry,
} from "./text-entries.js";
import { coverageText, waitsText } from "./text-figures.js";
import { stagesText } from "./text-stages.js";

/** All that needs review is printed. Of what does not, this many examples are enough. */
const CLEARED_SHOWN = 20;

/** The result for a reviewer: the verdict, then what needs them most, then the figures. */
export function createTextOutput(file: SpillFile): Output {
  const accepted = new Spool(file, "\n");
  const doubtful = new Spool(file, "\n");
  const messages = new Spool(file, "\n");
  const unbound = new Spool(file);
  const warnings = new Spool(file);
  const cleared = new Spool(file);
  return {
    add({ confirmations, turns, unbound_events }: Verdicts): void {
      for (const confirmation of confirmations) {
        if (needsReview(confirmation)) {
          const list = confirmation.accepted_undelivered ? accepted : doubtful;
          list.add(confirmationEntry(confirmation));
        } else if (cleared.count < CLEARED_SHOWN) cleared.add(clearedEntry(confirmation));
      }
      for (const turn of turns) {
        for (const message of turn.messages) {
          if (message.role === "confirmation" || !isFault(message.delivery)) continue;
          messages.add(messageEntry(turn, message));
        }
      }
      for (const event of unbound_events) unbound.add(unboundEntry(event));
    },
    warn(warning: FileWarning): void {
      warnings.add(warningEntry(warning));
    },
    *render(summary: Summary): Iterable<string | Buffer> {
      yield verdictText(summary, messages.count);
      yield* section("A yes to a question that was not delivered", accepted);
      yield* section("Confirmations to review", doubtful);
      yield* section("Other messages with missing audio", messages);
      yield* section("Events that could not be bound", unbound);
      yield* section("Warnings", warnings);
      const clearedCount = summary.confirmations - summary.toReview;
      yield* section("Confirmations that need no review", cleared, clearedCount);
      if (clearedCount > cleared.count) {
        const rest = formatNumber(clearedCount - cleared.count);
        yield paragraph(`And ${rest} more, which --format json lists.`);
      }
      yield figuresText(summary);
    },
  };
}

function* section(title: string, entries: Spool, count = entries.count): Iterable<string | Buffer> {
  if (count === 0) return;
  yield heading(`${title} (${formatNumber(count)})`);
  yield* entries;
}

function verdictText(summary: Summary, faultyMessages: number): string {
  const { calls, confirmations, deliveries, acceptedUndelivered } = summary;
  const byDelivery = DELIVERIES.filter((delivery) => deliveries.has(delivery)).map(
    (delivery) => `${formatNumber(deliveries.get(delivery) ?? 0)} ${delivery}`,
  );
  const totals = `${counted(calls, "call")}, ${counted(confirmations, "confirmation")}`;
  const points = [
    acceptedUndelivered > 0 &&
      `${counted(acceptedUndelivered, "question")} got a yes without being delivered.`,
    ...summary.reviewReasons,
    faultyMessages > 0 &&
      `${counted(faultyMessages, "other message")} had missing audio, which alone requires no review.`,
    confirmations > 0 && `By delivery: ${byDelivery.join(", ")}.`,
  ].filter((point) => point !== false);
  return [
    paragraph(`${summary.reviewRequired ? "Review required" : "Clear"}: ${totals}`, ""),
    ...points.map((point) => paragraph(point, "  - ")),
  ].join("");
}

function figuresText(summary: Summary): string {
  const waits = VANTAGES.flatMap((vantage) => {
    const ofVantage = summary.waits.get(vantage);
    return ofVantage?.turns ? waitsText(vantage, ofVantage, summary.frameworks) : [];
  });
  const hasAnswers = [...summary.waits.values()].some(({ answerMs }) => answerMs.length > 0);
  const coverage = describeCoverage(summary.coverage.counts).map(coverageText);
  if (summary.ignored > 0) {
    const ignored = counted(summary.ignored, "span");
    coverage.push(paragraph(`Ignored ${ignored} that no verdict needs, such as other services'.`));
  }
  return [
    waits.length > 0 ? heading("Waits") + waits.join("\n") : "",
    hasAnswers ? heading("Stages of the answer") + stagesText(summary.stages) : "",
    coverage.length > 0 ? heading("Coverage") + coverage.join("") : "",
    heading("Scope") + paragraph(summary.scope),
  ].join("");
}
