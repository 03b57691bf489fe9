import { expect, it } from "vitest";
import { MAX_LISTED } from "../../web/api/affected-calls.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";
import { answeredCall, startSite } from "./site.js";

const script = (conversationId: string, origin = {}, startMs = EPOCH_MS) =>
  new CallScript({ conversationId, ...origin }, startMs);

it("lists exactly the calls that each kind of alert counts", async () => {
  const site = await startSite();
  const deaf = (id: string, origin = {}, startMs = EPOCH_MS) =>
    script(id, origin, startMs).greeting().failure(5000, { stage: "recognition" }).root(9000)
      .evidence;
  await site.record([
    ...confirmedCall({}, script("healthy")).root(20_000).evidence,
    ...confirmedCall({ sent: 0 }, script("silent")).root(20_000).evidence,
    ...deaf("deaf"),
    ...deaf("deaf elsewhere", { agent: "shop" }),
    ...deaf("deaf earlier", {}, EPOCH_MS - 60_000),
    ...answeredCall("slow", EPOCH_MS, 9000),
    ...answeredCall("slow test", EPOCH_MS, 9000, { synthetic: true }),
  ]);
  const listed = async (query: string) => {
    const { json } = await site.send(`/api/affected-calls?agent=bank&from=${EPOCH_MS}&${query}`);
    return json.items.map(({ conversation_id }: any) => conversation_id).sort();
  };
  expect(await listed("by=speech_failure")).toEqual(["deaf", "silent"]);
  expect(await listed("by=silence&provider=voice")).toEqual(["silent"]);
  expect(await listed("by=silence&provider=other")).toEqual([]);
  expect(await listed("by=slow_answer&within=8s")).toEqual(["silent", "slow"]);
  expect(await listed("by=slow_answer&within=10s")).toEqual(["silent"]);
  expect(await listed("by=slow_answer&within=8s&vantage=caller")).toEqual([]);
  expect(await listed("by=missing_root")).toEqual(["slow", "slow test"]);
  expect(await listed("by=synthetic")).toEqual(["slow test"]);
  expect(await listed("by=unverified")).toEqual([]);

  for (const [query, field] of [
    ["", "by"],
    ["by=noise", "by"],
    ["by=slow_answer", "within"],
  ]) {
    const { status, json } = await site.send(`/api/affected-calls?${query}`);
    expect([status, json.error.split(":")[0]]).toEqual([400, field]);
  }
});

it("counts every call, and leads from the newest to the rest", async () => {
  const site = await startSite();
  const calls = Array.from({ length: MAX_LISTED + 3 }, (_, at) =>
    script(`<c${at}>`, { synthetic: true }, EPOCH_MS + at).greeting(),
  );
  await site.record(calls.flatMap(({ evidence }) => evidence));
  const { text } = await site.page(`/affected-calls?by=synthetic&from=${EPOCH_MS}`);
  expect(text).toContain(`${MAX_LISTED + 3} calls`);
  expect(text).not.toContain("<c5>");
  const next = /rel="next" href="([^"]+)"/.exec(text)?.[1].replaceAll("&amp;", "&");
  expect((await site.send(`/api${next}`)).json.calls).toBe(3);
});
