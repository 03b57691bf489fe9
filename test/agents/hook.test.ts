import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import {
  ATTRIBUTE,
  HOOK_ATTRIBUTE,
  HOOK_SCOPE,
  HOOK_SPAN,
} from "../../collector/sources/rasa/names.js";
import { scratchDir } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { PYTHON_DIR } from "../support/programs/agent.js";
import { programPath } from "../support/programs/index.js";
import { python } from "../support/programs/needs.js";

const HOOK = fileURLToPath(new URL("../../agents/deadair_hook.py", import.meta.url));
const RUNNER = fileURLToPath(new URL("./run_hook.py", import.meta.url));
const SECRET = "SECRET-4111111111111111";

function runHook(payloads: object[], hook = HOOK) {
  const { status, stdout, stderr } = spawnSync(programPath("python"), ["-B", RUNNER, hook], {
    input: JSON.stringify(payloads.map((payload) => ({ sender_id: "c1", ...payload }))),
    env: { ...process.env, PYTHONPATH: PYTHON_DIR },
    encoding: "utf8",
  });
  expect(status, stderr).toBe(0);
  expect(stdout + stderr).not.toContain(SECRET);
  const all: any[] = JSON.parse(stdout);
  const alive = all.filter((span) => span.name === HOOK_SPAN.alive);
  return { spans: all.filter((span) => !alive.includes(span)), alive, stderr };
}

const ask = {
  tool_name: "file_dispute",
  arguments: { card: SECRET },
  value: JSON.stringify({ status: "awaiting_confirmation", message: SECRET }),
};

const reply = (confirmed: unknown, result: unknown, is_error = false) => ({
  tool_name: "resolve_tool_confirmation",
  arguments: { confirmed },
  value: typeof result === "string" ? result : JSON.stringify(result),
  is_error,
});

const hookSpan = (name: string, attributes: object) => ({
  scope: HOOK_SCOPE,
  name,
  inTurn: true,
  attributes: { [ATTRIBUTE.conversationId]: "c1", ...attributes },
});

const resolved = (confirmed: boolean, outcome: string) =>
  hookSpan(HOOK_SPAN.resolve, {
    [HOOK_ATTRIBUTE.confirmed]: confirmed,
    [HOOK_ATTRIBUTE.toolOutcome]: outcome,
  });

describeNeeding([python], "the Rasa hook", () => {
  it("reports a question and its yes in the turn's trace, without arguments or results", () => {
    const { spans } = runHook([ask, reply(true, { status: "succeeded", card: SECRET })]);
    expect(spans).toEqual([
      hookSpan(HOOK_SPAN.request, { [HOOK_ATTRIBUTE.tool]: "file_dispute" }),
      resolved(true, "succeeded"),
    ]);
  });

  it("tells a tool that did not run, one that failed, and one that answered in plain text", () => {
    const { spans } = runHook([
      reply(false, { status: "declined" }),
      reply(true, `Timed out on ${SECRET}`, true),
      reply(true, { status: "failed", error: SECRET }),
      reply(true, "Filed."),
      reply(true, { reference: 7, error: null }),
    ]);
    expect(spans).toEqual([
      resolved(false, "not_run"),
      resolved(true, "failed"),
      resolved(true, "failed"),
      resolved(true, "succeeded"),
      resolved(true, "succeeded"),
    ]);
  });

  it("resolves nothing when the engine rejects the reply, or the reply is no boolean", () => {
    const rejection = { error: "No confirmation is pending." };
    const { spans } = runHook([
      reply(true, rejection),
      reply(false, rejection, true),
      reply("true", {}),
      reply(undefined, {}),
    ]);
    expect(spans).toEqual([]);
  });

  it("takes no other result for a question, whatever its shape", () => {
    const values = [
      "",
      "awaiting_confirmation",
      '"awaiting_confirmation"',
      '[{"status": "awaiting_confirmation"}]',
      '{"order": {"status": "awaiting_confirmation"}}',
      "[".repeat(100_000),
      null,
    ];
    const { spans, stderr } = runHook(values.map((value) => ({ tool_name: "look_up", value })));
    expect({ spans, stderr }).toEqual({ spans: [], stderr: "" });
  });

  it("logs a payload that it cannot read by the error's type, and carries on", () => {
    const { spans, stderr } = runHook([{ ...reply(true, {}), arguments: SECRET }, ask]);
    expect(stderr).toBe("The deadair hook failed with AttributeError\n");
    expect(spans.map((span) => span.name)).toEqual([HOOK_SPAN.request]);
  });

  it("says that it is alive on any result, at most once in five minutes", () => {
    const at = (at_seconds: number) => ({
      tool_name: "look_up",
      value: "{}",
      sender_id: `at ${at_seconds}`,
      at_seconds,
    });
    const { alive } = runHook([0, 1, 299, 300, 599, 700].map(at));
    expect(alive).toEqual(
      ["at 0", "at 300", "at 700"].map((id) =>
        hookSpan(HOOK_SPAN.alive, { [ATTRIBUTE.conversationId]: id }),
      ),
    );
  });

  it("leaves out the channels that a project lists as text", () => {
    const edited = join(scratchDir(), "deadair_hook.py");
    writeFileSync(edited, readFileSync(HOOK, "utf8").replace("= set()", '= {"rest"}'));
    const { spans } = runHook([{ ...ask, sender_id: "chat", channel: "rest" }, ask], edited);
    expect(spans.map((span) => span.attributes[ATTRIBUTE.conversationId])).toEqual(["c1"]);
  });
});
