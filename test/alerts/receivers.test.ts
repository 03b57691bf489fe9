import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { deadair, scratchDir } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { programPath, startAlertmanager } from "../support/programs/index.js";
import { alertmanager } from "../support/programs/needs.js";
import { startReceiver } from "../support/receiver.js";

const EVENTUALLY = { timeout: 60_000, interval: 100 };

const alert = (alertname: string, severity: string) => ({
  labels: { alertname, severity, agent: "bank" },
  annotations: {
    summary: `${alertname} <!channel> & "more"`,
    description: "Two callers said yes.",
    calls_url: "http://deadair.example/findings?agent=bank&tool=pay",
    runbook_url: "http://deadair.example/runbooks#one",
    dashboard_url: "http://grafana.example/d/one",
  },
});

describeNeeding([alertmanager], "the receivers of deadair.yaml", () => {
  it("pass amtool, and deliver a page, a ticket and their ends", async () => {
    const mock = await startReceiver((response, { path }) =>
      response.end(path.endsWith("slack") ? "ok" : "{}"),
    );
    onTestFinished(mock.close);
    const dir = scratchDir();
    const receiver = (name: string) => {
      writeFileSync(join(dir, `${name}-key`), `${name}-s3cret\n`);
      writeFileSync(join(dir, `${name}-url`), `${mock.url}/${name}/slack\n`);
      return {
        pagerduty: { "routing-key-file": `${name}-key`, url: `${mock.url}/${name}/pagerduty` },
        slack: { "url-file": `${name}-url`, channel: "#voice" },
        webhook: { url: `${mock.url}/${name}/webhook` },
      };
    };
    const receivers = { page: receiver("page"), ticket: receiver("ticket") };
    writeFileSync(join(dir, "deadair.yaml"), JSON.stringify({ receivers }));
    expect((await deadair(["init", dir])).code).toBe(0);
    const path = join(dir, "alertmanager/alertmanager.yml");
    expect(execFileSync(programPath("amtool"), ["check-config", path]).toString()).toContain(
      "SUCCESS",
    );

    // The routes' waits are not what this is about.
    const config = readFileSync(path, "utf8").replace(/(group_wait|group_interval): .*/g, "$1: 1s");
    const { url, close } = await startAlertmanager({ config });
    onTestFinished(() => close());
    const post = (more = {}) =>
      fetch(`${url}/api/v2/alerts`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(
          [alert("DeadairOne", "critical"), alert("DeadairTwo", "warning")].map((one) => ({
            ...one,
            ...more,
          })),
        ),
      });
    const sent = (to: string) =>
      mock.requests
        .filter(({ path }) => path === to)
        .map(({ body }) => JSON.parse(body.toString()));

    await post();
    await expect.poll(() => mock.requests.length, EVENTUALLY).toBe(6);
    await post({ endsAt: new Date().toISOString() });
    await expect.poll(() => mock.requests.length, EVENTUALLY).toBe(12);

    for (const [name, alertname, severity] of [
      ["page", "DeadairOne", "critical"],
      ["ticket", "DeadairTwo", "warning"],
    ]) {
      const { summary, description, calls_url } = alert(alertname, severity).annotations;
      const [trigger, resolve] = sent(`/${name}/pagerduty`);
      expect(trigger).toMatchObject({
        routing_key: `${name}-s3cret`,
        event_action: "trigger",
        payload: {
          summary,
          severity,
          custom_details: { firing: expect.stringContaining(description) },
        },
        links: [{ text: "Calls", href: calls_url }, { text: "Runbook" }, { text: "Dashboard" }],
      });
      expect(resolve).toMatchObject({ event_action: "resolve", dedup_key: trigger.dedup_key });
      const title = `${alertname} &lt;!channel&gt; &amp; "more"`;
      expect(sent(`/${name}/slack`)).toMatchObject([
        {
          channel: "#voice",
          attachments: [{ title, text: expect.stringContaining(`<${calls_url}|Calls>`) }],
        },
        { attachments: [{ title: `Resolved: ${title}` }] },
      ]);
      expect(sent(`/${name}/webhook`)).toMatchObject([
        { status: "firing" },
        { status: "resolved" },
      ]);
    }
  });
});
