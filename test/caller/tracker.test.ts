import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { waitingFor } from "../../caller/call/floor.js";
import { eventsOf, readTrackerEvents, type TrackerEvent } from "../../caller/call/tracker.js";
import { TrackerLog } from "../../caller/call/tracker-log.js";
import { describeNeeding, samplePath, samples } from "../support/needs.js";

const said = (text: string): TrackerEvent => ({ kind: "transcript", text });

it("gives a line its events, though the next barged in before the tracker had them", () => {
  const log = new TrackerLog();
  log.beginReply(true, false);
  log.beginReply(true, true);
  log.update([said("one"), { kind: "turn-ended" }, said("two")]);
  expect([1, 2].map((reply) => log.eventsOf(reply).length)).toEqual([2, 1]);
});

it("bears with a tracker that fails now and then, and not with one that has gone", () => {
  const log = new TrackerLog();
  expect(log.problem).toContain("--id-header");
  log.update([said("one")]);
  const problems = [1, 2, 3, 4, 5].map(() => {
    log.failed("status 503");
    return log.problem;
  });
  expect(problems).toEqual([null, null, null, null, "status 503"]);
});

describeNeeding([samples], "the trackers of real calls", () => {
  const read = (name: string) =>
    JSON.parse(readFileSync(samplePath(`recordings/northgate-dispute/${name}.json`), "utf8"));

  it.each([
    "correction-recognises-gym",
    "normal-date-said-numerically",
    "normal-dispute-and-block-card",
    "recovery-ambiguous-then-amount",
  ])(
    "give the tools and transcripts that %s recorded, and let the caller speak after each turn",
    (id) => {
      const saved = read("results").conversations.find((one: any) => one.id === id);
      const events = readTrackerEvents(read(`trackers/${id}`).events);
      expect(saved.tool_calls).toMatchObject(eventsOf(events, "tool").map(({ call }) => call));
      expect(eventsOf(events, "transcript").map(({ text }) => text)).toEqual(
        saved.turns.flatMap((turn: any) => turn.extra.heard),
      );

      const ends = events.flatMap(({ kind }, at) => (kind === "turn-ended" ? at + 1 : []));
      const waits = ends.map((end, at) => {
        const turn = events.slice(ends[at - 1] ?? 0, end);
        const messages = eventsOf(turn, "message").length;
        return waitingFor(
          { owed: true, messages, ended: "yes", drained: true, quietForMs: 1, events: turn },
          1,
        );
      });
      expect(new Set(waits)).toEqual(new Set([null]));
    },
  );
});
