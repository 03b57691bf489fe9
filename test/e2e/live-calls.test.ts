import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { mistakesIn, resultOf } from "../../examples/check.js";
import { makeCalls } from "../../examples/live-calls.js";
import { verdictsOn } from "../../examples/local-server.js";
import { SPOKEN_WORDS } from "../support/livekit/recordings.js";
import { describeNeeding } from "../support/needs.js";
import { livekit, pipecat } from "../support/programs/needs.js";
import { startServer } from "../support/server.js";

const RESULTS = {
  "tts_empty:off": "page",
  "tts_empty:on": "prevented",
  "output_off:on": "prevented",
  "output_drops:watch": "page",
  "healthy:on": "clear",
  "barge_halfway:on": "prevented",
  "barge_halfway:lenient": "review",
};

// A busy machine moves the waits, so `npm run scenarios` checks those.
for (const [framework, need] of [
  ["livekit", livekit],
  ["pipecat", pipecat],
] as const) {
  describeNeeding([need], `the example agent on ${framework}`, () => {
    it("is paged or prevented as its speaker's record says, by a guard that agrees with the judge", async () => {
      const server = await startServer(["--confirm-tool", "transfer_money"]);
      onTestFinished(async () => void (await server.stop()));
      const calls = Object.keys(RESULTS);
      const options = { otlpUrl: server.otlpHttpUrl, atOnce: calls.length };
      const results: Record<string, string> = {};
      for (const truth of await makeCalls(framework, calls, options)) {
        const judged = await verdictsOn(server.url, truth.trace_id);
        const name = `${truth.scenario}:${truth.guard}`;
        expect.soft(mistakesIn(truth, judged), name).toEqual([]);
        results[name] = resultOf(judged);
      }
      expect(results).toEqual(RESULTS);
      // The counter never falls, so it would show a page that was taken back.
      expect(await server.metric("deadair_accepted_undelivered_total")).toBe(2);

      const files = readdirSync(server.dataDir, { recursive: true, withFileTypes: true });
      for (const file of files.filter((one) => one.isFile())) {
        expect(readFileSync(join(file.parentPath, file.name), "latin1")).not.toMatch(SPOKEN_WORDS);
      }
    });
  });
}
