import { describe, expect, it } from "vitest";
import {
  objectivesWith,
  parseObjective,
  parseReportObjective,
  VANTAGES,
  WAITS,
} from "../../config/objectives.js";
import { METRICS } from "../../metrics/catalogue.js";

describe("an objective", () => {
  it.each([
    ["wait=answer", {}],
    [" target = 50% , within = 6.5s , wait = answer", { thresholdMs: 6500, target: 0.5 }],
    ["wait=answer,within=5s,within=6s", { thresholdMs: 6000 }],
    ["wait=answer,agent=cards, loans,target=off", { agent: "cards, loans", target: null }],
    ["wait=answer,vantage=caller,target=99.9%", { vantage: "caller", target: 0.999 }],
  ])("may be written %j", (text, fields) => {
    expect(parseObjective(text)).toStrictEqual({ wait: "answer", ...fields });
  });

  it.each([
    ["wait=answer,within=0s", "above 0"],
    ["wait=answer,target=0%", "above 0%"],
    ["wait=answer,target=100%", "no budget"],
  ])("may not be %j", (text, reason) => expect(() => parseObjective(text)).toThrow(reason));

  it("names the waits and vantages that the metrics count", () => {
    const { wait, vantage } = METRICS.objectiveTurns.labels;
    expect([WAITS, VANTAGES]).toEqual([wait.values, vantage.values]);
  });
});

describe("a report's objectives", () => {
  it("keep what a later one leaves out", () => {
    const given = ["wait=answer,within=6s", "wait=answer,target=99%,vantage=server"];
    expect(objectivesWith(given.map(parseReportObjective))).toMatchObject({
      first_audio: { thresholdMs: 2000, target: 0.95 },
      answer: { thresholdMs: 6000, target: 0.99 },
    });
  });

  it.each(["agent=cards", "vantage=caller", "target=off"])(
    "refuse %s, which they would ignore",
    (field) => {
      expect(() => parseReportObjective(`wait=answer,${field}`)).toThrow("are for the alerts");
    },
  );
});
