import { expect, it, onTestFinished } from "vitest";
import { BIN } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { startChain } from "../support/programs/chain.js";
import { alertmanager, collector, prometheus, python } from "../support/programs/needs.js";

const POLL = { timeout: 120_000, interval: 500 };

describeNeeding(
  [python, collector, prometheus, alertmanager],
  "from the agent to the pager",
  () => {
    it("pages for a yes to silence and nothing else, even one that came while deadair was down", async () => {
      const chain = await startChain(BIN);
      onTestFinished(chain.close);
      const paged = () =>
        [...new Set(chain.pages().map(({ labels }) => `${labels.alertname} ${labels.agent}`))]
          // A slow machine can take long enough over the restart to raise this one, and rightly.
          .filter((page) => !page.startsWith("DeadairDown"));
      const confirmations = async () => {
        const samples = await chain.prometheus.query(
          "sum by (agent, delivery) (deadair_confirmations_total - deadair_confirmations_retracted_total) > 0",
        );
        return samples
          .map(({ labels, value }) => `${labels.agent} ${labels.delivery} ${value}`)
          .sort();
      };

      // The calm agent's calls go first, so any page of theirs would come before the others.
      const calm = chain.startAgent("calm");
      for (const [call, script] of (
        ["healthy", "hang-up", "healthy", "hang-up"] as const
      ).entries()) {
        await calm.call(`calm-${call}`, script);
      }
      await calm.close();
      await chain.startAgent("silent").call("silent-1", "silent");
      await expect.poll(paged, POLL).toEqual(["DeadairAcceptedUndelivered silent"]);

      await chain.deadair.stop();
      const unlucky = chain.startAgent("unlucky");
      const calls = [await unlucky.call("u-1", "silent"), await unlucky.call("u-2", "healthy")];
      await unlucky.close();
      await expect.poll(() => chain.prometheus.query("up == 0"), POLL).toHaveLength(1);
      await chain.deadair.start();

      await expect
        .poll(paged, POLL)
        .toEqual(["DeadairAcceptedUndelivered silent", "DeadairAcceptedUndelivered unlucky"]);
      await expect
        .poll(confirmations, POLL)
        .toEqual([
          "calm caller_left 2",
          "calm sent 2",
          "silent no_first_audio 1",
          "unlucky no_first_audio 1",
          "unlucky sent 1",
        ]);
      for (const { traceId } of calls) {
        const call = await (await fetch(`${chain.deadair.url}/api/calls/${traceId}`)).json();
        expect(call).toMatchObject({ turns: [{ turn: 1 }, { turn: 2 }, { turn: 3 }], gaps: [] });
      }
    }, 400_000);
  },
);
