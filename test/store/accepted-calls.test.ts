import { expect, it } from "vitest";
import type { Finding } from "../../processor/model/finding.js";
import { EPOCH_MS } from "../support/call.js";
import { describeStores } from "./engines.js";
import { findingOf, raised, revision, save, silentCall, update } from "./support.js";

const base = findingOf(silentCall("c", EPOCH_MS));

function yeses(call: string, ...each: Partial<Finding>[]) {
  const findings = each.map((fields, at) =>
    raised({
      ...base,
      id: `${call}-${at}`,
      conversation_id: call,
      accepted_undelivered: true,
      tool: "pay",
      tool_outcome: "succeeded",
      ...fields,
    }),
  );
  return update(call, { revision: revision(), findings });
}

describeStores("calls with an open yes", ({ store }) => {
  it("count once for each tool, under the outcome that is likeliest to have taken effect", async () => {
    await save(
      store,
      yeses("twice", { tool_outcome: "failed" }, {}, { tool: null, tool_outcome: "not_run" }),
      yeses("once", {}),
      yeses("unsure", { tool_outcome: "not_run" }, { tool_outcome: "unknown" }),
      yeses("no yes", { accepted_undelivered: false }),
      yeses("reviewed", {}),
    );
    await store.addReview({
      finding_id: "reviewed-0",
      reviewer: "on call",
      note: "",
      disposition: null,
      ticket: null,
      reviewed_at_ms: 2 * EPOCH_MS,
    });
    const rows = await store.acceptedCalls(0);
    expect(
      rows.map(({ tool, toolOutcome, count }) => `${tool} ${toolOutcome} ${count}`).sort(),
    ).toEqual(["null not_run 1", "pay succeeded 2", "pay unknown 1"]);
    expect(await store.acceptedCalls(2 * EPOCH_MS)).toEqual([]);
  });
});
