import { describe, expect, it, onTestFinished } from "vitest";
import { simulateCall, toOtlpJson } from "../../simulator/simulate.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";
import { startServer } from "../support/server.js";
import { answeredCall, INTAKE, startSite } from "./site.js";

const HOUR_MS = 3600e3;

const wordsOf = (page: string) =>
  page
    .replace(/<style>.*<\/style>/s, "")
    .replace(/<[^>]+>/g, " ")
    .replaceAll("&quot;", '"')
    .replace(/\s+/g, " ");

describe("Set-up, as time passes", () => {
  /** A call with the hook and a lost turn, a minute ago. */
  async function withGap() {
    const site = await startSite();
    const call = confirmedCall().lostTurn().input(30_000).turn(30_020, 32_000).say(31_000, 31_900);
    await site.record(call.root(33_000).evidence);
    site.clock.nowMs = EPOCH_MS + 90e3;
    const look = async () => ({
      words: wordsOf((await site.page("/setup")).text),
      agent: (await site.send("/api/coverage")).json.agents[0],
    });
    return { site, look };
  }

  it("shows a live source as green and a new gap as amber", async () => {
    const { words, agent } = await (await withGap()).look();
    expect(words).toMatch(
      /The hook ✓ Seen 1 min ago.* ! 1 time A call&#39;s turn numbers have a gap/,
    );
    expect(agent).toMatchObject({
      source_states: { hook: "current", logs: null },
      problems: [{ kind: "missing_turn", state: "current" }],
    });
  });

  it("calls neither stopped while there are no calls to tell by", async () => {
    const { site, look } = await withGap();
    site.clock.nowMs += 5 * HOUR_MS;
    const { words, agent } = await look();
    expect(words).toMatch(/The hook \? Not seen lately Last seen 5 h ago.*No calls to tell by/);
    expect(words).not.toMatch(/✓| ! |Stopped/);
    expect(agent.problems).toMatchObject([{ state: "unknown" }]);
  });

  it("says that both stopped once calls have gone on without them, until they come back", async () => {
    const { site, look } = await withGap();
    site.clock.nowMs += 5 * HOUR_MS;
    await site.record(
      new CallScript({ conversationId: "later" }, site.clock.nowMs).greeting().root(2000).evidence,
    );
    const { words } = await look();
    expect(words).toMatch(/The hook ! Stopped Last seen 5 h ago, 2026-01-05 09:00.*Calls went on/);
    expect(words).toMatch(/✓ None seen Earlier gaps – Stopped .*have a gap.* Last seen 5 h ago/);

    const back = new CallScript({ conversationId: "back" }, site.clock.nowMs);
    await site.record(confirmedCall({}, back).root(14_000).evidence);
    expect((await look()).words).toMatch(/The hook ✓ Seen just now(?!.*Calls went on)/);
  });

  it("keeps saying that an agent with no source is blind", async () => {
    const site = await startSite();
    await site.record(answeredCall("one", EPOCH_MS, 1000));
    site.clock.nowMs += 99 * HOUR_MS;
    expect(wordsOf((await site.page("/setup")).text)).toContain("✕ Blind");
  });

  it("forgets spans that came long ago", async () => {
    const arrivals = { anyAtMs: EPOCH_MS - HOUR_MS, refusedAtMs: EPOCH_MS - HOUR_MS };
    const site = await startSite({ intake: () => ({ ...INTAKE, arrivals }) });
    expect(wordsOf((await site.page("/setup")).text)).toMatch(
      /Set-up No trace has reached this server in the last hour\. No calls yet/,
    );
  });
});

describe("Set-up's steps", () => {
  it.each([
    [{ host: "0.0.0.0" }, /endpoint: localhost:4317 insecure: true/],
    [{ host: "::1" }, /endpoint: "\[::1\]:4317"/],
    [{ usesTls: true }, /4317 root_certificates: .*https:\/\/127.0.0.1:4318/],
  ])("give an address that works with %o", async (intake, snippet) => {
    const site = await startSite({ intake: () => ({ ...INTAKE, ...intake }) });
    const words = wordsOf((await site.send("/setup", { headers: { host: "localhost" } })).text);
    expect(words).toMatch(snippet);
    expect(words).not.toContain("OTEL_EXPORTER_OTLP_HEADERS");
  });

  it("follow a running server: its ports, its token's header, and what reaches it", async () => {
    const server = await startServer(["--ingest-token", "the-ingest-secret"]);
    onTestFinished(async () => void (await server.stop()));
    const look = async () => wordsOf(await (await server.get("/setup")).text());
    const fresh = await look();
    expect(fresh).toContain(`endpoint: ${new URL(server.otlpGrpcUrl).host} `);
    expect(fresh).toContain(`${server.otlpHttpUrl}/v1/traces`);
    expect(fresh).toContain(
      'OTEL_EXPORTER_OTLP_HEADERS="authorization=Bearer%20$DEADAIR_INGEST_TOKEN"',
    );
    expect(fresh).not.toContain("the-ingest-secret");
    expect(fresh).toContain("No trace has reached this server since it started");

    await fetch(`${server.otlpHttpUrl}/v1/traces`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: "{}",
    });
    expect(await look()).toContain("Traces were refused");

    const traces: any = toOtlpJson(simulateCall({ turns: 3 }).spans);
    const voiceless = structuredClone(traces);
    for (const { scopeSpans } of voiceless.resourceSpans) {
      for (const { scope } of scopeSpans)
        if (scope.name !== "deadair.hook") scope.name = "web-shop";
    }
    await server.send(voiceless);
    expect(await look()).toContain("Traces are arriving, but they hold no voice spans");
    await server.send(traces);
    expect(await look()).not.toMatch(/no voice spans|No trace has reached/);
  });
});
