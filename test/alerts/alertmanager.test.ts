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
    return alerts.map(({ labels }) => `${labels.alertname} ${labels.agent ?? ""}`.trim()).sort();
  };
  const paged = () =>
    pager.requests.flatMap(({ body }) =>
      JSON.parse(body.toString())
        .alerts.filter(({ status }: any) => status === "firing")
        .map(({ labels }: any) => `${labels.alertname} ${labels.agent}`),
    );
  return { post, uninhibited, paged };
}

const EVENTUALLY = { timeout: 60_000, interval: 250 };

describeNeeding([alertmanager], "Alertmanager", () => {
  it("routes every critical alert to the pager, and no warning", () => {
    for (const alert of ALERTS) {
      const labels = [`alertname=${alert.name}`, `severity=${alert.severity}`];
      const file = "--config.file=generated/alertmanager/alertmanager.yml";
      const receiver = execFileSync(
        programPath("amtool"),
        ["config", "routes", "test", file, ...labels],
        { stdio: "pipe" },
      );
      const expected = alert.severity === "critical" ? "deadair-page" : "deadair-warning";
      expect(receiver.toString().trim(), alert.name).toBe(expected);
    }
  });

  it("makes an outage one page, spares other agents, and pages for what is left when it ends", async () => {
    const { post, uninhibited, paged } = await startPaging();
    const bank = { agent: "bank", tts_provider: "voice" };
    const shop = { ...bank, agent: "shop" };
    const outage = firing("DeadairSpeechOutage", { agent: "bank" });
    await post([
      outage,
      firing("DeadairAcceptedUndelivered", bank),
      firing("DeadairConfirmationNoFirstAudio", bank),
      firing("DeadairSilentMessagesRising", bank),
      firing("DeadairLatencyBurnFast", { agent: "bank" }),
      firing("DeadairAcceptedUndelivered", shop),
      firing("DeadairConfirmationNoFirstAudio", shop),
    ]);
    const expected = ["DeadairAcceptedUndelivered shop", "DeadairSpeechOutage bank"];
    await expect.poll(uninhibited, EVENTUALLY).toEqual(expected);
    await expect.poll(() => paged().sort(), EVENTUALLY).toEqual(expected);

    await post([{ ...outage, endsAt: new Date().toISOString() }]);
    await expect.poll(paged, EVENTUALLY).toContain("DeadairAcceptedUndelivered bank");
  });

  it("does not blame the agents while deadair is down", async () => {
    const { post, uninhibited } = await startPaging();
    await post([firing("DeadairDown"), firing("DeadairTrafficStopped", { agent: "bank" })]);
    await expect.poll(uninhibited, EVENTUALLY).toEqual(["DeadairDown"]);
  });
});
