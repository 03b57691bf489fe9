import { describe, expect, it } from "vitest";
import { judge } from "../../../processor/judge.js";
import { nanos, pairs, span, traces } from "../../collector/support/otlp.js";
import { evidenceOf } from "../../support/livekit/recordings.js";
import { RECORDINGS, withoutFile } from "../../support/pipecat/recordings.js";

const SILENT: Record<string, string> = {
  tts_empty: "no_first_audio",
  tts_error: "no_first_audio",
  barge_before_audio: "interrupted",
};

it.each(RECORDINGS.map((one) => [one.truth.scenario, one] as const))(
  "finds in %s only speech that never began, and claims no audio",
  (scenario, { batches, truth }) => {
    const { turns, gaps, confirmations } = judge(evidenceOf(withoutFile(batches)));
    const deliveries = turns.flatMap(({ messages }) => messages.map(({ delivery }) => delivery));
    expect(deliveries.filter((one) => one !== "unverified")).toEqual(
      [SILENT[scenario] ?? []].flat(),
    );
    expect(turns).toHaveLength(1 + truth.caller_turns.length);
    expect(turns.flatMap((turn) => turn.first_audio_ms ?? turn.answer_ms ?? [])).toEqual([]);
    expect([gaps.map(({ kind }) => kind), confirmations]).toEqual([["no_agent_file"], []]);
  },
);

type Row = [name: string, fromMs: number, toMs: number, attributes?: object];

const TIMED = { "metrics.ttfb": 0.2 };
const CUT = { "tts.interrupted": true };
const turn = (number: number, isCutOff: boolean, waitS?: number) => ({
  "turn.number": number,
  "turn.was_interrupted": isCutOff,
  "turn.user_bot_latency_seconds": waitS,
});

/** Each span is the child of the last turn before it in the list. */
function deliveriesOf(...rows: Row[]): string[] {
  let parentSpanId = "";
  const spans = rows.map(([name, fromMs, toMs, attributes = {}], at) => {
    const spanId = String(at + 1).padStart(16, "0");
    const times = { startTimeUnixNano: nanos(fromMs), endTimeUnixNano: nanos(toMs) };
    const one = span(name, {}, { spanId, parentSpanId, attributes: pairs(attributes), ...times });
    if (name === "turn") parentSpanId = spanId;
    return one;
  });
  const { turns } = judge(evidenceOf([traces(spans, "pipecat")]));
  return turns.flatMap(({ messages }) => messages.map(({ delivery }) => delivery));
}

describe("speech with no first-byte figure", () => {
  const exchange = (greeting: object, answer: object, last: object): Row[] => [
    ["conversation", 0, 20_000],
    ["turn", 0, 3000, turn(1, false)],
    ["tts", 100, 900, greeting],
    ["turn", 3000, 20_000, last],
    ["stt", 2800, 4000],
    ["tts", 5000, 8000, answer],
  ];
  const UNKNOWN = ["unverified", "unverified"];

  it("is not flagged where metrics are off, or time only the first", () => {
    expect(deliveriesOf(...exchange({}, {}, turn(2, true, 1.2)))).toEqual(UNKNOWN);
    expect(deliveriesOf(...exchange(TIMED, {}, turn(2, true, 1.2)))).toEqual(UNKNOWN);
    expect(deliveriesOf(...exchange({}, {}, turn(2, true)))).toEqual(UNKNOWN);
  });

  it("is flagged where the provider fails for good, after the greeting or before it", () => {
    expect(deliveriesOf(...exchange(TIMED, {}, turn(2, true)))[1]).toBe("no_first_audio");
    expect(
      deliveriesOf(
        ["turn", 0, 20_000, turn(1, true)],
        ["tts", 100, 3100],
        ["stt", 6000, 7000],
        ["tts", 8000, 11_000],
      ),
    ).toEqual(["no_first_audio", "no_first_audio"]);
  });

  const timed: Row[] = [
    ["conversation", 0, 20_000],
    ["tts", 100, 900, TIMED],
    ["tts", 2000, 3000, TIMED],
  ];

  it.each<[string, Row, string]>([
    ["was queued behind other speech", ["tts", 2500, 3400], "unverified"],
    ["followed other speech", ["tts", 3100, 3400], "no_first_audio"],
    ["was cut by the call's end", ["tts", 19_800, 19_990], "caller_left"],
    ["was interrupted at once", ["tts", 5000, 5400, CUT], "interrupted"],
    ["was interrupted after a long wait", ["tts", 5000, 9000, CUT], "no_first_audio"],
    [
      "had its timer stopped by a barge-in",
      ["tts", 5000, 5210, { ...CUT, ...TIMED }],
      "interrupted",
    ],
    ["did have one before a barge-in", ["tts", 5000, 5900, { ...CUT, ...TIMED }], "unverified"],
  ])("that %s", (_, row, delivery) => {
    expect(deliveriesOf(...timed, row).at(-1)).toBe(delivery);
  });
});
