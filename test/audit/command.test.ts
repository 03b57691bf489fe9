import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, it } from "vitest";
import { simulateCall, simulateCalls, toOtlpJson } from "../../simulator/simulate.js";
import { BIN, deadair } from "../support/cli.js";
import { expectCallToMatch } from "../support/expected.js";
import {
  ANSWER,
  audioMissing,
  conversation,
  paused,
  QUESTION,
  resolved,
  SILENT,
  turn,
} from "../support/recorded.js";
import { auditJson, callWith, jsonLines, saved } from "./run-audit.js";

const run = (...conversations: object[]) => saved({ conversations });
const CLEAR = { turns: [turn([QUESTION]), turn([ANSWER])], events: [] };

describe("review", () => {
  it("is not required when every question was sent", async () => {
    const { code, stdout } = await deadair(["audit", saved(callWith("sent"))]);
    expect(stdout).toMatch(/^Clear: 1 call, 1 confirmation\n/);
    expect(code).toBe(0);
  });

  it("is not required of a run whose questions had audio", async () => {
    expect(await auditJson([run(conversation(CLEAR))])).toMatchObject({
      code: 0,
      result: { review_required: false },
    });
  });

  it("is required when a yes followed a silent question", async () => {
    const call = simulateCall({ question: "silent" });
    const { code, result } = await auditJson([saved(toOtlpJson(call.spans))]);
    expectCallToMatch(result, call.expected);
    expect(result.confirmations[0].accepted_undelivered).toBe(true);
    expect([code, result.review_required]).toEqual([1, true]);
  });

  it("is required when no confirmation was found, and says how to get a source", async () => {
    const { spans } = simulateCall({ question: "sent" });
    const withoutHook = spans.filter(({ scope }) => scope !== "deadair.hook");
    const { code, stdout } = await deadair(["audit", saved(toOtlpJson(withoutHook))]);
    expect(stdout).toContain("No confirmation was found");
    expect(stdout).toMatch(/no_source.*What to do: Add the hook/s);
    expect(code).toBe(1);
  });

  it("is required of a run with no conversations", async () => {
    expect((await auditJson([run()])).code).toBe(1);
  });

  it("is required when an event binds to nothing, which is listed as the file has it", async () => {
    const event = audioMissing({ text: ANSWER, level: "warning" });
    const { code, result } = await auditJson([run(conversation({ ...CLEAR, events: [event] }))]);
    expect(result.confirmations).toMatchObject([{ finding: "audio_recorded_in_turn" }]);
    expect(result.unbound_events).toEqual([
      { case: "lost-card", event, finding: "event_cannot_be_bound_to_one_confirmation" },
    ]);
    expect(code).toBe(1);
  });

  it("is required when a log line belongs to no call", async () => {
    const line = { event: "mantle.tool_confirmation.confirmed", conversation_id: "elsewhere" };
    const { code, result } = await auditJson([saved(callWith("sent")), saved(jsonLines([line]))]);
    expect(result.unbound_events).toMatchObject([{ conversation_id: "elsewhere", kind: "reply" }]);
    expect(code).toBe(1);
  });

  it("is required when a run's tracker has none of its confirmations", async () => {
    const tracker = saved({ sender_id: "c1", events: [] });
    const { code, result } = await auditJson([run(conversation(CLEAR)), tracker]);
    expect(result.confirmations[0].conflicts).toHaveLength(1);
    expect(code).toBe(1);
  });
});

describe("flags", () => {
  it("--question finds a question asked again, ignoring case and spacing", async () => {
    const again = "क्या मैं  कार्ड BLOCK कर दूँ?";
    const file = run(
      conversation({
        turns: [turn([QUESTION]), turn([again], SILENT), turn([ANSWER])],
        tool_calls: [paused(1), resolved(3)],
        events: [audioMissing({ text: again })],
      }),
    );
    const { result } = await auditJson([file, "--question", "मैं कार्ड block", "--question", "zzz"]);
    expect(result.confirmations).toMatchObject([
      { confirmation_turn: 1, resolution: "none" },
      { confirmation_turn: 2, accepted_undelivered: true },
    ]);
  });

  it.each([
    ["--format", "xml"],
    ["--tolerance", "3"],
    ["--question", " "],
  ])("%s refuses %j by name", async (flag, value) => {
    const { code, stderr } = await deadair(["audit", run(), flag, value]);
    expect(stderr).toMatch(new RegExp(`^error: option '${flag} [^\\n]+\\n$`));
    expect(code).toBe(2);
  });
});

describe("the text output", () => {
  it("puts a yes to an undelivered question first, with its reason and what would change it", async () => {
    const doubtful = conversation({ id: "doubtful", conversation_id: "c2", events: [] });
    const clear = conversation({ ...CLEAR, id: "fine", conversation_id: "c3" });
    const unbound = conversation({
      ...CLEAR,
      id: "odd",
      conversation_id: "c4",
      events: [{ text: "?" }],
    });
    const { stdout } = await deadair(["audit", run(clear, doubtful, unbound, conversation())]);
    await expect(stdout).toMatchFileSnapshot("./recorded-run.txt");
  });

  it("says that server waits leave out end-of-speech detection", async () => {
    const { stdout } = await deadair(["audit", saved(callWith("silent"))]);
    expect(stdout.replace(/\s+/g, " ")).toMatch(
      /ACCEPTED UNDELIVERED.* WAITS Vantage: server .*leave out end-of-speech detection.* COVERAGE .* SCOPE /,
    );
  });

  it("lists every finding, and only some of the confirmations that need no review", async () => {
    const many = (count: number, fields: object) =>
      Array.from({ length: count }, (_, nth) => conversation({ ...fields, id: `case-${nth}` }));
    const { stdout } = await deadair(["audit", run(...many(25, {}), ...many(23, CLEAR))]);
    expect(stdout.match(/ACCEPTED UNDELIVERED/g)).toHaveLength(25);
    expect(stdout).toContain("And 3 more, which --format json lists.");
  });
});

it.each(["text", "json"])(
  "keeps a file's control characters out of the %s output",
  async (format) => {
    const hostile = "\u001b[2J\u009b31m\u0007\r\u007f\u202eMARK";
    const events = [
      audioMissing({ text: hostile, [hostile]: 1 }),
      audioMissing({ utterance_id: hostile }),
    ];
    const tool_calls = [paused(1, { tool: hostile }), resolved(2, { tool: hostile })];
    const conversations = [conversation({ id: hostile, events, tool_calls })];
    const traces = `${jsonLines([callWith("silent", { agent: hostile, conversationId: hostile })])}{"res`;
    const files = [saved({ conversations }), saved(traces, "name\u001b[2J")];
    const { stdout } = await deadair(["audit", "--format", format, ...files]);
    expect(stdout).toContain("\\u001b[2J\\u009b31m");
    expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
    if (format === "json") expect(JSON.parse(stdout).unbound_events[0].event.text).toBe(hostile);
  },
);

it("gives the same result when files are repeated or reordered", async () => {
  const { spans } = simulateCall({ question: "silent" });
  const [early, late] = [spans.slice(0, 9), spans.slice(9)].map((part) => saved(toOtlpJson(part)));
  const results = run(conversation());
  const once = await auditJson([results, early, late]);
  expect(once.result.calls).toHaveLength(2);
  expect((await auditJson([late, results, early, results, late])).stdout).toBe(once.stdout);
});

it("keeps its exit code, and stays quiet, when the reader stops early", async () => {
  const calls = [...simulateCalls(200, { question: "silent" })];
  const file = saved(jsonLines(calls.map(({ spans }) => toOtlpJson(spans))));
  const child = spawn(process.execPath, [BIN, "audit", "--format", "json", file]);
  child.stdout.once("data", () => child.stdout.destroy());
  const [stderr, [code]] = await Promise.all([child.stderr.toArray(), once(child, "exit")]);
  expect([stderr.join(""), code]).toEqual(["", 1]);
});
