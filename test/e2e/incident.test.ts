import { readFileSync } from "node:fs";
import { expect, it, onTestFinished } from "vitest";
import { parse, stringify } from "yaml";
import { monitoringFiles } from "../../cli/init/monitoring.js";
import { HOOK_ATTRIBUTE } from "../../collector/sources/hook/names.js";
import { simulateCall, toOtlpJson } from "../../simulator/simulate.js";
import { BIN } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { type Chain, type Notified, notifiedTo, startChain } from "../support/programs/chain.js";
import { launchChromium } from "../support/programs/chromium.js";
import { freePort, startAlertmanager, startPrometheus } from "../support/programs/index.js";
import { alertmanager, chromium, collector, prometheus } from "../support/programs/needs.js";
import { startReceiver } from "../support/receiver.js";

const POLL = { timeout: 120_000, interval: 250 };
const YES = "DeadairAcceptedUndelivered";
const CALLERS = { transfer_money: 5, "block card & <b>": 3, set_language: 4 };
const [TRANSFER, BLOCK, LANGUAGE] = Object.keys(CALLERS) as (keyof typeof CALLERS)[];

/** Every caller's question is silent, and every caller says yes. */
function outage() {
  const startMs = Date.now() - 120_000;
  const options = {
    agent: "bank",
    question: "provider-error",
    turns: 3,
    faultShare: 0,
    startMs,
  } as const;
  const tools = Object.entries(CALLERS).flatMap(([tool, callers]) => Array(callers).fill(tool));
  const spans = tools.flatMap((tool, index) => {
    const own = { [HOOK_ATTRIBUTE.tool]: tool, [HOOK_ATTRIBUTE.toolOutcome]: "succeeded" };
    return simulateCall(options, index).spans.map((span) => {
      const entries = Object.entries(span.attributes).map(([key, value]) => [
        key,
        own[key] ?? value,
      ]);
      return { ...span, attributes: Object.fromEntries(entries) };
    });
  });
  return toOtlpJson(spans);
}

/** A second Prometheus and Alertmanager on the same server, with the first release's rules and routes. */
async function startFirstRelease({ deadair }: Chain) {
  const read = (name: string) => readFileSync(`test/alerts/first-release/${name}`, "utf8");
  const pager = await startReceiver();
  onTestFinished(pager.close);
  const routes = parse(read("alertmanager.yml"));
  routes.receivers[0].webhook_configs = [{ url: pager.url }];
  const manager = await startAlertmanager({ config: stringify(routes) });
  onTestFinished(() => manager.close());
  const files = monitoringFiles({
    scrapeUrl: [deadair.url],
    collectorUrl: [`http://127.0.0.1:${await freePort()}`],
    alertmanagerUrl: manager.url,
  });
  const server = await startPrometheus({
    config: files["prometheus/prometheus.yml"],
    files: { "deadair-rules.yml": read("deadair-rules.yml") },
  });
  onTestFinished(() => server.close());
  return {
    pages: () => notifiedTo(pager).map(({ labels }) => labels.alertname),
    async yesAlerts() {
      const { data } = await (await fetch(`${server.url}/api/v1/alerts`)).json();
      return data.alerts
        .filter(({ labels }: Notified) => labels.alertname === YES)
        .map(({ annotations }: Notified) => annotations.description);
    },
  };
}

const named = (notified: Notified[], name: string, status = "firing") =>
  notified.filter((one) => one.labels.alertname === name && one.status === status);
const toolsOf = (notified: Notified[]) => notified.map(({ labels }) => labels.tool).sort();

describeNeeding([collector, prometheus, alertmanager, chromium], "a whole incident", () => {
  it("goes from deadair.yaml and a test page, through one page for each tool, to their resolving", async () => {
    const chain = await startChain(BIN, {
      tools: { [LANGUAGE]: { severity: "ticket" } },
      "webhook-per-minute": 600,
    });
    onTestFinished(chain.close);
    const firstRelease = await startFirstRelease(chain);
    await expect.poll(() => chain.prometheus.query("up == 1"), POLL).toHaveLength(2);

    expect(await chain.run("test-page")).toContain("has started a test page");
    await chain.run("test-page", "--severity", "ticket");
    const tests = (status?: string) =>
      [chain.pages(), chain.tickets()].map((all) => named(all, "DeadairTestPage", status));
    const marked = {
      labels: { test: "true" },
      annotations: { summary: expect.stringMatching(/^TEST/) },
    };
    await expect.poll(tests, POLL).toMatchObject([[marked], [marked]]);
    await expect.poll(chain.posts, POLL).toMatchObject([
      { event: "test", severity: "page" },
      { event: "test", severity: "ticket" },
    ]);
    const metrics = await (await fetch(`${chain.deadair.url}/metrics`)).text();
    expect(metrics.match(/^deadair_\w+_(total|open)\b.* [1-9]\S*$/gm)).toBeNull();

    await chain.sendSpans(outage());
    await expect.poll(() => toolsOf(named(chain.pages(), YES)), POLL).toEqual([BLOCK, TRANSFER]);
    await expect.poll(() => toolsOf(named(chain.tickets(), YES)), POLL).toEqual([LANGUAGE]);
    await expect.poll(() => named(chain.pages(), "DeadairSpeechOutage"), POLL).toHaveLength(1);
    const posted = () => chain.posts().filter(({ event }) => event === "accepted");
    await expect.poll(posted, POLL).toHaveLength(12);
    for (const { tool, severity } of posted())
      expect(severity).toBe(tool === LANGUAGE ? "ticket" : "page");

    await expect.poll(firstRelease.yesAlerts, POLL).toEqual([expect.stringContaining("24 h: 12.")]);
    await expect.poll(firstRelease.pages, POLL).toContain("DeadairSpeechOutage");

    const browser = await launchChromium();
    onTestFinished(() => browser.close());
    const screens = [
      [TRANSFER, { width: 1280, height: 800 }],
      [BLOCK, { width: 360, height: 740 }],
    ] as const;
    const closed: string[] = [];
    for (const [tool, viewport] of screens) {
      const callers = CALLERS[tool];
      const [{ annotations }] = named(chain.pages(), YES).filter(
        ({ labels }) => labels.tool === tool,
      );
      expect(annotations.summary).toContain(`bank: ${callers} callers said yes to ${tool}`);
      expect(annotations.description).toContain(`The tool ran and succeeded for ${callers}.`);

      const page = await browser.newPage({ viewport });
      const overflow = () => page.evaluate("document.documentElement.scrollWidth - innerWidth");
      await page.goto(named(chain.pages(), "DeadairSpeechOutage")[0].annotations.calls_url);
      expect(await page.locator("tbody tr").count()).toBe(12);
      expect(await overflow()).toBe(0);

      // The link is the first click, and these are the other four.
      await page.goto(annotations.calls_url);
      const summary = page.getByRole("region", { name: "Summary" });
      expect(await summary.innerText()).toMatch(
        new RegExp(`Callers\\s+${callers}\\b[^]*Actions that went through\\s+${callers}\\b`, "i"),
      );
      expect(await overflow()).toBe(0);
      await summary.getByLabel("Reversed").click();
      await summary.getByLabel("Your name").click();
      await page.keyboard.type("on call");
      await summary.getByLabel("Ticket").click();
      await page.keyboard.type("INC-1");
      await summary.getByRole("button", { name: `Review all ${callers} open` }).click();
      await page.getByText("Your review is saved.").waitFor();

      closed.unshift(tool);
      await expect.poll(() => toolsOf(named(chain.pages(), YES, "resolved")), POLL).toEqual(closed);
    }

    await expect.poll(() => tests("resolved"), POLL).toMatchObject([[marked], [marked]]);
    expect(toolsOf(named(chain.pages(), YES))).toEqual([BLOCK, TRANSFER]);
    expect(named(chain.tickets(), YES, "resolved")).toEqual([]);
    expect(await firstRelease.yesAlerts()).toEqual([expect.stringContaining("24 h: 4.")]);
  }, 400_000);
});
