import { describe, expect, it } from "vitest";
import { Batch } from "../../../collector/batch.js";
import { readTraces } from "../../../collector/otlp/traces.js";
import { TraceJoin } from "../../../collector/sources/trace-join.js";
import { judge } from "../../../processor/judge.js";
import type { Work } from "../../../processor/model/evidence.js";
import { json, span, TRACE_ID, traces, turn } from "../support/otlp.js";

const tool = (name: string) => {
  const attributes = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name };
  return traces([span("run", { ...attributes, "rasa.conversation.id": undefined })], "openai");
};
const VOICE = traces([turn()]);
const JOINED = { kind: "work", origin: { conversationId: "c1", traceId: TRACE_ID } };
const UNBOUND = { conversation_id: TRACE_ID, kind: "reply", source: "tool", tool: "pay" };

const reader = (traceJoin: TraceJoin) => (request: object) =>
  readTraces(json(request), "json", { traceJoin }).evidence;

/** Copies of a piece, each in a trace of its own. */
const inOtherTraces = <Piece extends { origin: object }>(piece: Piece, length: number) =>
  Array.from({ length }, (_, at) => ({ ...piece, origin: { ...piece.origin, traceId: `${at}` } }));

describe("work that names no conversation", () => {
  it("joins a call that came before", () => {
    const read = reader(TraceJoin.live(["pay"]));
    read(VOICE);
    expect(read(tool("pay"))).toMatchObject([JOINED]);
  });

  it("waits for its call, and is given once", () => {
    const read = reader(TraceJoin.live(["pay"]));
    expect(read(tool("lookup"))).toEqual([]);
    expect(read(VOICE)).toMatchObject([{ kind: "turn" }, JOINED]);
    expect(read(VOICE)).toHaveLength(1);
  });

  it("does not take another service's work for a call", () => {
    const read = reader(TraceJoin.live());
    read(traces([span("chat", { "gen_ai.operation.name": "chat" })], "openai"));
    expect(read(tool("lookup"))).toEqual([]);
  });

  it("is unbound at once if it is a confirmed tool's run, as after a restart, and joins later", () => {
    const read = reader(TraceJoin.live(["pay"]));
    expect(judge(read(tool("pay")))).toMatchObject({ calls: [], unbound_events: [UNBOUND] });
    expect(read(VOICE)).toMatchObject([{ kind: "turn" }, JOINED]);
  });

  it("is unbound in files only if none of them has its call", () => {
    const [alone, withCall] = [[tool("pay")], [tool("pay"), VOICE]].map((requests) => {
      const join = TraceJoin.ofFiles(["pay"]);
      return judge([...requests.flatMap(reader(join)), ...join.takeUnbound()]).unbound_events;
    });
    expect(alone).toMatchObject([UNBOUND]);
    expect(withCall).toEqual([]);
  });

  it("waits only among so many, past which a confirmed tool's run is unbound", () => {
    const join = TraceJoin.ofFiles(["pay"]);
    const read = reader(join);
    read(tool("pay"));
    const work = { kind: "work", operation: "model", origin: {} } as Work;
    join.complete(new Batch(), inOtherTraces(work, 200_000));
    expect(read(VOICE)).toHaveLength(1);
    expect(join.takeUnbound()).toMatchObject([{ tool: "pay" }]);
  });

  it("joins a call that was forgotten among many, once that call goes on", () => {
    const join = TraceJoin.live();
    const read = reader(join);
    const others = new Batch();
    others.evidence.push(...inOtherTraces(read(VOICE)[0] as Work, 40_000));
    join.complete(others, []);
    expect(read(tool("lookup"))).toEqual([]);
    expect(read(VOICE)).toMatchObject([{ kind: "turn" }, JOINED]);
  });
});

describe("a confirmed tool's run that names its conversation, in a trace with no voice spans", () => {
  const run = (scope: string, name = "pay", fields = {}) => {
    const attributes = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name };
    return traces([span("execute_tool", attributes, fields)], scope);
  };

  describe.each([TraceJoin.live, TraceJoin.ofFiles])("%o", (makeJoin) => {
    const judged = (...requests: object[]) => {
      const join = makeJoin(["pay"]);
      const evidence = [...requests.flatMap(reader(join)), ...join.takeUnbound()];
      return judge(evidence, { confirmTools: ["pay"] });
    };

    it.each(["pay", " pay\n"])("is an unbound yes if the hook reports it, as %j", (name) => {
      expect(judged(run("deadair.hook", name))).toMatchObject({
        calls: [],
        unbound_events: [{ ...UNBOUND, conversation_id: "c1", resolution: "confirmed" }],
      });
    });

    it("is nothing from another scope, as it may be a text chat's, or of another tool", () => {
      const verdicts = judged(run("openai"), run("deadair.hook", "lookup"));
      expect(verdicts).toMatchObject({ calls: [], unbound_events: [] });
    });

    it("is one yes of its conversation's call, whether that is in this trace or another", () => {
      for (const traceId of [TRACE_ID, "b".repeat(32)]) {
        expect(judged(run("deadair.hook", "pay", { traceId }), VOICE)).toMatchObject({
          confirmations: [{ trace_id: TRACE_ID, tool: "pay", resolution: "confirmed" }],
          unbound_events: [],
        });
      }
    });
  });
});

describe("a hook's heartbeat", () => {
  const alive = (attributes = {}) => traces([span("hook alive", attributes)], "deadair.hook");
  const judged = (...requests: object[]) => judge(requests.flatMap(reader(TraceJoin.live())));
  const outdated = (...requests: object[]) =>
    judged(...requests).gaps.filter(({ kind }) => kind === "outdated_hook");

  it("says that the hook is out of date only if it gives no version, or an earlier one", () => {
    expect(outdated(alive(), VOICE)).toMatchObject([{ name: "deadair_hook.py" }]);
    expect(outdated(VOICE, alive({ "deadair.hook_version": 1 }))).toHaveLength(1);
    expect(outdated(VOICE, alive({ "deadair.hook_version": 2 }))).toEqual([]);
    expect(outdated(VOICE, alive({ "deadair.hook_version": 3 }))).toEqual([]);
  });

  it("makes no call, however old the hook", () => {
    expect(judged(alive())).toMatchObject({ calls: [], gaps: [], unbound_events: [] });
  });
});
