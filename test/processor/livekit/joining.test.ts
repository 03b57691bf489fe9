import { describe, expect, it } from "vitest";
import { judge } from "../../../processor/judge.js";
import { CONFIRM, evidenceOf, recording } from "../../support/livekit/recordings.js";
import { LiveKitScript } from "../../support/livekit/script.js";

/** A greeting, and a request that ends at 5 s and is accepted at 5.5 s. */
const requested = () => new LiveKitScript().greeting().input(4000, 5000);

const said = (script: LiveKitScript) =>
  script
    .judge()
    .turns.slice(1)
    .map(({ trigger, outcome, messages }) =>
      [trigger, outcome, ...messages.map(({ role, delivery }) => `${role}:${delivery}`)].join(" "),
    );

describe("LiveKit's turns", () => {
  it("starts none for a cough, and leaves an input with no reply unanswered", () => {
    expect(said(requested().voice(9000, 9300))).toEqual(["speech unanswered"]);
  });

  it("takes an input as abandoned when the caller goes on, or hangs up, before any reply", () => {
    expect(said(requested().input(5700, 6500))[0]).toBe("speech abandoned");
    const left = requested();
    left.call.root(8000, { disconnect: 6000 });
    expect(said(left)).toEqual(["speech abandoned"]);
  });

  it.each([-1, 1])(
    "starts none for a later commit that is dated %i ms from the same voice",
    (skew) => {
      const script = requested().reply(5510, 8000).say(6000, 8000);
      const piece = script.call.piece("input", 5001 + skew);
      const { atMs } = piece;
      const before = script.judge();
      script.call.add({ ...piece, via: "speech", beganAtMs: atMs, acceptedAtMs: atMs + 9000 });
      expect(script.judge().turns).toEqual(before.turns);
    },
  );

  it("times a reply that a slow hook delayed from its input", () => {
    const { turns } = requested().reply(12_000, 14_000).say(12_300, 14_000).judge();
    expect(turns.slice(1)).toMatchObject([{ turn: 2, answer_ms: 7500 }]);
  });

  it("takes a line that the app says before the model replies for a filler", () => {
    const script = requested().speech(5510, 6500).say(5510, 6500).reply(5520, 9000).say(7000, 9000);
    expect(script.judge().turns[1]).toMatchObject({ first_audio_ms: 710, answer_ms: 2200 });
  });

  it("takes no filler for the answer when the caller cuts in between the tool and the answer", () => {
    const script = requested()
      .reply(5510, 8000, { ending: "barge-in" })
      .tool("lookup", 5720, 7000)
      .model(7010, 8000)
      .speech(5730, 6500)
      .say(5730, 6500)
      .yes(8100);
    expect(said(script)[0]).toBe("speech abandoned filler:sent");
    expect(script.judge().confirmations).toMatchObject([{ delivery: "unverified" }]);
  });

  it("makes no message of speech that was made ahead of time and thrown away", () => {
    const script = requested()
      .reply(4500, 8000)
      .say(4700, 4900, { sentAt: null })
      .model(5200, 5400)
      .say(5400, 8000);
    expect(said(script)).toEqual(["speech answered answer:sent"]);
  });

  it.each([12_300, 12_600])(
    "gives a dropped reply's span to the input that took it on at %i",
    (at) => {
      const script = requested()
        .reply(5200, 15_000)
        .model(at, 12_800)
        .tool("transfer_money", 12_810, 12_900)
        .model(12_910, 13_100)
        .say(13_100, 15_000)
        .speech(5510, 6500)
        .say(5510, 6500, { sentAt: null, made: false, error: "APIError" })
        .input(11_500, 12_000);
      expect(said(script)).toEqual([
        "speech unanswered confirmation:no_first_audio",
        "speech answered answer:sent",
      ]);
      expect(script.judge().confirmations).toMatchObject([{ accepted_undelivered: true }]);
    },
  );

  it("gives an input the reply that was begun just before its voice was noted", () => {
    const script = new LiveKitScript()
      .greeting()
      .reply(3800, 9000, { reportedWaitMs: 2200 })
      .input(4000, 5000)
      .tool("lookup", 5600, 6000)
      .model(6010, 6200)
      .say(7000, 9000);
    expect(said(script)).toEqual(["speech answered answer:sent"]);
  });

  it("makes no finding of white space before a tool call", () => {
    const script = requested()
      .reply(5510, 9000)
      .say(5700, 5710, { sentAt: null, made: false })
      .tool("lookup", 5720, 6000)
      .model(6010, 6200)
      .say(6200, 9000);
    expect(said(script)).toEqual(["speech answered answer:sent"]);
  });

  it("gives what follows a tool's own dialogue to the last input of that dialogue", () => {
    const script = requested()
      .reply(5510, 14_000)
      .tool("collect_email", 5720, 12_000)
      .model(12_010, 12_200)
      .say(12_200, 14_000)
      .speech(5800, 8000)
      .model(5800, 6000)
      .say(6000, 8000)
      .input(9000, 11_000)
      .reply(11_510, 11_990)
      .tool("save_email", 11_720, 11_980);
    const waits = script.judge().turns.map(({ answer_ms }) => answer_ms);
    expect(waits).toEqual([null, 1200, 1400]);
  });
});

describe("LiveKit's speech that was cut short", () => {
  const silentUntil = (voiceAt: number) =>
    requested()
      .reply(5510, 12_100, { ending: "barge-in", playedMs: 0 })
      .say(6000, 12_100, { sentAt: null, made: false })
      .input(voiceAt, 12_000);

  it("is excused by when the caller began to speak, not by when the span ended", () => {
    expect(said(silentUntil(8900))[0]).toBe("speech abandoned answer:interrupted");
    expect(said(silentUntil(9100))[0]).toBe("speech unanswered answer:no_first_audio");
  });

  it("is not excused if it had already failed", () => {
    const script = requested()
      .reply(5510, 8100, { ending: "barge-in", playedMs: 900 })
      .say(6000, 7000, { error: "APIError" })
      .input(7500, 8000);
    expect(said(script)[0]).toBe("speech answered answer:partial");
  });

  it("is partial when the app stopped it, and interrupted when typed input did", () => {
    const stopped = () =>
      requested().reply(5510, 7000, { ending: "stopped", playedMs: 800 }).say(6000, 7000);
    expect(said(stopped())).toEqual(["speech answered answer:partial"]);
    expect(said(stopped().reply(7010, 9000).say(7300, 9000))).toEqual([
      "speech answered answer:interrupted",
      "speech answered answer:sent",
    ]);
  });
});

describe("LiveKit's question, with only a confirmed tool to show it", () => {
  const FAILED = { sentAt: null, made: false, error: "APIError" };
  const result = (script: LiveKitScript) => {
    const [one] = script.judge().confirmations;
    if (one.accepted_undelivered) return "page";
    return one.in_doubt ? one.reason.split(". ").at(-1) : "clear";
  };

  it("is in doubt if a later line that looks like a silence prompt failed", () => {
    const prompted = (spoken = {}) =>
      requested()
        .reply(5510, 8000)
        .say(6000, 8000)
        .speech(15_000, 16_000)
        .say(15_000, 16_000, spoken)
        .yes(20_000);
    expect(result(prompted())).toBe("clear");
    expect(result(prompted(FAILED))).toMatch(/^A later message before the yes may have asked/);
  });

  it("is in doubt if an earlier message of its turn failed, be it a likely filler", () => {
    const apology = (spoken = {}) =>
      requested()
        .reply(5510, 8000)
        .say(6000, 8000, spoken)
        .speech(8010, 9000)
        .say(8010, 9000)
        .yes(12_000);
    expect(result(apology())).toBe("clear");
    expect(result(apology(FAILED))).toMatch(/^An earlier message of its turn/);
    const filler = requested().speech(5510, 6500).say(5510, 6500, FAILED);
    expect(result(filler.reply(5520, 9000).say(7000, 9000).yes(12_000))).toMatch(/^An earlier/);
  });

  it("may come up to 5 s after a tool that the model did not follow up", () => {
    const askedAt = (at: number) =>
      requested()
        .reply(5510, 6000)
        .say(5600, 5900)
        .tool("hand_off", 5720, 6000)
        .speech(at, at + 1000)
        .say(at, at + 1000, FAILED)
        .yes(20_000);
    expect(result(askedAt(11_000))).toBe("page");
    expect(result(askedAt(11_100))).toMatch(/^A later message before the yes may have asked/);
  });

  it("pages though the caller speaks over a filler of the slow tool", () => {
    const script = requested()
      .reply(5510, 8000)
      .say(6000, 8000, FAILED)
      .input(11_500, 12_000)
      .reply(12_510, 18_000)
      .tool("transfer_money", 12_720, 18_000)
      .speech(12_800, 13_500)
      .say(12_800, 13_500)
      .input(15_000, 16_000)
      .reply(16_510, 19_000)
      .say(17_000, 19_000);
    expect(result(script)).toBe("page");
  });
});

describe("a request from our file that comes between LiveKit's turns", () => {
  const asked = (script: LiveKitScript) => {
    script.call.ask(9995, { isExact: true, tool: "transfer_money" });
    return script.yes(15_000).judge().confirmations;
  };
  const handedOver = () => requested().reply(5510, 8000).say(6000, 8000);

  it("is for what the agent next says unprompted", () => {
    const script = handedOver()
      .speech(10_000, 11_000)
      .say(10_000, 11_000, { sentAt: null, made: false });
    expect(asked(script)).toMatchObject([{ confirmation_turn: 3, accepted_undelivered: true }]);
  });

  it("is not for what it had already said", () => {
    expect(asked(handedOver())).toMatchObject([
      { sources: ["tool"] },
      { sources: ["hook"], delivery: "unverified", confirmation_turn: null },
    ]);
  });
});

describe("LiveKit's missing evidence", () => {
  it.each(["turn", "synthesis", "transmission"])("is no pass and no page for a lost %s", (kind) => {
    const evidence = evidenceOf(recording("healthy").batches);
    const question = evidence.filter((piece) => piece.kind === "synthesis")[2];
    const isLost = (piece: any) =>
      piece.kind === kind && [piece.id, piece.parentId].includes(question.parentId);
    expect(evidence.filter(isLost)).toHaveLength(1);
    const rest = evidence.filter((piece) => !isLost(piece));
    expect(judge(rest, CONFIRM).confirmations).toMatchObject([
      { delivery: "unverified", accepted_undelivered: false },
    ]);
  });

  it("is no pass when the span does not say how the speech ended", () => {
    const script = requested().reply(5510, 8000, { ending: "unknown" }).say(6000, 8000);
    expect(said(script)).toEqual(["speech unverified answer:unverified"]);
  });

  it("gives the same verdicts in reverse order, with everything sent twice", () => {
    const evidence = evidenceOf(recording("hangs_up").batches);
    expect(judge([...evidence, ...evidence].reverse())).toEqual(judge(evidence));
  });
});
