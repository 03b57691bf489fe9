import { expect, it } from "vitest";
import { findingsOf } from "../../processor/model/finding.js";
import { NO_VERDICTS } from "../../processor/model/verdict.js";
import { findingUpdates } from "../../processor/publish/findings.js";
import { renderReport } from "../../report/index.js";
import { webhookNotices } from "../../server/outbox/webhook.js";
import { findingHeadline } from "../../web/pages/words.js";
import { marksOf } from "../../web/timeline/marks.js";
import { reportOn } from "../report/traffic.js";
import { confirmedCall } from "../support/call.js";

function judged(guard: "refused" | "failed_open") {
  const call = confirmedCall({ sent: 0 });
  Object.assign(call.evidence.find(({ kind }) => kind === "reply") as object, { guard });
  return call.judge();
}

const prevented = judged("refused");
const callOf = () => prevented.calls[0];

it("heads a prevented action's finding with the guard, and pins it on the timeline", () => {
  expect(findingsOf(prevented, callOf).map(findingHeadline)).toEqual([
    "The guard refused a yes to a question that had no audio",
  ]);
  const pins = (verdicts: typeof prevented) =>
    marksOf(verdicts).filter(({ text }) => text === "The guard stopped file_dispute");
  expect(pins(prevented)).toMatchObject([{ fromMs: prevented.confirmations[0].resolved_at_ms }]);
  expect(pins(judged("failed_open"))).toEqual([]);
});

it("posts it as a finding, and not as a yes that was accepted", () => {
  const change = { added: prevented, removed: NO_VERDICTS, callOf, earlier: () => [] };
  expect(webhookNotices(findingUpdates(change), undefined)).toMatchObject([
    { event: "finding", guard: "refused", text: expect.stringContaining("The guard refused") },
  ]);
});

it("counts it in the report, apart from a guard that failed open", async () => {
  const report = await reportOn([prevented, judged("failed_open")]);
  expect(report).toMatchObject({
    accepted_undelivered: 1,
    guard: { allowed: 0, refused: 1, would_refuse: 0, failed_open: 1 },
  });
  expect(renderReport(report, "markdown")).toMatch(/guard stopped 1 action.*Could not tell/s);
});
