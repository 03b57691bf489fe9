import { expect, it } from "vitest";
import { NO_VERDICTS } from "../../processor/model/verdict.js";
import { encodeRevision } from "../../store/codec/index.js";
import { splitByCall } from "../../store/sql/split.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";
import { DAY_MS } from "./support.js";

it("opens, of an open conversation's finished calls, only those that ended lately", () => {
  const bodies = [-20 * DAY_MS, -60_000, 0].map((afterMs) => {
    const { evidence } = confirmedCall({}, new CallScript({}, EPOCH_MS + afterMs)).root(14_000);
    const step = { evidence, moved: [], verdicts: NO_VERDICTS, withdrawn: [], packed: [] };
    return encodeRevision({ ...step, judgedAtMs: EPOCH_MS + afterMs, build: "old" });
  });
  const { calls } = splitByCall({ bodies, knownCalls: new Map(), isOpen: true, sinceMs: 0 });
  expect([...calls.values()].map(({ outline }) => outline.isOpen)).toEqual([false, true, true]);
});
