import { describe, expect, it } from "vitest";
import { judge } from "../../processor/judge.js";
import type { CallerReport, Segment } from "../../processor/model/playback-report.js";
import { confirmedCall } from "../support/call.js";
import { played, report, unplayed } from "./playback/support.js";

/** The usual call, whose three messages are a second long each, as its caller's side reported it. */
function reported(question: Segment, first: Partial<CallerReport> = {}, call = confirmedCall()) {
  const origin = { ...call.origin, traceId: null };
  const reports = [
    report(1, [0, 4600], [played(400, 1000)], { atMs: null, origin, ...first }),
    report(2, [4600, 10_600], [question], { atMs: null, origin }),
    report(3, [10_600, 15_000], [played(12_200, 1000)], { atMs: null, origin }),
  ];
  return judge([...call.evidence, ...reports]);
}

describe("a call that the caller's side reported", () => {
  it("has a played question with both claims accepted, and a row for each vantage", () => {
    const { confirmations, turns, calls, unbound_events } = reported(played(6200, 1000));
    expect(confirmations).toMatchObject([
      { delivery: "played", claims: { audio_in_turn: "accept", delivered_before_yes: "accept" } },
    ]);
    expect(
      turns.filter(({ turn }) => turn === 2).map(({ vantage, answer_ms }) => [vantage, answer_ms]),
    ).toEqual([
      ["server", 1200],
      ["caller", 1600],
    ]);
    expect([calls[0]?.synthetic, unbound_events]).toEqual([false, []]);
  });

  it("pages when a question that was sent never played", () => {
    expect(reported(unplayed(1000)).confirmations).toMatchObject([
      { delivery: "zero_playback", accepted_undelivered: true },
    ]);
  });

  it("accepts no order of question and reply while there is no reply", () => {
    const call = confirmedCall();
    call.evidence.splice(
      call.evidence.findIndex(({ kind }) => kind === "reply"),
      1,
    );
    expect(
      reported(played(6200, 1000), {}, call).confirmations[0]?.claims.delivered_before_yes,
    ).toBe("hold");
  });

  it("keeps the spans' ruling on a message that the report says nothing of", () => {
    const [confirmation] = reported(
      played(6200, 1000),
      {},
      confirmedCall({ transmission: false }),
    ).confirmations;
    expect(confirmation).toMatchObject({
      delivery: "unverified",
      claims: { delivered_before_yes: "hold" },
    });
  });

  it("is synthetic if any trusted report says so", () => {
    const origin = { ...confirmedCall().origin, traceId: null, synthetic: true };
    expect(reported(played(6200, 1000), { origin }).calls[0]?.synthetic).toBe(true);
  });

  it("lists a report that has no call", () => {
    const { origin } = confirmedCall();
    expect(
      judge([report(1, [0, 4600], [played(400, 1000)], { atMs: null, origin })]).unbound_events,
    ).toMatchObject([
      { id: "r1.caller-report", kind: "caller-report", source: "caller", tool: null, at_ms: 0 },
    ]);
  });
});
