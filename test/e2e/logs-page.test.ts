import { expect, it, onTestFinished } from "vitest";
import { toPromql } from "../../alerts/condition.js";
import { allAlerts } from "../../alerts/rules/index.js";
import { alertSettings } from "../../alerts/settings.js";
import { HOOK_SCOPE, HOOK_SPAN } from "../../collector/sources/hook/names.js";
import { LOG_EVENT } from "../../collector/sources/rasa/names.js";
import { simulateCall, toOtlpJson } from "../../simulator/simulate.js";
import { BIN } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { type Chain, startChain } from "../support/programs/chain.js";
import { alertmanager, collector, prometheus } from "../support/programs/needs.js";

const POLL = { timeout: 120_000, interval: 500 };
const ZONE = "Asia/Kolkata";
const EVENTS = { [HOOK_SPAN.request]: LOG_EVENT.paused, [HOOK_SPAN.resolve]: LOG_EVENT.confirmed };

/** Plays a call with no hook. What the hook would have reported is logged, as Rasa writes it. */
async function call(chain: Chain, agent: string, question: "sent" | "silent", timeZone = ZONE) {
  const startMs = Date.now() - 120_000;
  const conversationId = `${agent}-${question}`;
  const options = { agent, conversationId, question, turns: 3, faultShare: 0, startMs };
  const { spans } = simulateCall(options);
  await chain.sendSpans(toOtlpJson(spans.filter(({ scope }) => scope !== HOOK_SCOPE)));
  const lines = spans
    .filter(({ name }) => name in EVENTS)
    .map(({ name, endMs }) => {
      const time = new Date(endMs).toLocaleString("sv", { timeZone });
      const fields = {
        event: EVENTS[name],
        level: "info",
        conversation_id: conversationId,
        tool_name: "pay",
      };
      return `${time} INFO     rasa.mantle.orchestration  - ${JSON.stringify(fields)}`;
    });
  chain.writeLog(lines);
}

describeNeeding([collector, prometheus, alertmanager], "from Rasa's log file to the pager", () => {
  it("notices lines that fit no call, and pages for a yes to silence once they do", async () => {
    const chain = await startChain(BIN, { "log-zone": ZONE });
    onTestFinished(chain.close);
    const { condition } = allAlerts(alertSettings()).find(
      ({ name }) => name === "DeadairSourceUnbound",
    );
    const unboundSources = async () =>
      (await chain.prometheus.query(toPromql(condition))).map(({ labels }) => labels.source);
    await expect.poll(() => chain.prometheus.query("up == 1"), POLL).toHaveLength(2);

    // These lines are in the wrong zone.
    await call(chain, "calm", "silent", "UTC");
    await expect.poll(unboundSources, POLL).toEqual(["logs"]);

    await call(chain, "calm", "sent");
    await call(chain, "silent", "silent");
    const paged = () => chain.pages().map(({ labels }) => `${labels.alertname} ${labels.agent}`);
    await expect
      .poll(() => [...new Set(paged())], POLL)
      .toEqual(["DeadairAcceptedUndelivered silent"]);
    await expect.poll(unboundSources, POLL).toEqual([]);
  }, 400_000);
});
