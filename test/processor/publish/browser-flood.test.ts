import { describe, expect, it } from "vitest";
import { judge } from "../../../processor/judge.js";
import type { Evidence } from "../../../processor/model/evidence.js";
import { MAX_EVIDENCE, MAX_EVIDENCE_PER_CALL } from "../../../processor/publish/open-call.js";
import { confirmedCall } from "../../support/call.js";
import { meteredCall } from "../../support/random-call.js";
import { Kept } from "./kept.js";

const all = meteredCall(5, 12).timed.map(({ piece }) => piece);
const spans = all.filter(({ kind }) => kind !== "caller-report");
const reports = all.flatMap((piece) =>
  piece.kind === "caller-report" ? [{ ...piece, trusted: false }] : [],
);
const flood = (rest: object = {}): Evidence[] =>
  Array.from({ length: MAX_EVIDENCE_PER_CALL }, (_, at) => ({
    ...reports[0],
    id: `flood${String(at).padStart(5, "0")}`,
    sequence: 100,
    ...rest,
  }));
const replyOfNoCall = () => confirmedCall().evidence.filter(({ kind }) => kind === "reply");

describe("a flood of browser reports", () => {
  it.each([
    ["the agent's spans", {}, [], MAX_EVIDENCE.browser - 1],
    ["ticketed reports", { unticketed: true }, reports.slice(1), MAX_EVIDENCE.unticketed],
  ])("leaves room in a call for %s", (_, rest, later, taken) => {
    const half = Math.floor(spans.length / 2);
    const kept = new Kept().add([...spans.slice(0, half), reports[0]], 1);
    kept.judge(1);
    kept.add(flood(rest), 2).judge(2);
    kept.add([...spans.slice(half), ...later], 3).judge(3, true);
    expect(kept.verdicts.turns).toEqual(judge([...spans, reports[0], ...later]).turns);
    expect(kept.dropped).toBe(MAX_EVIDENCE_PER_CALL - taken);
  });

  it("leaves room for a yes that fits no call", () => {
    const kept = new Kept().add([...flood(), ...replyOfNoCall()].map(untraced), 1);
    kept.judge(1, true);
    expect(kept.verdicts.unbound_events.filter(({ kind }) => kind === "reply")).toHaveLength(1);
  });
});

describe("a trickle of browser reports", () => {
  /** Gives the evidence at 0, and a report at 10, when whatever came by 5 is idle. */
  function trickle(evidence: Evidence[]) {
    const kept = new Kept().add(evidence, 1);
    kept.judge(1);
    Object.assign(kept, { nowMs: 10, quietSinceMs: 5 }).add([reports[1]], 2).judge(2);
    return kept;
  }

  it("does not hold back a yes that fits no call", () => {
    expect(trickle(replyOfNoCall().map(untraced)).verdicts.unbound_events).toContainEqual(
      expect.objectContaining({ kind: "reply" }),
    );
  });

  it("does not keep a quiet call waiting for its root", () => {
    const rootless = spans.filter(({ kind }) => kind !== "root");
    expect(trickle([...rootless, reports[0]]).conversation.isOpen).toBe(false);
  });
});

function untraced<Piece extends Evidence>(piece: Piece): Piece {
  return { ...piece, origin: { ...piece.origin, traceId: null } };
}
