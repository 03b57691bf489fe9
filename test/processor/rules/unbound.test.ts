import { expect, it } from "vitest";
import { type Bindable, eventsOfNoCall } from "../../../processor/rules/unbound.js";
import { CallScript } from "../../support/call.js";
import { report } from "../playback/support.js";
import { EVENTS, LOGS } from "./support.js";

const HOUR_MS = 3_600_000;
const piecesOf = ({ evidence }: CallScript) => evidence as Bindable[];

it("names an unbound question's source and tool, and gives it no resolution", () => {
  const [event] = eventsOfNoCall(piecesOf(new CallScript().ask(1000, EVENTS)), false);
  expect(event).toMatchObject({ source: "events", tool: "file_dispute" });
  expect(event).not.toHaveProperty("resolution");
});

it("tells events with one id apart by their times", () => {
  const same = { ...LOGS, id: "line" };
  const call = new CallScript({}, 0).reply(null, same).reply(1000, same).reply(9000, same);
  expect(eventsOfNoCall(piecesOf(call), false).map(({ id }) => id)).toEqual([
    "line.reply",
    "line.1000.reply",
    "line.9000.reply",
  ]);
});

it("blames the lack of trust only of a report, and only beside trusted ones", () => {
  const reportThatIs = (trusted: boolean) => report(1, [0, 5000], [], { trusted });
  const outline = (piece: Bindable, hasTrusted: boolean) =>
    eventsOfNoCall([piece], hasTrusted).map(({ source, reason }) => `${source} ${reason}`);
  expect([
    ...outline(reportThatIs(false), true),
    ...outline(reportThatIs(false), false),
    ...outline(reportThatIs(true), true),
    ...outline(piecesOf(new CallScript().reply(1000, EVENTS))[0], true),
  ]).toEqual([
    "caller untrusted_report",
    "caller fits_no_call",
    "caller fits_no_call",
    "events fits_no_call",
  ]);
});

it("suggests a zone that puts a line at a call's very edge, and the lowest of several", () => {
  const line = piecesOf(new CallScript({}, 0).reply(5 * HOUR_MS, LOGS));
  const ahead = (...startsMs: number[]) =>
    eventsOfNoCall(
      line,
      false,
      startsMs.map((fromMs) => ({ fromMs, toMs: fromMs + 1000 })),
    )[0].ahead_minutes;
  expect([ahead(0), ahead(-1000), ahead(0, HOUR_MS)]).toEqual([300, 300, 240]);
});
