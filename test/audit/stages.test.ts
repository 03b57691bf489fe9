import { describe, expect, it } from "vitest";
import { StageTally } from "../../audit/stage-tally.js";
import { stagesText } from "../../audit/text-stages.js";
import { CallScript } from "../support/call.js";
import { deadair } from "../support/cli.js";
import { callWith, saved } from "./run-audit.js";

/** A call whose one answer begins to be made at `speechAt`, and is sent 200 ms later. */
const answered = (speechAt: number) =>
  new CallScript()
    .greeting()
    .input(5000)
    .turn(5020, speechAt + 1010)
    .say(speechAt, speechAt + 1000);

function textOf(...calls: CallScript[]) {
  const tally = new StageTally();
  for (const turn of calls.flatMap((call) => call.judge().turns)) tally.add(turn);
  return stagesText(tally);
}

describe("the stages in audit's text", () => {
  it("are means over the answers that report work, with the slowest answers of all", () => {
    const text = textOf(
      answered(5800).work(5100, 5700, { operation: "model" }),
      answered(7800).work(5100, 5300, { name: "quick" }).work(5300, 7700, { name: "slow" }),
      answered(5300),
      answered(6800),
    );
    expect(text).toMatchInlineSnapshot(`
      "  2 answers, server      mean  share       max
        Tools              1,300 ms    65%  2,600 ms
          slow             1,200 ms    60%  2,400 ms
          quick              100 ms     5%    200 ms
        Model                300 ms    15%    600 ms
        Speech               200 ms    10%    200 ms
        Other                200 ms    10%    200 ms
        Tool and model time is not reported for 2 answers, which the table leaves out. Add spans whose
        \`gen_ai.operation.name\` is \`chat\` or \`execute_tool\` to the call's trace. For Rasa, the hook from
        \`deadair init\` does that.
        The slowest answers:
        - c1, turn 2, 3,000 ms: tools 2,600 ms, model 0 ms, speech 200 ms, other 200 ms
        - c1, turn 2, 2,000 ms: speech 200 ms, other 1,800 ms (not reported, and so within other: tools,
          model)
        - c1, turn 2, 1,000 ms: tools 0 ms, model 600 ms, speech 200 ms, other 200 ms
      "
    `);
  });

  it("are not zero for the model, where only tools are reported", () => {
    expect(textOf(answered(7800).work(5100, 7700))).toMatch(/^ {2}Model +not reported *$/m);
  });

  it("name five tools, as printable text of a bounded length", () => {
    const call = answered(9000).work(5100, 7000, { name: `\u001b[2J${"x".repeat(200)}` });
    for (let at = 0; at < 9; at += 1)
      call.work(7000 + at * 100, 7050 + at * 100, { name: `t${at}` });
    const text = textOf(call);
    expect(text).toMatch(/\\u001b\[2Jx{44}… +1,900 ms/);
    expect(text.match(/^ {4}t\d/gm)).toHaveLength(4);
  });

  it("are printed for a file, or said to be missing and never zero", async () => {
    const audited = async (work: boolean) =>
      (await deadair(["audit", saved(callWith("sent", { work }))])).stdout;
    const [reported, missing] = await Promise.all([audited(true), audited(false)]);
    expect(reported).toMatch(/STAGES OF THE ANSWER\n {2}2 answers.*\n {2}Tools .*\n {2}Model /s);
    expect(reported).not.toContain("not reported");
    expect(missing).toMatch(/Tool and model time is not reported for 2 answers\..*deadair init/s);
    expect(missing).not.toMatch(/(tools|model) +\d/i);
  });

  it("are said to need spans, where only the caller's side timed an answer", () => {
    expect(textOf()).toContain("only the agent's spans");
  });
});
