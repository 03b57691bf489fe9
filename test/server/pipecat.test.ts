import { expect, it, onTestFinished } from "vitest";
import { judge } from "../../processor/judge.js";
import { auditJson } from "../audit/run-audit.js";
import { PATIENT } from "../store/support.js";
import { evidenceOf, SPOKEN_WORDS } from "../support/livekit/recordings.js";
import { describeNeeding, sampleLines, samplePath } from "../support/needs.js";
import { pipecatSamples, RECORDINGS, withoutFile } from "../support/pipecat/recordings.js";
import { startServer } from "../support/server.js";
import { GRACE_MS, startRig } from "./rig.js";

it.each([
  ["with our file", (batches: any[]) => batches],
  ["without it", withoutFile],
])(
  "takes back nothing of the recorded calls %s, batch by batch, across restarts",
  async (_, sent) => {
    const calls = RECORDINGS.map(({ batches }) => sent(batches));
    let rig = await startRig();
    for (let step = 0; step < Math.max(...calls.map(({ length }) => length)); step++) {
      await rig.accept(evidenceOf(calls.flatMap((batches) => batches.slice(step, step + 1))));
      await rig.after(GRACE_MS);
      await rig.after(GRACE_MS);
      if (step % 2 === 0) rig = await rig.restart(500);
    }
    await rig.after(GRACE_MS);

    const audited = calls.map((batches) => judge(evidenceOf(batches)));
    for (const verdicts of audited) {
      expect(await rig.verdicts(verdicts.calls[0].conversation_id)).toEqual(verdicts);
    }
    const turns = audited.flatMap((verdicts) => verdicts.turns);
    const confirmations = audited.flatMap((verdicts) => verdicts.confirmations);
    const counters = ["turns_total", "messages_total", "accepted_undelivered_total"];
    const counts = await Promise.all(counters.map((name) => rig.metric(`deadair_${name}`)));
    expect(counts.map((count) => count ?? 0)).toEqual([
      turns.length,
      turns.flatMap(({ messages }) => messages).length,
      confirmations.filter((one) => one.accepted_undelivered).length,
    ]);
  },
);

describeNeeding([pipecatSamples], "Pipecat's sample calls", () => {
  it("have two silent messages, in audit and in serve, and a blind spot that is named", async () => {
    const flags = ["--confirm-tool", "transfer_money"];
    const file = "frameworks/pipecat/traces.jsonl";
    const truths = sampleLines("frameworks/pipecat/truth.jsonl").map((line) => JSON.parse(line));
    const { stdout, result } = await auditJson([samplePath(file), ...flags]);
    const known = result.turns.flatMap(({ trace_id, messages }: any) =>
      messages
        .filter(({ delivery }: any) => delivery !== "unverified")
        .map(({ delivery }: any) => [
          truths.find((one) => one.trace_id === trace_id).scenario,
          delivery,
        ]),
    );
    expect(Object.fromEntries(known)).toEqual({
      tts_empty: "no_first_audio",
      tts_error: "no_first_audio",
      barge_before_audio: "interrupted",
    });
    expect(result.coverage).toMatchObject([
      {
        sources: { tool: null },
        problems: [{ kind: "no_source" }, { kind: "no_agent_file", count: truths.length }],
      },
    ]);
    expect(stdout).not.toMatch(SPOKEN_WORDS);

    const server = await startServer(flags);
    onTestFinished(() => void server.stop());
    for (const batch of sampleLines(file)) expect((await server.send(batch)).status).toBe(200);
    for (const { trace_id, conversation_id } of truths) {
      const own = (rows: any[]) => rows.filter((row) => row.trace_id === trace_id);
      await expect
        .poll(() => server.json(`/api/calls/${conversation_id}`), PATIENT)
        .toMatchObject({ calls: own(result.calls), turns: own(result.turns) });
    }
    expect(await (await server.get("/setup")).text()).toContain("deadair_pipecat.py");
  });
});
