import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { describeStores } from "../../store/engines.js";
import { OLD_STORE } from "../../store/old-store.js";
import { HOUR_MS, newOutbox, POLL, post } from "./support.js";

const findings = (count: number, fields: object = {}, name = "f") =>
  Array.from({ length: count }, (_, n) => post("finding", `${name}${n}`, fields));
const WAS_YES = { accepted_undelivered: true };

describe("a finding's own posts", () => {
  it.each([
    ["finding accepted", "accepted a, finding z"],
    ["finding retracted", "finding z, finding a, retracted a"],
    ["finding accepted retracted!", "accepted a, retracted a, finding z"],
    ["accepted revised retracted", "accepted a, revised a, finding z, retracted a"],
    ["accepted revised accepted", "accepted a, finding z"],
    ["finding retracted finding accepted", "accepted a, finding z"],
    ["retracted! finding", "retracted a, finding z, finding a"],
  ])("waiting as %s, behind another finding, arrive as %s", async (waiting, arriving) => {
    const outbox = await newOutbox();
    // "!" marks the retraction of a yes.
    const own = waiting
      .split(" ")
      .map((event) =>
        event === "retracted!" ? post("retracted", "a", WAS_YES) : post(event, "a"),
      );
    await outbox.add(post("finding", "z"), ...own);
    await outbox.start().drained();
    expect(outbox.tried.join(", ")).toBe(arriving);
    expect(outbox.counts).toEqual({ sent: own.length + 1 });
  });

  it("arrive in order, and lack only what a yes stood for, whatever fails", async () => {
    const histories = fc.constantFrom(
      ["finding", "retracted"],
      ["finding", "accepted", "retracted"],
      ["accepted", "revised", "retracted"],
      ["finding", "retracted", "accepted", "revised"],
    );
    const runs = fc.record({
      all: fc.array(histories, { minLength: 2, maxLength: 5 }),
      statuses: fc.array(fc.constantFrom(200, 500, 500, 429), { minLength: 20, maxLength: 30 }),
    });
    for (const { all, statuses } of fc.sample(runs, { seed: 15, numRuns: 12 })) {
      const posts = [0, 1, 2, 3].flatMap((step) =>
        all.flatMap((events, n) =>
          events.slice(step, step + 1).map((event) => post(event, `${n}`)),
        ),
      );
      // The rest arrive while the first are being tried.
      const outbox = await newOutbox(async () => {
        await outbox.add(...posts.splice(0, 2));
        return statuses.shift() ?? 200;
      });
      await outbox.add(...posts.splice(0, 2));
      await outbox.start().drained();
      await outbox.close();
      all.forEach((events, n) => {
        const got = outbox.delivered.filter((name) => name.endsWith(` ${n}`));
        const names = events.map((event) => `${event} ${n}`);
        const yesAt = Math.max(0, events.indexOf("accepted"));
        const early = names.slice(0, Math.max(0, yesAt - (names.length - got.length)));
        expect(got).toEqual([...early, ...names.slice(yesAt)]);
      });
    }
  });

  it("let the yes past one of them that always fails", async () => {
    const outbox = await newOutbox((name) => (name === "finding f0" ? 500 : 200));
    await outbox.add(...findings(2));
    outbox.start();
    await expect.poll(() => outbox.counts.set_aside, POLL).toBe(1);
    await outbox.add(post("accepted", "f0"));
    await outbox.drained();
    expect(outbox.tried.at(-1)).toBe("accepted f0");
  });
});

it("sends a body that is no finding's, or is damaged, as it is and outside any digest", async () => {
  const outbox = await newOutbox();
  const bodies = ['{"event":"other"}', '{"event":', "null"];
  await outbox.add(...bodies.map((body) => ({ channel: "webhook" as const, body })));
  await outbox.start({ webhookDigest: HOUR_MS }).drained();
  expect(outbox.requests.map(({ body }) => String(body))).toEqual(bodies);
});

describe("a digest", () => {
  const hourly = { webhookDigest: HOUR_MS, publicUrl: "https://deadair.example.com/" };

  it("sums up lesser findings when the oldest has waited, and holds no news of a yes", async () => {
    const outbox = await newOutbox();
    await outbox.add(
      ...findings(1, { agent: "<!channel>", tool: null, synthetic: true, at_ms: 5 }, "s"),
      ...findings(4, { agent: "bank", tts_provider: "acme", delivery: "partial", at_ms: 9 }),
      post("retracted", "f0", { at_ms: 9 }),
      post("accepted", "f1"),
      post("revised", "r"),
      post("retracted", "y", WAS_YES),
    );
    outbox.stopAtMs = HOUR_MS - 1;
    await outbox.start(hourly).pass(HOUR_MS - 1);
    expect(outbox.tried).toEqual(["accepted f1", "revised r", "retracted y"]);
    expect(await outbox.depth()).toBe(0);

    await outbox.close();
    outbox.stopAtMs = HOUR_MS;
    await outbox.start(hourly).drained();
    const url = "https://deadair.example.com/findings?role=confirmation&review=open";
    const provider = JSON.parse(post("finding", "").body).tts_provider;
    expect(outbox.bodies().slice(3)).toEqual([
      {
        event: "digest",
        findings: 3,
        retracted: 1,
        first_at_ms: 5,
        last_at_ms: 9,
        groups: [
          {
            agent: "bank",
            tool: "file_dispute",
            delivery: "partial",
            tts_provider: "acme",
            synthetic: false,
            findings: 2,
          },
          expect.objectContaining({ agent: "<!channel>", findings: 1 }),
        ],
        url,
        text: [
          "Digest of undelivered confirmations with no yes so far: 3.",
          "• 2 × `bank`'s confirmation of `file_dispute`: it was cut short (`acme`).",
          `• 1 × \`&lt;!channel&gt;\`'s confirmation, in synthetic calls: no speech was produced (\`${provider}\`).`,
          "Findings retracted on later evidence: 1.",
          url,
        ].join("\n"),
      },
    ]);
  });

  it("comes no more often than asked", async () => {
    const outbox = await newOutbox(async () => {
      if (outbox.tried.length === 1) await outbox.add(post("finding", "late"));
      return 200;
    });
    await outbox.add(...findings(2));
    await outbox.start({ webhookDigest: 60_000 }).drained();
    expect(outbox.bodies()).toMatchObject([{ findings: 2 }, { findings: 1 }]);
    expect(outbox.triedAtMs).toEqual([60_000, 120_000]);
  });

  it("lists ten sorts, and counts the rest", async () => {
    const outbox = await newOutbox();
    await outbox.add(
      ...Array.from({ length: 13 }, (_, n) => post("finding", `${n}`, { tool: `t${n}` })),
    );
    await outbox.start({ webhookDigest: 1000 }).drained();
    const [{ groups, text }] = outbox.bodies();
    expect(groups).toHaveLength(10);
    expect(text).toContain("• 3 more of other sorts.");
  });

  it("has a day of retries from when it is due, and counts as waiting meanwhile", async () => {
    const outbox = await newOutbox(() => (outbox.nowMs < 47 * HOUR_MS ? 503 : 200));
    await outbox.add(...findings(5));
    Object.assign(outbox, { leastWaitMs: HOUR_MS, stopAtMs: 46 * HOUR_MS });
    await outbox.start({ webhookDigest: 24 * HOUR_MS }).pass(46 * HOUR_MS);
    expect(await outbox.depth()).toBe(5);
    outbox.stopAtMs = Infinity;
    await outbox.drained();
    expect(outbox.counts).toEqual({ retried: expect.any(Number), sent: 5 });
  });
});

describeStores(
  "the outbox that 0fa9d98 left",
  ({ store, sql }) => {
    const yeses = OLD_STORE.webhooks.map(({ body }) => `accepted ${JSON.parse(body).id}`);

    it("has its yeses sent first, from behind 4,868 lesser posts", async () => {
      const outbox = await newOutbox(undefined, {}, store);
      await outbox.add(...findings(4868));
      await sql(`UPDATE outbox SET id = id + 10000 WHERE id <= ${yeses.length}`);
      outbox.start();
      await expect.poll(() => outbox.tried.length, POLL).toBeGreaterThan(2);
      await outbox.close();
      expect(outbox.tried.slice(0, 3)).toEqual([...yeses, "finding f0"]);
    });
  },
  { isOld: true },
);

describeStores("an outbox that other nodes write to", ({ store, sql }) => {
  it("notices a yes that lands behind what was read, and a post that someone removed", async () => {
    const outbox = await newOutbox(
      async (name) => {
        if (name === "finding f0") await sql("UPDATE outbox SET channel = 'webhook' WHERE id = 2");
        if (name === "accepted a") await sql("DELETE FROM outbox WHERE id = 3");
        return 200;
      },
      {},
      store,
    );
    const unseen = { ...post("accepted", "a"), channel: "verdict-spans" as const };
    await outbox.add(post("finding", "f0"), unseen, post("finding", "f1"), post("finding", "f2"));
    await outbox.start().drained();
    await outbox.close();
    expect(outbox.tried).toEqual(["finding f0", "accepted a", "finding f2"]);
  });
});
