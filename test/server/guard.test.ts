import { describe, expect, it } from "vitest";
import { CallScript } from "../support/call.js";
import { GRACE_MS, startRig } from "./rig.js";

const PAGES = "deadair_accepted_undelivered_total";

/** A silent question and its yes have been judged, and the guard's report has not come. */
async function withYesFrom(source: "logs" | "tool", isGuarded = true) {
  const rig = await startRig({ confirmTools: ["file_dispute"] });
  const call = new CallScript()
    .greeting()
    .input(3000)
    .turn(3010, 5000)
    .ask(3400, isGuarded ? { isGuarded } : {})
    .say(3500, 4900, { sent: 0 })
    .input(9000)
    .turn(9010, 12_000)
    .say(11_000, 11_900);
  if (source === "logs") call.reply(9499, { source });
  else call.work(9499, 9502);
  const sendRest = async () => {
    await rig.accept(call.evidence.splice(0));
    for (let graces = 0; graces < 3; graces++) await rig.after(GRACE_MS);
  };
  await sendRest();
  return { rig, call, sendRest };
}

describe.each(["logs", "tool"] as const)("a guarded yes that %s reported first", (source) => {
  it("never pages when the refusal comes long after the grace", async () => {
    const { rig, call, sendRest } = await withYesFrom(source);
    call.reply(9500, { guard: "refused", toolOutcome: "not_run", tool: "file_dispute" });
    await sendRest();
    expect(await rig.metric(PAGES)).toBe(0);
    expect(await rig.net("deadair_guard_decisions_total", { decision: "refused" })).toBe(1);
    expect(rig.events.map(({ finding }) => [finding.guard, finding.tool_outcome])).toEqual([
      ["refused", "not_run"],
    ]);
  });

  it.each<[string, (call: CallScript) => void]>([
    ["the guard says that it failed open", (call) => call.reply(9500, { guard: "failed_open" })],
    ["the call ends", (call) => call.root(13_000)],
    ["the call goes on", (call) => call.input(40_000).turn(40_010, 42_000).say(40_500, 41_900)],
  ])("pages once %s", async (_, goOn) => {
    const { rig, call, sendRest } = await withYesFrom(source);
    expect(await rig.metric(PAGES)).toBe(0);
    goOn(call);
    await sendRest();
    expect(await rig.metric(PAGES)).toBe(1);
  });

  it("pages with no wait where no guard is on", async () => {
    const { rig } = await withYesFrom(source, false);
    expect(await rig.metric(PAGES)).toBe(1);
  });
});
