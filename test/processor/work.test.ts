import { describe, expect, it } from "vitest";
import type { Work } from "../../processor/model/evidence.js";
import { needsReview } from "../../processor/model/finding.js";
import { withoutNested } from "../../processor/model/nested-work.js";
import { CallScript, type Said } from "../support/call.js";

const CONFIRM = { confirmTools: ["file_dispute"] };
const LOOKUP = { name: "lookup" };
const SILENT = { sent: 0 };

/** A greeting, and turn 2 from 5 s to 10 s. */
const inSecondTurn = () => new CallScript().greeting().input(5000).turn(5020, 10_000);

/** A yes that ends at `at`, and runs the tool. */
const yes = (call: CallScript, at: number) =>
  call
    .input(at)
    .turn(at + 20, at + 2000)
    .work(at + 300, at + 600)
    .say(at + 1000, at + 1990);

describe("a message that began before a tool ended", () => {
  const rolesIn = (call: CallScript) => call.judge().turns[1].messages.map(({ role }) => role);
  const beforeTool = () => inSecondTurn().say(5500, 6000).work(5600, 8000, LOOKUP);

  it.each([
    ["was delivered", {}, 3700],
    ["had no audio", SILENT, null],
  ])("is a filler if the message after the tool %s", (_, answer, answer_ms) => {
    const call = beforeTool().say(8500, 9900, answer);
    expect(rolesIn(call)).toEqual(["filler", "answer"]);
    expect(call.judge().turns[1]).toMatchObject({ first_audio_ms: 700, answer_ms });
  });

  it("is the answer if nothing followed the tool", () => {
    expect(rolesIn(beforeTool())).toEqual(["answer"]);
  });

  it("is a filler if the caller cut in while the tool ran, and not if they did so afterwards", () => {
    expect(rolesIn(beforeTool().bargeIn(7000))).toEqual(["filler"]);
    expect(rolesIn(beforeTool().bargeIn(9000))).toEqual(["answer"]);
  });

  it("is no filler for a model call", () => {
    const call = inSecondTurn().say(5500, 6000).work(5600, 8000, { operation: "model" });
    expect(rolesIn(call.say(8500, 9900))).toEqual(["answer", "answer"]);
  });
});

describe("a confirmed tool", () => {
  const asked = (question: Said = {}) => inSecondTurn().say(6000, 7000, question);

  it("is a yes to the last message before the caller's input, once it is named", () => {
    const call = yes(asked().say(8000, 9000, SILENT), 15_000);
    expect(call.judge().confirmations).toEqual([]);
    expect(call.judge(CONFIRM).confirmations).toMatchObject([
      {
        confirmation_turn: 2,
        tool: "file_dispute",
        delivery: "no_first_audio",
        resolution: "confirmed",
        accepted_undelivered: true,
        tool_outcome: "succeeded",
        sources: ["tool"],
      },
    ]);
  });

  it("looks past a silence prompt", () => {
    const call = asked(SILENT).input(15_000, { via: "silence" }).turn(15_020, 17_000);
    expect(yes(call.say(15_500, 16_900), 20_000).judge(CONFIRM).confirmations).toMatchObject([
      { confirmation_turn: 2, accepted_undelivered: true },
    ]);
  });

  it.each([
    ["had only a filler", (call: CallScript) => call.turn(12_020, 14_000, { fillers: [13_000] })],
    ["was lost", (call: CallScript) => call.lostTurn()],
  ])("takes no earlier question when the last exchange %s", (_, addTurn) => {
    const call = addTurn(asked(SILENT).input(12_000)).say(12_500, 13_000);
    expect(yes(call, 20_000).judge(CONFIRM).confirmations).toMatchObject([
      { delivery: "unverified", resolution: "confirmed", accepted_undelivered: false },
    ]);
  });

  it("is unverified when it runs before the caller has said anything", () => {
    const call = new CallScript().greeting().work(300, 600);
    expect(call.judge(CONFIRM).confirmations).toMatchObject([{ delivery: "unverified" }]);
  });

  it("has one yes when it is tried twice, or when a hook reports it too", () => {
    const retried = yes(asked(), 15_000).work(15_700, 15_900);
    expect(retried.judge(CONFIRM).confirmations).toHaveLength(1);
    const hooked = yes(asked().ask(5990), 15_000).reply(15_610);
    expect(hooked.judge(CONFIRM).confirmations).toMatchObject([{ sources: ["hook"] }]);
  });
});

describe("a yes in two breaths", () => {
  function cutReply(question: Said, hasTool: boolean) {
    const call = inSecondTurn().say(6000, 7000, question).input(12_000).turn(12_020, 13_010);
    if (hasTool) call.work(12_100, 12_300, LOOKUP);
    call.say(12_500, 13_000, { sent: 0, transmission: { stopped: true } }).bargeIn(12_900);
    return yes(call, 14_000).judge(CONFIRM).confirmations[0];
  }

  it("needs review, says why, and does not page", () => {
    const confirmation = cutReply({}, false);
    expect(confirmation).toMatchObject({ delivery: "interrupted", accepted_undelivered: false });
    expect(confirmation.reason).toContain("the first part of a yes");
    expect(needsReview(confirmation)).toBe(true);
  });

  it.each([
    ["the turn ran a tool", {}, true],
    ["the message before it was not delivered", SILENT, false],
  ])("is not assumed if %s", (_, question, hasTool) => {
    expect(cutReply(question, hasTool).accepted_undelivered).toBe(true);
  });
});

describe("work", () => {
  it("makes no call by itself", () => {
    expect(new CallScript().work(0, 100).judge(CONFIRM)).toMatchObject({ calls: [], gaps: [] });
  });

  it("of another service does not name the call", () => {
    const call = new CallScript({ callId: null });
    call.work(0, 50, { origin: { ...call.origin, agent: "tools" } }).greeting();
    expect(call.judge().calls).toMatchObject([{ agent: "bank" }]);
  });

  it("counts once where its spans are nested, and twice where they run side by side", () => {
    const model = { operation: "model" } as const;
    const { evidence } = new CallScript()
      .work(0, 90, { ...model, id: "inner", parentId: "outer" })
      .work(0, 100, { ...model, id: "outer", parentId: "turn" })
      .work(10, 80, { ...model, id: "client", parentId: "unread" })
      .work(200, 400, { id: "tool", parentId: "turn" })
      .work(210, 300, { id: "twin", parentId: "turn" })
      .work(220, 290, { id: "server", parentId: "unread" })
      .work(230, 280, { ...model, id: "in tool", parentId: "tool" });
    const kept = withoutNested(evidence as Work[]).map(({ id }) => id);
    expect(kept).toEqual(["outer", "tool", "twin", "in tool"]);
  });
});
