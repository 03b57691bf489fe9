import { execFileSync } from "node:child_process";
import { expect, it, onTestFinished } from "vitest";
import { labelsOf } from "../../alerts/alert.js";
import { allAlerts } from "../../alerts/rules/index.js";
import { alertSettings } from "../../alerts/settings.js";
import { monitoringFiles } from "../../cli/init/monitoring.js";
import { describeNeeding } from "../support/needs.js";
import { programPath, startAlertmanager } from "../support/programs/index.js";
import { alertmanager } from "../support/programs/needs.js";
import { startReceiver } from "../support/receiver.js";

const ALERTS = allAlerts(alertSettings());

function firing(alertname: string, labels = {}) {
  const alert = ALERTS.find(({ name }) => name === alertname) ?? expect.unreachable();
  return { labels: { alertname, ...labelsOf(alert), ...labels } };
}

const nameOf = ({ labels }: any) => [labels.alertname, labels.agent, labels.tool].join(" ").trim();

async function startPaging() {
  const pager = await startReceiver();
  onTestFinished(pager.close);
  const config = monitoringFiles({ pageWebhook: pager.url })["alertmanager/alertmanager.yml"];
  const { url, close } = await startAlertmanager({ config });
  onTestFinished(() => close());
  const post = (alerts: object[]) =>
    fetch(`${url}/api/v2/alerts`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(alerts),
    });
  const uninhibited = async () => {
    const alerts: any[] = await (await fetch(`${url}/api/v2/alerts?inhibited=false`)).json();
    return alerts.map(nameOf).sort();
  };
  /** One line for each notification. */
  const paged = () =>
    pager.requests
      .map(({ body }) => JSON.parse(body.toString()).alerts.map(nameOf).join(" + "))
      .sort();
  return { post, uninhibited, paged };
}

const EVENTUALLY = { timeout: 60_000, interval: 250 };

describeNeeding([alertmanager], "Alertmanager", () => {
  it.each([
    ["today's", "generated/alertmanager/alertmanager.yml"],
    ["the first release's", "test/alerts/first-release/alertmanager.yml"],
  ])("routes every critical alert to the pager, and no warning, by %s routes", (_whose, file) => {
    for (const alert of ALERTS) {
      const labels = [`alertname=${alert.name}`, `severity=${alert.severity}`];
      const receiver = execFileSync(
        programPath("amtool"),
        ["config", "routes", "test", `--config.file=${file}`, ...labels],
        { stdio: "pipe" },
      );
      const expected = alert.severity === "critical" ? "deadair-page" : "deadair-warning";
      expect(receiver.toString().trim(), alert.name).toBe(expected);
    }
  });

  it("lets an outage hold back its warnings and never a yes, and pages again for a second tool", async () => {
    const { post, uninhibited, paged } = await startPaging();
    const voice = (agent: string) => ({ agent, tts_provider: "voice" });
    await post([
      firing("DeadairSpeechOutage", { agent: "bank" }),
      firing("DeadairAcceptedUndelivered", { agent: "bank", tool: "pay" }),
      firing("DeadairConfirmationNoFirstAudio", voice("bank")),
      firing("DeadairSilentMessagesRising", voice("bank")),
      firing("DeadairLatencyBurnFast", { agent: "bank", severity: "critical" }),
      firing("DeadairAcceptedUndelivered", { agent: "shop", tool: "pay" }),
      firing("DeadairConfirmationNoFirstAudio", voice("shop")),
      firing("DeadairAcceptedUndelivered", { agent: "faq", tool: "ask", severity: "warning" }),
      firing("DeadairConfirmationNoFirstAudio", voice("faq")),
    ]);
    const pages = [
      "DeadairAcceptedUndelivered bank pay",
      "DeadairAcceptedUndelivered shop pay",
      "DeadairSpeechOutage bank",
    ];
    const warnings = ["DeadairAcceptedUndelivered faq ask", "DeadairConfirmationNoFirstAudio faq"];
    await expect.poll(uninhibited, EVENTUALLY).toEqual([...pages, ...warnings].sort());
    await expect.poll(paged, EVENTUALLY).toEqual(pages);

    await post([firing("DeadairAcceptedUndelivered", { agent: "bank", tool: "block" })]);
    await expect
      .poll(paged, EVENTUALLY)
      .toEqual(["DeadairAcceptedUndelivered bank block", ...pages]);
  });

  it("does not let an outage in staging hold back production's page", async () => {
    const { post, uninhibited } = await startPaging();
    const staging = { agent: "bank", environment: "staging", severity: "warning" };
    await post([
      firing("DeadairSpeechOutage", staging),
      firing("DeadairLatencyBurnSlow", staging),
      firing("DeadairLatencyBurnFast", {
        agent: "bank",
        environment: "production",
        severity: "critical",
      }),
    ]);
    await expect
      .poll(uninhibited, EVENTUALLY)
      .toEqual(["DeadairLatencyBurnFast bank", "DeadairSpeechOutage bank"]);
  });

  it("does not blame the agents while deadair is down", async () => {
    const { post, uninhibited } = await startPaging();
    await post([firing("DeadairDown"), firing("DeadairTrafficStopped", { agent: "bank" })]);
    await expect.poll(uninhibited, EVENTUALLY).toEqual(["DeadairDown"]);
  });
});
