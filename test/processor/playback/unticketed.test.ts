import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { asUnticketed } from "../../../collector/sources/playback/spans.js";
import { judge } from "../../../processor/judge.js";
import type { CallerReport } from "../../../processor/model/playback-report.js";
import { meteredCall } from "../../support/random-call.js";
import { Kept } from "../publish/kept.js";
import {
  ASKED,
  ASKING,
  CLOSED,
  CLOSING,
  GREETING,
  join,
  OPENING,
  played,
  unplayed,
} from "./support.js";

const CALL = [GREETING, ASKING, CLOSING];
const ticketed = (report: CallerReport): CallerReport => ({ ...report, trusted: false });
const unticketed = (report: CallerReport) => asUnticketed(ticketed(report));
const SILENT = { ...ASKED, segments: [played(5800, 700), unplayed(1500)] };
const NO_TICKET = expect.stringContaining("had no ticket");

describe("a report with no ticket", () => {
  it("makes nothing played, gives no wait, and is not listed when all was well", () => {
    expect(join([OPENING, ASKED, CLOSED].map(unticketed), CALL)).toMatchObject({
      joined: [],
      unbound: [],
    });
  });

  it.each([
    ["never played", SILENT],
    ["never arrived", { ...ASKED, segments: [played(5800, 700)] }],
    ["stopped short", { ...ASKED, segments: [played(5800, 700), played(9600, 600)] }],
  ])("asks for review of a question that %s", (_, report) => {
    expect(join([OPENING, report, CLOSED].map(unticketed), CALL)).toMatchObject({
      joined: [],
      unbound: ["r2.unticketed"],
      reasons: [NO_TICKET],
    });
  });

  it("asks for review when a ticket lapsed in mid-call, and the ticketed turns stand", () => {
    const { deliveries, reasons } = join(
      [ticketed(OPENING), unticketed(SILENT), ticketed(CLOSED)],
      CALL,
    );
    expect([deliveries, reasons]).toEqual([{ hello: "played", done: "played" }, [NO_TICKET]]);
  });

  it.each([
    ["claims the same turn", [ASKED]],
    [
      "invents connections",
      Array.from({ length: 40 }, (_, at) => ({ ...OPENING, session: `x${at}` })),
    ],
    ["fits the call better", [OPENING, ASKED, CLOSED].map((one) => ({ ...one, session: "x" }))],
  ])("cannot withdraw a ticketed finding when it %s", (_, rivals) => {
    const reports = [ticketed(OPENING), ticketed(SILENT), ...rivals.map(unticketed)];
    expect(join(reports, CALL).deliveries.question).toBe("zero_playback");
  });

  it("cannot place a ticketed report, when it alone found the call", () => {
    const reports = [unticketed(OPENING), ticketed({ ...SILENT, sequence: 17 })];
    expect(join(reports, CALL)).toMatchObject({ connections: [{ session: "s1" }], joined: [] });
  });

  it("changes nothing but the unbound list, in any call and any order", () => {
    const forgery = fc.record({
      of: fc.nat(),
      at: fc.nat(),
      session: fc.constantFrom(null, null, "other"),
      sequence: fc.option(fc.integer({ min: 1, max: 30 }), { freq: 2 }),
      isSilent: fc.boolean(),
    });
    const forgeries = fc.array(forgery, { minLength: 1, maxLength: 30, size: "max" });
    const property = fc.property(fc.nat(), fc.boolean(), forgeries, (seed, hasTickets, forged) => {
      const timed = meteredCall(seed, 20).timed.sort((left, right) => left.atMs - right.atMs);
      const all = timed.map(({ piece }) => piece);
      const reports = all.filter((piece) => piece.kind === "caller-report");
      const honest = all.flatMap((piece) =>
        piece.kind !== "caller-report" ? [piece] : hasTickets ? [ticketed(piece)] : [],
      );
      const mixed = [...honest];
      forged.forEach(({ of, at, session, sequence, isSilent }, number) => {
        const real = reports[of % reports.length];
        const report = unticketed({
          ...real,
          id: `forged${number}`,
          session: session ?? real.session,
          sequence: sequence ?? real.sequence,
          segments: real.segments.map((one) => (isSilent ? unplayed(one.receivedMs) : one)),
        });
        mixed.splice(at % (mixed.length + 1), 0, report);
      });
      const kept = new Kept();
      for (const [at, piece] of mixed.entries()) kept.add([piece], at).judge(at - 5);
      kept.judge(Infinity, true);
      const verdicts = judge(mixed);
      expect({ ...verdicts, unbound_events: [] }).toEqual({ ...judge(honest), unbound_events: [] });
      expect(kept.verdicts).toEqual(verdicts);
    });
    fc.assert(property, {
      seed: 20261229,
      numRuns: Number(process.env.RUNS ?? 25),
      endOnFailure: true,
    });
  });
});
