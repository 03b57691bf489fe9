import { expect, it } from "vitest";
import { confirmedCall } from "../../support/call.js";
import { Kept } from "./kept.js";

it.each([
  [2, "with"],
  [-8, "with"],
  [2, "after"],
  [-8, "after"],
])("suggests the zone of a log line %i h off that comes %s its call", (hours, when) => {
  const call = confirmedCall().root(14_000);
  const { evidence } = call.reply(11_000 + hours * 3_600_000, { source: "logs" });
  const kept = new Kept().add(evidence.slice(0, -1), 1);
  if (when === "after") kept.judge(1);
  kept.add(evidence.slice(-1), 2).judge(2);
  kept.judge(2, true);
  expect(kept.verdicts.unbound_events).toMatchObject([{ ahead_minutes: hours * 60 }]);
  expect(kept.verdicts.unbound_events).toEqual(call.judge().unbound_events);
});
