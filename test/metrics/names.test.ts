import { describe, expect, it } from "vitest";
import {
  MAX_ACCEPTED_TOOLS,
  MAX_AGENTS,
  MAX_ENVIRONMENTS,
  MAX_PROVIDERS,
  NAME_IDLE_MS,
  OVERFLOW,
  UNKNOWN,
} from "../../metrics/labels.js";
import { Names } from "../../metrics/names.js";
import { SeriesTree } from "../../metrics/series-tree.js";
import { Tally } from "../../metrics/tally.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";
import { posted, Shelf, startMetrics } from "./harness.js";

const call = (agent: string, provider = "voice") =>
  posted(confirmedCall({ synthesis: { provider } }, new CallScript({ agent })).judge());
const numbered = (prefix: string, count: number) =>
  Array.from({ length: count }, (_item, n) => `${prefix}-${n}`);
const crowd = (prefix: string, count = MAX_AGENTS) =>
  numbered(prefix, count).map((agent) => call(agent));
const agentsIn = (text: string) =>
  new Set([...text.matchAll(/agent="([^"]*)"/g)].map(([, agent]) => agent));

function rig() {
  const clock = { nowMs: EPOCH_MS };
  const shelf = new Shelf();
  const start = (owned = [0]) => startMetrics({ now: () => clock.nowMs }, shelf, owned);
  return { clock, shelf, start };
}

describe("an agent's name", () => {
  it("gives up its place to a new one after a day unseen, and no sooner", async () => {
    const { clock, start } = rig();
    const { commit, value } = start();
    commit(crowd("preview"));
    clock.nowMs += NAME_IDLE_MS;
    commit([call("bank")]);
    expect(await value("calls_total", { agent: "bank" })).toBeUndefined();
    clock.nowMs += 1;
    commit([call("bank")]);
    expect(await value("calls_total", { agent: "bank" })).toBe(1);
    expect(await value("calls_total", { agent: OVERFLOW })).toBe(1);
    expect(await value("calls_total", { agent: "preview-0" })).toBeUndefined();
    expect(await value("calls_total", { agent: "preview-1" })).toBe(1);
  });

  it("carries on from its stored counts when it comes back", async () => {
    const { clock, start } = rig();
    const { commit, value } = start();
    commit([call("bank")]);
    clock.nowMs += 2 * NAME_IDLE_MS;
    commit(crowd("preview"));
    expect(await value("calls_total", { agent: "bank" })).toBeUndefined();
    clock.nowMs += 2 * NAME_IDLE_MS;
    commit([call("bank")]);
    expect(await value("calls_total", { agent: "bank" })).toBe(2);
    expect(await value("accepted_undelivered_open", { agent: "bank", tts_provider: "voice" })).toBe(
      0,
    );
  });

  it.each([false, true])(
    "keeps its counts while others come and go (restarts: %s)",
    async (restarts) => {
      const { clock, shelf, start } = rig();
      let node = start();
      node.commit([call("bank")]);
      for (let day = 1; day <= 4; day++) {
        clock.nowMs += NAME_IDLE_MS + 1;
        if (restarts) node = start();
        const visitors = numbered(`day${day}`, MAX_AGENTS - 1);
        node.commit(["bank", ...visitors].map((agent) => call(agent)));
        const turns = { kind: "turns", name: "", count: 1, conversationId: "c1" } as const;
        shelf.coverage.push(
          ...visitors.map((agent) => ({ ...turns, agent, lastSeenAtMs: clock.nowMs })),
        );
        const agents = agentsIn(await node.text());
        agents.delete(OVERFLOW);
        expect(agents).toEqual(new Set([UNKNOWN, "bank", ...visitors]));
        expect(await node.value("calls_total", { agent: "bank" })).toBe(day + 1);
      }
    },
  );

  it("is kept while it has an open finding", async () => {
    const { clock, shelf, start } = rig();
    const { commit, value } = start();
    commit([call("bank"), ...crowd("preview", MAX_AGENTS - 1)]);
    clock.nowMs += 2 * NAME_IDLE_MS;
    shelf.openFindings = [...numbered("new", MAX_AGENTS), "bank"].map((agent) => ({
      partition: 0,
      agent,
      synthetic: false,
      delivery: "no_first_audio",
      resolution: "confirmed",
      ttsProvider: "voice",
      acceptedUndelivered: true,
      count: 1,
    }));
    expect(await value("accepted_undelivered_open", { agent: "bank" })).toBe(1);
    commit(crowd("later"));
    expect(await value("accepted_undelivered_open", { agent: "bank" })).toBe(1);
    expect(await value("accepted_undelivered_open")).toBe(MAX_AGENTS + 1);
  });

  it("is kept when its partition moves to a node that is full", async () => {
    const { start } = rig();
    start([0]).commit(crowd("preview"));
    start([1]).commit([call("bank")]);
    expect(await start([0, 1]).value("calls_total", { agent: "bank" })).toBe(1);
  });

  it("leaves nothing in the tree of series once it is freed", () => {
    const { clock } = rig();
    let tree = new SeriesTree(new Names(() => clock.nowMs));
    const sizes = [1, 2, 3].map((day) => {
      clock.nowMs += 2 * NAME_IDLE_MS;
      tree = tree.withoutFreed();
      const tally = new Tally(tree);
      for (const change of crowd(`day${day}`)) tally.add(change);
      return tree.size;
    });
    expect(sizes[2]).toBe(sizes[0]);
  });
});

it.each([false, true])(
  "frees a provider's name in the same way (restarts: %s)",
  async (restarts) => {
    const { clock, start } = rig();
    let node = start();
    node.commit(numbered("trial", MAX_PROVIDERS).map((provider) => call("bank", provider)));
    clock.nowMs += NAME_IDLE_MS + 1;
    if (restarts) node = start();
    node.commit([call("bank", "chosen")]);
    if (restarts) node = start();
    expect(await node.value("messages_total", { tts_provider: "chosen" })).toBe(1);
    const providers = new Set((await node.text()).match(/tts_provider="[^("]+"/g));
    expect(providers.size).toBe(MAX_PROVIDERS);
    expect(await node.value("calls_total", { agent: "bank" })).toBe(MAX_PROVIDERS + 1);
  },
);

it("caps the tools with an open yes, but never a configured tool or agent", async () => {
  const reserved = { agents: new Set(["cards"]), tools: new Set(["pay"]) };
  const { commit, shelf, value } = startMetrics({ reserved });
  commit(crowd("preview"));
  const yes = {
    partition: 0,
    agent: "cards",
    synthetic: false,
    toolOutcome: "succeeded",
    count: 1,
  };
  const tools = [...numbered("tool", MAX_ACCEPTED_TOOLS + 2), "pay", null];
  shelf.acceptedCalls = tools.map((tool) => ({ ...yes, tool }));
  const open = (tool: string) => value("accepted_undelivered_calls_open", { agent: "cards", tool });
  expect([await open("pay"), await open(OVERFLOW), await open(UNKNOWN)]).toEqual([1, 2, 1]);
  shelf.acceptedCalls = [];
  expect(await open("pay")).toBe(0);
});

describe("environments", () => {
  const callIn = (environment?: string) =>
    posted(confirmedCall({}, new CallScript({ agent: "bank", environment })).judge());

  it("are limited, but never one that may page, nor calls that name none", async () => {
    const none = new Set<string>();
    const reserved = { agents: none, tools: none, environments: new Set(["production"]) };
    const { commit, value } = startMetrics({ reserved });
    commit([...numbered("preview", MAX_ENVIRONMENTS + 2), "production", undefined].map(callIn));
    expect(await value("calls_total", { environment: OVERFLOW })).toBe(2);
    expect(await value("calls_total", { environment: "production" })).toBe(1);
    expect(await value("calls_total")).toBe(MAX_ENVIRONMENTS + 4);
  });

  it("leave the stored keys and the series of a call that names none as they were", async () => {
    const { commit, shelf, text } = startMetrics();
    commit([callIn()]);
    expect(shelf.of(0).map(({ series }) => series)).toContain(
      '["deadair_calls_total",{"agent":"bank","synthetic":"false"}]',
    );
    expect(await text()).not.toContain("environment=");
  });
});
