import { describe, expect, it } from "vitest";
import type { GuardDecision, Reply, Work } from "../../processor/model/evidence.js";
import { needsReview } from "../../processor/model/finding.js";
import { CallScript } from "../support/call.js";

const CONFIRM = { confirmTools: ["file_dispute"] };
const REFUSAL = { guard: "refused", toolOutcome: "not_run", tool: "file_dispute" } as const;

/** A question, and the turn from 9 s to 12 s that takes its yes. */
const asked = (sent = 0) =>
  new CallScript()
    .greeting()
    .input(3000)
    .turn(3010, 5000)
    .ask(3400, { isGuarded: true })
    .say(3500, 4900, { sent })
    .input(9000)
    .turn(9010, 12_000)
    .say(11_000, 11_900);

const told = (call: CallScript, options = {}) =>
  call.judge(options).confirmations.map((one) => {
    const unpaged = needsReview(one) ? "finding" : "clear";
    return `${one.guard ?? "-"} ${one.tool_outcome} ${one.accepted_undelivered ? "page" : unpaged}`;
  });

describe("the guard's decision", () => {
  it("makes a refused yes a finding that does not page", () => {
    expect(asked().reply(9500, REFUSAL).judge().confirmations).toMatchObject([
      {
        delivery: "no_first_audio",
        resolution: "confirmed",
        guard: "refused",
        tool_outcome: "not_run",
        accepted_undelivered: false,
      },
    ]);
  });

  it.each<GuardDecision | undefined>(["allowed", "would_refuse", "failed_open", undefined])(
    "excuses nothing when it is %s, even if the tool did not run",
    (guard) => {
      const call = asked().reply(9500, { toolOutcome: "not_run", ...(guard && { guard }) });
      expect(told(call)).toEqual([`${guard ?? "-"} not_run page`]);
    },
  );

  it.each<[GuardDecision, string]>([
    ["refused", "finding"],
    ["would_refuse", "finding"],
    ["allowed", "clear"],
    ["failed_open", "clear"],
  ])("leaves a question that was sent, and %s, as %s", (guard, result) => {
    const call = asked(8000).reply(9500, { guard, toolOutcome: "not_run" });
    expect(told(call)).toEqual([`${guard} not_run ${result}`]);
  });

  it("stands against sources that saw the tool return, with no conflict", () => {
    const call = asked()
      .reply(9490, { source: "logs" })
      .reply(9500, REFUSAL)
      .reply(9510, { source: "events", toolOutcome: "succeeded" });
    expect(told(call)).toEqual(["refused not_run finding"]);
    expect(call.judge().confirmations[0].conflicts).toEqual([]);
  });

  it.each<[string, Partial<Reply>]>([
    ["let through", { guard: "failed_open" }],
    ["never saw", {}],
  ])("does not excuse a second try that it %s", (_, second) => {
    const call = asked().reply(9500, REFUSAL).reply(9800, second);
    expect(call.judge().confirmations).toMatchObject([{ accepted_undelivered: true }]);
  });

  it("keeps apart two exact yeses within a second, each with its own question", () => {
    const exact = { isExact: true } as const;
    const call = asked()
      .reply(9500, { ...REFUSAL, ...exact })
      .ask(9501, exact)
      .reply(9800, { ...REFUSAL, ...exact })
      .ask(9801, exact);
    expect(call.judge().confirmations.map(({ guard }) => guard ?? "-")).toEqual([
      "refused",
      "refused",
      "-",
    ]);
  });
});

describe("a confirmed tool that the guard is in", () => {
  const MARKED: Partial<Work> = { outcome: "not_run", isRefused: true };

  it.each([
    ["both the report and the tool's mark", asked().work(9499, 9502, MARKED).reply(9500, REFUSAL)],
    ["the report alone", asked().work(9499, 9502).reply(9500, REFUSAL)],
    ["the tool's mark alone", asked().work(9499, 9502, MARKED)],
  ])("is one refused yes, by %s", (_, call) => {
    expect(told(call, CONFIRM)).toEqual(["refused not_run finding"]);
  });

  it("pages for a later run in the turn that no refusal covers", () => {
    const call = asked().work(9499, 9502, MARKED).reply(9500, REFUSAL).work(10_000, 10_200);
    expect(told(call, CONFIRM).sort()).toEqual(["- succeeded page", "refused not_run finding"]);
  });

  it.each(["succeeded", "failed"] as const)("gives the yes its outcome: %s", (outcome) => {
    const call = asked(8000)
      .work(9499, 9900, { outcome })
      .reply(9500, { guard: "allowed", tool: "file_dispute" });
    expect(told(call)).toEqual([`allowed ${outcome} clear`]);
  });
});
