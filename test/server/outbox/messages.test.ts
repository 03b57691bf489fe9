import { describe, expect, it } from "vitest";
import { readTraces } from "../../../collector/otlp/traces.js";
import type { Change } from "../../../processor/model/revision.js";
import { NO_VERDICTS, type Verdicts } from "../../../processor/model/verdict.js";
import { findingUpdates } from "../../../processor/publish/findings.js";
import { type OutboxSettings, outboxMessages } from "../../../server/outbox/index.js";
import { packSpans, verdictSpanUrl } from "../../../server/outbox/verdict-spans.js";
import { CallScript, confirmedCall, type Said } from "../../support/call.js";

const SILENT = { sent: 0 };
const ORIGIN = { traceId: "ab".repeat(16) };

const call = (origin = {}) => new CallScript({ ...ORIGIN, ...origin });
const asked = (question: Said) =>
  call().greeting().input(5000).turn(5020, 7010).ask(5990).say(6000, 7000, question).judge();
const confirmed = (question: Said, origin = {}) => confirmedCall(question, call(origin)).judge();

function bodies(settings: OutboxSettings, ...history: Verdicts[]) {
  const added = history.at(-1) as Verdicts;
  const earlier = history.slice(0, -1);
  const change: Change = {
    added,
    removed: earlier.at(-1) ?? NO_VERDICTS,
    callOf: () => added.calls[0],
    earlier: (section, { id }) =>
      earlier.flatMap((step) => step[section].filter((verdict) => verdict.id === id) as any) as any,
  };
  return outboxMessages(change, findingUpdates(change), settings).map(({ body }) =>
    JSON.parse(body),
  );
}

const notices = (...history: Verdicts[]) => bodies({ webhook: "set" }, ...history);
const spans = (...history: Verdicts[]) => bodies({ exportVerdicts: "set" }, ...history);
const attributesOf = (span: any) =>
  Object.fromEntries(span.attributes.map(({ key, value }: any) => [key, Object.values(value)[0]]));

it("queues nothing when no destination is set", () => {
  expect(bodies({}, confirmed(SILENT))).toEqual([]);
});

describe("webhook notices", () => {
  it("announce a silent question, then its yes, then its retraction, under one id", () => {
    const [found] = notices(asked(SILENT));
    expect(found).toMatchObject({
      event: "finding",
      conversation_id: "c1",
      trace_id: ORIGIN.traceId,
      call_id: "channel-1",
      tool: "file_dispute",
      delivery: "no_first_audio",
      accepted_undelivered: false,
    });
    expect(notices(asked(SILENT), confirmed(SILENT))).toMatchObject([
      { event: "accepted", id: found.id, accepted_undelivered: true, tool_outcome: "unknown" },
    ]);
    expect(notices(confirmed(SILENT), confirmed({}))).toMatchObject([
      { event: "retracted", id: found.id, text: expect.stringMatching(/^Retracted/) },
    ]);
  });

  it("come once when the yes is known along with the finding, with a link to the call", () => {
    const settings = { webhook: "set", publicUrl: "https://deadair.example/" };
    const [notice, ...others] = bodies(settings, confirmed(SILENT));
    expect(others).toEqual([]);
    expect(notice.url).toBe(`https://deadair.example/calls/${ORIGIN.traceId}#${notice.id}`);
    expect(notice.text).toBe(
      "A caller said yes to `bank`'s confirmation of `file_dispute`, which was not delivered: " +
        `no speech was produced (\`voice\`). The tool may have run. Conversation \`c1\`, turn 2. ${notice.url}`,
    );
  });

  it("take back a yes while the finding stands", () => {
    expect(notices(confirmed(SILENT), asked(SILENT))).toMatchObject([{ event: "revised" }]);
  });

  it("do not deny a yes that is only put in doubt", () => {
    const late = confirmedCall(SILENT, call());
    const turn = late.evidence.findLast(({ kind }) => kind === "turn");
    Object.assign(turn as object, { index: 4 });
    expect(notices(confirmed(SILENT), late.judge())).toMatchObject([
      { event: "revised", text: expect.stringMatching(/^Revised: the yes to .* is in doubt/) },
    ]);
  });

  it("say when a yes came before a question that was sent", () => {
    const early = call().greeting().input(5000).turn(5020, 7010).ask(5990).say(6000, 7000);
    expect(notices(early.input(5500).turn(7020, 9000).reply(7700).judge())).toMatchObject([
      { event: "accepted", text: expect.stringContaining(": the yes came before it began") },
    ]);
  });

  it("announce a yes to a question that was interrupted before any speech", () => {
    const verdicts = confirmedCall(SILENT, call()).bargeIn(6500).judge();
    expect(notices(verdicts)).toMatchObject([{ event: "accepted", delivery: "interrupted" }]);
  });

  it.each([
    ["a delivered question", [confirmed({})]],
    ["an unverified question", [confirmed({ synthesis: false, transmission: false })]],
    ["a silent answer", [call().input(5000).turn(5020, 7010).say(6000, 7000, SILENT).judge()]],
    [
      "a revision that changes nothing announced",
      [asked(SILENT), asked({ sent: 0, generated: 9 })],
    ],
  ])("keep quiet about %s", (_, history) => {
    expect(notices(...history)).toEqual([]);
  });

  it("keep names from mentioning, linking or formatting in chat, and exact in the fields", () => {
    const agent = "<!channel> `@all`\n[x](http://a.example) & \u202e*b*";
    const [notice] = notices(confirmed(SILENT, { agent }));
    expect(notice.agent).toBe(agent);
    expect(notice.text).toContain("`&lt;!channel&gt;  @all  [x](http://a.example) &amp;  *b*`'s");
  });

  it("say when the call was synthetic", () => {
    expect(notices(confirmed(SILENT, { synthetic: true }))[0].text).toMatch(/^Synthetic call\. /);
  });
});

describe("verdict spans", () => {
  it("sit under the asking turn in the call's trace, and are errors for a finding", () => {
    const verdicts = confirmed(SILENT);
    const [span, ...others] = spans(verdicts);
    expect(others).toEqual([]);
    expect(span).toMatchObject({
      traceId: ORIGIN.traceId,
      parentSpanId: verdicts.turns[1]?.id,
      name: "confirmation accepted undelivered",
      startTimeUnixNano: `${verdicts.confirmations[0]?.at_ms}000000`,
      status: { code: 2, message: verdicts.confirmations[0]?.reason },
    });
    expect(attributesOf(span)).toMatchObject({
      "deadair.delivery": "no_first_audio",
      "deadair.accepted_undelivered": true,
      "gen_ai.tool.name": "file_dispute",
      "gen_ai.conversation.id": "c1",
    });
  });

  it("cover healthy confirmations, and other messages only when they are findings", () => {
    const verdicts = confirmedCall({}, call())
      .input(20_000)
      .turn(20_020, 22_000)
      .say(21_000, 21_900, SILENT)
      .judge();
    expect(spans(verdicts).map(({ name, status }) => [name, status.code])).toEqual([
      ["confirmation sent", undefined],
      ["answer no_first_audio", 2],
    ]);
  });

  it("add a span with a new id for each revision that matters, and for a retraction", () => {
    const history = [asked(SILENT), confirmed(SILENT), asked(SILENT), NO_VERDICTS];
    const all = history.flatMap((_, step) => spans(...history.slice(0, step + 1)));
    expect(all.map((span) => attributesOf(span)["deadair.revision"])).toEqual([0, 1, 2, 3]);
    expect(new Set(all.map((span) => span.spanId)).size).toBe(4);
    expect(all.at(-1)).toMatchObject({ name: "confirmation retracted", status: {} });
    expect(spans(asked(SILENT), asked(SILENT))).toEqual([]);
  });

  it("are valid OTLP, and are ignored if they come back in", () => {
    const url = verdictSpanUrl("http://tempo.example:4318");
    const request = packSpans(spans(confirmed(SILENT)).map((span) => JSON.stringify(span)));
    expect(url).toBe("http://tempo.example:4318/v1/traces");
    expect(readTraces(Buffer.from(request), "json", { questions: [] })).toMatchObject({
      evidence: [],
      ignored: 1,
      malformed: 0,
    });
  });
});
