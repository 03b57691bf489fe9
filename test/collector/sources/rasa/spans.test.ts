import { describe, expect, it } from "vitest";
import { questionMatcher } from "../../../../collector/wording.js";
import {
  event,
  PARENT_ID,
  readBoth,
  SECRET,
  SPAN_ID,
  span,
  T0,
  TRACE_ID,
  traces,
  turn,
} from "../../support/otlp.js";

const read = (one: object, questions?: string[]) => readBoth(traces([one]), { questions }).evidence;
const readHook = (one: object) => readBoth(traces([one], "deadair.hook")).evidence;
const bytes = { "audio.bytes.total": 800 };
const error = { status: { code: 2, message: SECRET } };

describe("a call's origin", () => {
  it("comes from the resource and the span, and is one object for the call", () => {
    const resource = {
      "service.version": "7",
      "rasa.version": "3.21.0",
      "deadair.voice": "aura",
      "deadair.synthetic": "true",
    };
    const one = span("voice call", { "voice.channel.call_id": "CA1" });
    const [first, second] = readBoth(traces([one, one], "rasa.voice", resource)).evidence;
    expect(first.origin).toEqual({
      conversationId: "c1",
      traceId: TRACE_ID,
      callId: "CA1",
      agent: "bank",
      serviceVersion: "7",
      frameworkVersion: "3.21.0",
      voice: "aura",
      synthetic: true,
    });
    expect(second.origin).toBe(first.origin);
  });

  it("is never shared by two conversations in one trace", () => {
    const spans = ["a", "b", "a"].map((id) => span("voice call", { "rasa.conversation.id": id }));
    const { evidence } = readBoth(traces(spans));
    expect(evidence.map(({ origin }) => origin.conversationId)).toEqual(["a", "b", "a"]);
  });

  it("falls back to the trace id without a conversation id, and reports the drift", () => {
    expect(read(span("voice call", { "rasa.conversation.id": undefined }))).toMatchObject([
      { kind: "root", origin: { conversationId: TRACE_ID } },
      { kind: "drift", id: `${SPAN_ID}.1`, name: "rasa.conversation.id" },
    ]);
  });

  it("keeps two overlong conversation ids apart, within the limit", () => {
    const [a, b] = ["a", "b"].map(
      (end) =>
        read(span("voice call", { "rasa.conversation.id": "x".repeat(999) + end }))[0].origin,
    );
    expect(a.conversationId).toHaveLength(256);
    expect(a.conversationId).not.toBe(b.conversationId);
  });

  it("bounds a name, and takes control characters out of it", () => {
    const resource = { "service.name": `é\u001b[2J\0${"x".repeat(999)}` };
    const [{ origin }] = readBoth(traces([turn()], "rasa.voice", resource)).evidence;
    expect(origin.agent).toBe(`é\uFFFD[2J\uFFFD${"x".repeat(122)}`);
  });
});

describe("the root", () => {
  it("names the channel, the providers and the language", () => {
    const attributes = {
      "voice.channel.name": "twilio",
      "voice.asr.provider": "azure",
      "voice.tts.provider": "rime",
      "voice.locale": "de",
    };
    expect(read(span("voice call", attributes))).toMatchObject([
      {
        endMs: T0 + 1000,
        channel: "twilio",
        asrProvider: "azure",
        ttsProvider: "rime",
        language: "de",
      },
    ]);
  });

  it.each([
    ["the caller hung up", [event("voice.disconnect", 500)], T0 + 500],
    [
      "the agent hung up",
      [event("voice.hangup_requested", 400), event("voice.disconnect", 500)],
      null,
    ],
    [
      "the caller was first",
      [event("voice.disconnect", 5), event("voice.hangup_requested", 6)],
      T0 + 5,
    ],
    ["the socket just closed", [], null],
  ])("dates only a caller's hang-up: %s", (_name, events, disconnectMs) => {
    expect(read(span("voice call", {}, { events }))).toMatchObject([{ disconnectMs }]);
  });
});

describe("a turn", () => {
  it("has its number, its figures and the times of its fillers", () => {
    const attributes = {
      "voice.turn.index": 3,
      "voice.latency.rasa_processing_ms": 12.5,
      "voice.latency.user_perceived_ms": 900,
      "voice.interrupted": true,
    };
    const events = [event("voice.filler_sent", 100), event("voice.filler_sent", 200)];
    expect(read(span("handle turn", attributes, { events }))).toMatchObject([
      {
        index: 3,
        processingMs: 12.5,
        reportedWaitMs: 900,
        cancelled: true,
        fillersAtMs: [T0 + 100, T0 + 200],
      },
    ]);
  });

  it.each([undefined, -1, 1.5, 2 ** 40, "2"])(
    "has no number, and drifts, for an index of %s",
    (index) => {
      expect(read(span("handle turn", { "voice.turn.index": index }))).toMatchObject([
        { kind: "turn", index: null, processingMs: null, reportedWaitMs: null, cancelled: false },
        { kind: "drift", problem: "missing_attribute", name: "voice.turn.index" },
      ]);
    },
  );
});

describe("speech", () => {
  it("is read from its synthesis span", () => {
    const attributes = {
      ...bytes,
      "voice.tts.provider": "rime",
      "voice.tts.model": "mist",
      "voice.tts.language": "en",
      "voice.latency.tts_first_byte_ms": 80.5,
    };
    expect(read(span("synthesize speech", attributes))).toMatchObject([
      {
        kind: "synthesis",
        parentId: PARENT_ID,
        bytes: 800,
        firstByteMs: 80.5,
        fallback: false,
        errorType: null,
        provider: "rime",
        model: "mist",
        language: "en",
      },
    ]);
  });

  it.each([
    [true, [], "hit"],
    [false, [], "miss"],
    [undefined, [], "streamed"],
    [undefined, [event("voice.tts_cache_hit", 1)], "hit"],
  ])("tells the cache from cache_hit %s and the events", (hit, events, cache) => {
    const attributes = { ...bytes, "voice.tts.cache_hit": hit };
    expect(read(span("synthesize speech", attributes, { events }))).toMatchObject([{ cache }]);
  });

  it("marks fallback silence, although it has bytes", () => {
    const events = [
      event("voice.tts_first_audio_generated", 1, { "voice.tts.audio_source": "fallback" }),
    ];
    expect(read(span("synthesize speech", bytes, { events }))).toMatchObject([{ fallback: true }]);
  });

  it("keeps a measured zero", () => {
    expect(read(span("play audio", { "audio.bytes.total": 0 }))).toMatchObject([
      { kind: "transmission", bytes: 0, firstSentAtMs: null, stopped: false },
    ]);
  });

  it.each([undefined, -1, Number.NaN, Infinity, "", "0", false])(
    "never reads a count of %j as zero",
    (count) => {
      expect(read(span("play audio", { "audio.bytes.total": count }))).toMatchObject([
        { bytes: null },
        { kind: "drift", name: "audio.bytes.total" },
      ]);
    },
  );

  it.each([
    [{ "voice.interrupted": true }, []],
    [{}, [event("voice.playback_interrupted", 9)]],
    [{}, [event("voice.playback_cancelled", 9)]],
  ])("is stopped by any of Rasa's three marks, and then needs no count", (attributes, marks) => {
    const events = [event("voice.playback_start", 5), ...marks];
    expect(read(span("play audio", attributes, { events }))).toMatchObject([
      { stopped: true, firstSentAtMs: T0 + 5 },
    ]);
  });

  it.each([
    ["TTSError", "TTSError"],
    [undefined, "unknown"],
    [`could not say ${SECRET}`, "unknown"],
  ])("keeps the error type %j on the message as %j, and no text", (type, errorType) => {
    const events = [event("exception", 5, { "exception.message": SECRET })];
    for (const name of ["synthesize speech", "play audio"]) {
      const evidence = read(span(name, { "error.type": type }, { ...error, events }));
      expect(evidence).toMatchObject([{ errorType }]);
      expect(JSON.stringify(evidence)).not.toContain("SECRET");
    }
  });

  it("has failed when only its event says so", () => {
    const events = [event("voice.tts_error", 5)];
    expect(read(span("synthesize speech", bytes, { events }))).toMatchObject([
      { errorType: "unknown" },
    ]);
  });
});

describe("what the caller did", () => {
  it("gives an input for each final transcript", () => {
    const events = ["partial", "final", "final"].map((kind, at) =>
      event(`voice.${kind}_transcript`, at),
    );
    expect(read(span("transcribe audio", {}, { events }))).toMatchObject([
      { kind: "input", id: SPAN_ID, via: "speech", atMs: T0 + 1, beganAtMs: T0 },
      { kind: "input", id: `${SPAN_ID}.1`, via: "speech", atMs: T0 + 2, beganAtMs: T0 },
    ]);
  });

  it.each([
    ["handle dtmf", "dtmf_accepted", [{ kind: "input", via: "dtmf" }]],
    ["handle dtmf", "dtmf_ignored", []],
    ["handle silence", "silence_accepted", [{ kind: "input", via: "silence" }]],
    ["handle silence", "silence_detected", []],
    ["handle silence", "dtmf_timeout", []],
    ["handle barge-in", "barge_in_attempted", []],
    [
      "handle barge-in",
      "barge_in_accepted",
      [{ decision: "accepted", atMs: T0 + 7, audioWasActive: true }],
    ],
    ["handle barge-in", "barge_in_ignored", [{ decision: "ignored" }]],
    ["handle barge-in", "barge_in_failed", [{ decision: "failed" }]],
  ])("reads %s with %s", (name, eventName, expected) => {
    const events = [event(`voice.${eventName}`, 7, { "voice.barge_in.audio_was_active": true })];
    expect(read(span(name, {}, { events }))).toMatchObject(expected);
  });

  it("finds suppressed input on any span", () => {
    const events = ["UserInputSuppressedInteractionEvent", "Other"].map((type) =>
      event("voice.turn_event_enqueued", 7, { "voice.turn_event.type": type }),
    );
    expect(read(turn(1, { events }))).toMatchObject([
      { kind: "turn" },
      { kind: "suppressed-input", atMs: T0 + 7 },
    ]);
  });
});

describe("failures and drift", () => {
  const providers = {
    "voice.asr.provider": "azure",
    "voice.tts.provider": "rime",
    "error.type": "Boom",
  };

  it.each([
    ["connect asr", "recognition", "azure"],
    ["transcribe audio", "recognition", "azure"],
    ["connect tts", "synthesis", "rime"],
    ["process channel message", "channel", null],
    ["compose event", "channel", null],
  ])("an error on %s is one %s failure", (name, stage, provider) => {
    expect(read(span(name, providers, error))).toMatchObject([
      { kind: "failure", stage, provider, errorType: "Boom" },
    ]);
  });

  it.each([error, {}])("an asr_error event is one failure, whatever the status", (status) => {
    const events = [event("voice.asr_error", 7)];
    expect(read(span("transcribe audio", {}, { ...status, events }))).toMatchObject([
      { kind: "failure", atMs: T0 + 7 },
    ]);
  });

  it.each([
    "connect asr",
    "connect tts",
    "disconnect asr",
    "disconnect tts",
    "store call recording",
  ])("a healthy %s is accepted, and is no evidence", (name) =>
    expect(readBoth(traces([span(name)]))).toMatchObject({ accepted: 1, evidence: [] }),
  );

  it("an unknown span name is drift", () => {
    expect(read(span("stream audio"))).toMatchObject([
      { problem: "unknown_span", name: "stream audio" },
    ]);
  });
});

describe("the hook's spans", () => {
  it("give a question with its tool and turn", () => {
    expect(readHook(span("request confirmation", { "gen_ai.tool.name": "pay" }))).toMatchObject([
      { kind: "question", source: "hook", tool: "pay", parentId: PARENT_ID, atMs: T0 },
    ]);
  });

  it.each([
    [true, "failed", "failed"],
    [true, undefined, "unknown"],
    [true, SECRET, "unknown"],
    [false, undefined, "not_run"],
  ])("give a reply of %s with the outcome %j as %j", (confirmed, reported, toolOutcome) => {
    const attributes = { "deadair.confirmed": confirmed, "deadair.tool_outcome": reported };
    expect(readHook(span("resolve confirmation", attributes))).toMatchObject([
      { kind: "reply", confirmed, toolOutcome },
    ]);
  });

  it("do not guess at a reply that says neither yes nor no", () => {
    expect(readHook(span("resolve confirmation"))).toMatchObject([
      { kind: "drift", name: "deadair.confirmed" },
    ]);
  });

  it("are drift under a name that is not the hook's, so that a lost question shows", () => {
    expect(readHook(span("ask"))).toMatchObject([{ problem: "unknown_span", name: "ask" }]);
  });

  it("show that the hook is alive", () => {
    expect(readHook(span("hook alive"))).toMatchObject([{ kind: "heartbeat", source: "hook" }]);
  });
});

describe("wording", () => {
  const text = `${SECRET}. Shall  I\nFILE it?`;

  it.each([
    ["synthesize speech", "voice.tts.text"],
    ["play audio", "voice.playback.text"],
  ])("on %s marks a question, and the text is not kept", (name, key) => {
    const events = [event("voice.playback_start", 1)];
    const evidence = read(span(name, { ...bytes, [key]: text }, { events }), ["shall i file"]);
    expect(evidence.slice(1)).toMatchObject([
      { kind: "question", source: "wording", atMs: T0, parentId: PARENT_ID },
      { kind: "heartbeat", source: "wording" },
    ]);
    expect(JSON.stringify(evidence)).not.toMatch(/SECRET|file/i);
  });

  it("is a live source only with both questions and captured text", () => {
    const kinds = (attributes: object, questions: string[]) =>
      read(span("synthesize speech", { ...bytes, ...attributes }), questions).map(
        ({ kind }) => kind,
      );
    expect(kinds({ "voice.tts.text": text }, ["other"])).toEqual(["synthesis", "heartbeat"]);
    expect(kinds({ "voice.tts.text": text }, [])).toEqual(["synthesis"]);
    expect(kinds({}, ["other"])).toEqual(["synthesis"]);
  });

  it.each([
    ["STRASSE", "Ist die Straße richtig?", true],
    ["confirme\u0301 ?", "C'est confirmé\u00a0?", true],
    ["よろしい ですか", "これでよろしいですか？", true],
    ["file.*it", "file it", false],
    [" ", "anything", false],
  ])("matches %j in %j: %s", (question, said, matches) => {
    expect(questionMatcher([question])(said)).toBe(matches);
  });
});
