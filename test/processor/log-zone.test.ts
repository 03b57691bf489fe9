import { describe, expect, it } from "vitest";
import { CoverageTally, describeCoverage } from "../../processor/coverage.js";
import { confirmedCall } from "../support/call.js";

const HOUR_MS = 3_600_000;

const stray = (offHours: number, source: "logs" | "events" = "logs") =>
  confirmedCall()
    .root(14_000)
    .reply(11_000 + offHours * HOUR_MS, { source })
    .judge();

const problemsOf = (verdicts: ReturnType<typeof stray>) => {
  const tally = new CoverageTally();
  tally.addVerdicts({ ...verdicts, turns: [] }, () => undefined);
  return describeCoverage(tally.counts).flatMap(({ problems }) => problems);
};

describe("a log line that misses its call", () => {
  it.each([
    [2, "2 h, being that much later"],
    [-8, "8 h, being that much earlier"],
    [0.5, "0.5 h, being that much later"],
    [5.75, "5.75 h, being that much later"],
    [-26, "26 h, being that much earlier"],
  ])("by %s hours says so, and suggests --log-zone", (hours, words) => {
    expect(stray(hours).unbound_events).toMatchObject([
      {
        resolution: "confirmed",
        ahead_minutes: hours * 60,
        reason: expect.stringMatching(new RegExp(`by ${words}.*--log-zone`)),
      },
    ]);
    expect(problemsOf(stray(hours))).toMatchObject([
      { kind: "log_zone", name: null, advice: expect.stringContaining("--log-zone") },
      { kind: "unbound", name: "logs" },
    ]);
  });

  it("prefers whole hours, where a long call would fit several", () => {
    const call = confirmedCall()
      .root(HOUR_MS)
      .ask(3.4 * HOUR_MS, { source: "logs" });
    expect(call.judge().unbound_events).toMatchObject([{ ahead_minutes: 180 }]);
  });

  it.each([[0.25], [1.1], [27], [2, "events"]] as const)(
    "by %s hours blames no zone",
    (hours, source = undefined) => {
      expect(stray(hours, source).unbound_events).toMatchObject([
        { resolution: "confirmed", reason: "It matches no one call of its conversation." },
      ]);
      expect(problemsOf(stray(hours, source))).toMatchObject([{ kind: "unbound" }]);
    },
  );
});
