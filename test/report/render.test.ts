import { expect, it } from "vitest";
import { renderReport } from "../../report/index.js";
import { describeNeeding } from "../support/needs.js";
import { launchChromium } from "../support/programs/index.js";
import { chromium } from "../support/programs/needs.js";
import { against, call, reportOn, slower, traffic } from "./traffic.js";

const NAME = '<img src=x> | [a](https://b.example) *c* `d`\n# e\u001b[31m "&amp;';

/** A regression whose provider, agent and slowest call all bear a name full of markup. */
function awkwardReport() {
  const rename = (byMs: number) => (turn: any) =>
    turn.tts_provider === "deepgram" && { tts_provider: NAME, ...slower(turn, byMs) };
  return against(traffic(1, { change: rename(0) }), [
    ...traffic(2, { change: rename(900) }),
    call([50_000], { agent: NAME, conversation_id: NAME }),
  ]);
}

it("leads with whether callers wait longer, and why, before any table", async () => {
  const change = (turn: any) => turn.tts_provider === "deepgram" && slower(turn, 900);
  const report = await against(traffic(1), traffic(2, { change }));
  const [markdownLead] = renderReport(report, "markdown").split("\n## ");
  const [htmlLead] = renderReport(report, "html").split("<table");
  for (const lead of [markdownLead, htmlLead]) {
    expect(lead).toMatch(
      /Callers wait longer than they did.*TTS provider deepgram is slower.*end-of-speech/s,
    );
  }
});

it("keeps names as text in Markdown", async () => {
  const markdown = renderReport(await awkwardReport(), "markdown");
  expect(markdown).toContain(
    '| &lt;img src=x&gt; \\| \\[a\\](https\\://b.example) \\*c\\* \\`d\\` # e \\[31m "&amp;amp; |',
  );
  expect(markdown).not.toMatch(/<img|^# e|(?<!\\)\[a/m);
  expect(markdown).not.toContain("\u001b");
});

it("keeps names as text in HTML, and uses no script, style attribute or outside file", async () => {
  const page = renderReport(await awkwardReport(), "html");
  expect(page).toContain("&lt;img src=x&gt;");
  expect(page).not.toMatch(/<img|<script|<link| style=|url\(|@import/);
});

it.each([
  ["no calls", []],
  ["no samples", [call([{ outcome: "unanswered" }])]],
  ["no times", [call([0], { at_ms: 0 })]],
])("renders %s without a figure that is not one", async (_, calls) => {
  const report = await reportOn(calls);
  for (const format of ["html", "markdown"] as const) {
    expect(renderReport(report, format)).toContain("Cannot tell");
    expect(renderReport(report, format)).not.toMatch(/NaN|Infinity|undefined|null|1970/);
  }
});

describeNeeding([chromium], "in Chromium", () => {
  it("fits a phone, follows the dark theme, and prints dark on light without clipping", async () => {
    const browser = await launchChromium();
    try {
      const page = await browser.newPage({
        viewport: { width: 360, height: 800 },
        colorScheme: "dark",
      });
      await page.setContent(renderReport(await awkwardReport(), "html"));
      const pageWidth = () => page.evaluate(() => document.documentElement.scrollWidth);
      const inkRed = () =>
        page.locator("h1").evaluate((h1) => Number(/\d+/.exec(getComputedStyle(h1).color)));
      expect(await pageWidth()).toBe(360);
      expect(await inkRed()).toBeGreaterThan(200);

      // The width of A4 inside the page's margins.
      await page.setViewportSize({ width: 688, height: 800 });
      await page.emulateMedia({ media: "print" });
      expect(await pageWidth()).toBe(688);
      expect(await inkRed()).toBeLessThan(50);
    } finally {
      await browser.close();
    }
  });
});
