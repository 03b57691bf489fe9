import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { HOOK_ATTRIBUTE, HOOK_SCOPE, HOOK_SPAN } from "../../collector/sources/hook/names.js";
import { ATTRIBUTE, HOOK_FILE, HOOK_VERSION } from "../../collector/sources/rasa/names.js";
import { scratchDir } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { PYTHON_DIR } from "../support/programs/agent.js";
import { programPath } from "../support/programs/index.js";
import { python } from "../support/programs/needs.js";

const HOOK = fileURLToPath(new URL(`../../agents/${HOOK_FILE}`, import.meta.url));
const RUNNER = fileURLToPath(new URL("./run_hook.py", import.meta.url));
const SECRET = "SECRET-4111111111111111";

function runHook(...turns: object[]) {
  const project = scratchDir();
  cpSync(HOOK, join(project, "hooks", HOOK_FILE));
  const { status, stdout, stderr } = spawnSync(programPath("python"), ["-B", RUNNER, project], {
    input: JSON.stringify(turns),
    env: { ...process.env, PYTHONPATH: PYTHON_DIR },
    encoding: "utf8",
  });
  expect(status, stderr).toBe(0);
  expect(stdout + stderr).not.toContain(SECRET);
  const spans: any[] = JSON.parse(stdout);
  const named = (name: string) => spans.filter((span) => span.name.startsWith(name));
  /** Each span about a tool, as its turn, its name, and what it says. */
  const story = spans
    .filter(({ name }) => name !== "chat" && name !== HOOK_SPAN.alive)
    .map(({ turn, name, attributes }) =>
      [turn, name, attributes[HOOK_ATTRIBUTE.confirmed], attributes[HOOK_ATTRIBUTE.toolOutcome]]
        .filter((part) => part !== undefined)
        .join(" "),
    );
  return { spans, named, story, stderr };
}

// A tool of the stand-in does as its arguments say: see rasa/mantle/engine.py.
const turn = (...calls: unknown[]) => ({ calls });
const dispute = (does = {}) => ["file_dispute", { card: SECRET, ...does }];
const lookUp = (does = {}) => ["look_up", does];
const reply = (confirmed: unknown) => ["resolve_tool_confirmation", { confirmed }];
const returning = (result: object) => ({ returns: JSON.stringify({ ...result, card: SECRET }) });
const HANG_UP = { takes_ms: 400, hang_up_after_ms: 5 };

const ASKED = "1 request confirmation";
const ranAfterYes = (number: number, outcome: string) => [
  `${number} resolve confirmation true ${outcome}`,
  `${number} execute_tool file_dispute ${outcome}`,
];

describeNeeding([python], "the Rasa hook", () => {
  it("reports a question, its yes and the work in each turn's trace, and nothing else", () => {
    const { spans, stderr } = runHook(turn(dispute()), turn(reply(true)));
    const hookSpan = (turn: number, name: string, attributes: object) => ({
      scope: HOOK_SCOPE,
      turn,
      name,
      attributes: { [ATTRIBUTE.conversationId]: "c1", ...attributes },
    });
    const tool = { [HOOK_ATTRIBUTE.tool]: "file_dispute" };
    const succeeded = { [HOOK_ATTRIBUTE.toolOutcome]: "succeeded" };
    expect(spans.map(({ atMs, endMs, ...span }) => span)).toEqual([
      hookSpan(1, "chat", { "gen_ai.operation.name": "chat" }),
      hookSpan(1, HOOK_SPAN.alive, { [HOOK_ATTRIBUTE.version]: HOOK_VERSION }),
      hookSpan(1, HOOK_SPAN.request, tool),
      hookSpan(2, "chat", { "gen_ai.operation.name": "chat" }),
      hookSpan(2, HOOK_SPAN.resolve, { [HOOK_ATTRIBUTE.confirmed]: true, ...succeeded }),
      hookSpan(2, "execute_tool file_dispute", {
        "gen_ai.operation.name": "execute_tool",
        ...tool,
        ...succeeded,
      }),
    ]);
    expect(stderr).toBe("");
  });

  it.each([
    ["raises", { raises: SECRET }, "failed"],
    ["times out", { takes_ms: 60_000 }, "failed"],
    ["is running when the caller hangs up", HANG_UP, "unknown"],
    ["says that it failed", returning({ status: "failed" }), "failed"],
    ["is blocked", returning({ status: "blocked" }), "failed"],
    ["rejects its own arguments", returning({ error: "no", code: "invalid_arguments" }), "failed"],
    ["has no error to give", returning({ error: null }), "succeeded"],
  ])("keeps the yes when the tool %s", (_name, does, outcome) => {
    const { story, named } = runHook(turn(dispute(does)), turn(reply(true)));
    expect(story).toEqual([ASKED, ...ranAfterYes(2, outcome)]);
    expect("error.type" in named("execute_tool")[0].attributes).toBe(outcome === "failed");
  });

  it("keeps a yes whose tool had not begun when the caller hung up", () => {
    expect(runHook(turn(dispute()), turn(lookUp(HANG_UP), reply(true))).story).toEqual([
      ASKED,
      "2 execute_tool look_up unknown",
      "2 resolve confirmation true not_run",
    ]);
  });

  it("reports a no, with no work", () => {
    const { story } = runHook(turn(dispute()), turn(reply(false)));
    expect(story).toEqual([ASKED, "2 resolve confirmation false not_run"]);
  });

  it("reports the yes to a question that it could not see", () => {
    const { story } = runHook({ paused_by_step: dispute({ raises: "no" }), ...turn(reply(true)) });
    expect(story).toEqual(["1 resolve confirmation true failed", "1 execute_tool failed"]);
  });

  it("takes nothing that the engine refused or discarded for a reply or a run", () => {
    const { story } = runHook(
      turn(dispute(), reply(true)),
      turn(reply("true"), reply(undefined), dispute(), ["close_card", {}]),
      { discarded: [reply(true)], ...turn() },
      turn(reply(true)),
      turn(reply(true), reply(false)),
      turn(dispute({ is_invalid: true })),
      turn(reply(true)),
    );
    expect(story).toEqual([ASKED, ...ranAfterYes(4, "succeeded"), "6 request confirmation"]);
  });

  it("makes no yes or run out of a hang-up that cut a question or a discarded reply", () => {
    const { story } = runHook(
      turn(dispute(), lookUp(HANG_UP), reply(true)),
      { sender_id: "c2", hangs_up_first: true, ...turn(dispute()) },
      { sender_id: "c3", hangs_up_first: true, discarded: [reply(true)], ...turn(["hangup", {}]) },
    );
    expect(story).toEqual([ASKED, "1 execute_tool look_up unknown"]);
  });

  it("puts a model's time before its tools', and each tool's after the one before", () => {
    const calls = [["hangup", {}], ["listen", {}], lookUp({ takes_ms: 120 }), ["rate", {}]];
    const { named, story } = runHook({ model_ms: 80, calls });
    expect(story).toEqual(["1 execute_tool look_up succeeded", "1 execute_tool rate succeeded"]);
    const [chat, first, second] = [...named("chat"), ...named("execute_tool")];
    expect(chat.endMs - chat.atMs).toBeGreaterThan(79);
    expect(first.atMs).toBeGreaterThanOrEqual(chat.endMs);
    expect(first.endMs - chat.atMs).toBeGreaterThan(150);
    expect(second.atMs - chat.atMs).toBeGreaterThan(150);
  });

  it("keeps conversations apart", () => {
    const other = { sender_id: "c2", ...turn(["close_card", {}]) };
    const { story } = runHook(turn(dispute()), other, turn(reply(true)));
    expect(story.slice(2)).toEqual(ranAfterYes(3, "succeeded"));
  });

  it("takes no other result for a question, whatever its shape", () => {
    const values = [
      "",
      "awaiting_confirmation",
      '"awaiting_confirmation"',
      '[{"status": "awaiting_confirmation"}]',
      '{"order": {"status": "awaiting_confirmation"}}',
      '{"status": ["failed"], "error": {}}',
      "[".repeat(100_000),
    ];
    const { story, stderr } = runHook(turn(...values.map((returns) => lookUp({ returns }))));
    expect(story).toEqual(values.map(() => "1 execute_tool look_up succeeded"));
    expect(stderr).toBe("");
  });

  it("logs a payload that it cannot read by the error's type, and carries on", () => {
    const broken = { hangs_up_first: true, ...turn(["resolve_tool_confirmation", SECRET]) };
    const { story, stderr } = runHook({ sender_id: "c2", ...broken }, turn(dispute()));
    expect(stderr).toBe("The deadair hook failed with AttributeError\n");
    expect(story).toEqual(["2 request confirmation"]);
  });

  it("says that it is alive on any result, at most once in five minutes", () => {
    const turns = [0, 1, 280, 300, 580, 700].map((at_seconds) => ({
      at_seconds,
      ...turn(lookUp()),
    }));
    const alive = runHook(...turns).named(HOOK_SPAN.alive);
    expect(alive.map(({ turn }) => turn)).toEqual([1, 4, 6]);
  });

  it("says nothing of a text chat, and goes on with a call", () => {
    const chat = { sender_id: "chat", is_voice: false };
    const { spans } = runHook(
      { ...chat, ...turn(dispute(HANG_UP)) },
      { ...chat, ...turn(reply(true)) },
      turn(dispute()),
    );
    expect(spans.map(({ turn }) => turn)).toEqual([3, 3, 3]);
  });
});
