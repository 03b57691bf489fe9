import { describe, expect, it } from "vitest";
import { encodeReport, PlaybackMeter, type TurnReport } from "../../caller/meter/index.js";
import { readParsedTraces } from "../../collector/otlp/traces.js";

const START = 70_000;
const speech = (ms: number) => new Int16Array(ms * 8).fill(900);
const silence = (ms: number) => new Int16Array(ms * 8);

/** Times given to `at` and `play` count from the meter's making. */
function metered() {
  let clock = START;
  const reports: TurnReport[] = [];
  const meter = new PlaybackMeter({
    conversationId: "c1",
    sampleRate: 8000,
    build: "b1",
    now: () => clock,
    onReport: (report) => reports.push(report),
  });
  const at = (ms: number) => {
    clock = START + ms;
    return meter;
  };
  const play = (samples: Int16Array, ms: number) => {
    const chunk = at(ms).audioArrived(samples);
    at(ms + chunk.durationMs).played(chunk, START + ms);
  };
  return { meter, reports, at, play };
}

describe("the playback meter", () => {
  it("tells a marker from audio, audio from sound, and arrival from playback", () => {
    const { reports, at } = metered();
    at(1000).voiceStarted();
    at(2300).voiceEnded(START + 2000);
    at(2400).markerArrived();
    const lead = at(2500).audioArrived(silence(100));
    const words = at(2600).audioArrived(
      Float32Array.from({ length: 1600 }, (_, n) => (n < 400 ? 0 : 0.5)),
    );
    at(3100).played(lead, START + 3000);
    at(3300).played(words, START + 3100);
    at(4000).close();
    expect(reports).toMatchObject([
      { sequence: 1, nextInputStartedMs: 1000, endedMs: 2000, firstAudioMs: null, segments: [] },
      {
        sequence: 2,
        complete: true,
        build: "b1",
        inputStartedMs: 1000,
        inputEndedMs: 2000,
        nextInputStartedMs: null,
        firstMarkerMs: 2400,
        firstAudioMs: 2500,
        firstAudibleMs: 2600,
        segments: [
          { receivedMs: 300, playedMs: 300, soundedMs: 3150, finishedMs: 3300, cut: false },
        ],
        stretches: [{ startedMs: 3000, endedMs: 3300 }],
      },
    ]);
  });

  it.each([
    ["within a message", speech, 0, speech, 1],
    ["at an intermediate marker", speech, 1, speech, 1],
    ["between two messages", speech, 2, speech, 0],
    ["before pacing silence", speech, 1, silence, 0],
    ["after pacing silence", silence, 1, speech, 0],
  ])("weighs a gap %s", (_, before, markers, after, underruns) => {
    const { meter, reports, play } = metered();
    meter.markerArrived();
    play(before(100), 0);
    for (let n = 0; n < markers; n += 1) meter.markerArrived();
    play(after(100), 3000);
    meter.close();
    expect(reports[0]?.underruns).toBe(underruns);
  });

  it.each([
    [89, 0, 1],
    [90, 0, 0],
    [110, 0, 0],
    [111, 1, 0],
    [1101, 0, 0],
  ])(
    "with no markers, counts a chunk at %i after one ending at 100 as %i underruns and %i overlaps",
    (start, underruns, overlaps) => {
      const { meter, reports, play } = metered();
      play(speech(100), 0);
      play(speech(100), start);
      meter.close();
      expect(reports).toMatchObject([{ underruns, overlaps }]);
    },
  );

  it("keeps a turn's report until its audio has played, though the caller has spoken again", () => {
    const { reports, at } = metered();
    const chunk = at(100).audioArrived(speech(9000));
    at(8000).voiceEnded();
    expect(reports).toEqual([]);
    at(9100).played(chunk, START + 100);
    expect(reports).toMatchObject([{ nextInputStartedMs: 8000, segments: [{ finishedMs: 9100 }] }]);
  });

  it("counts an interruption against the turn whose audio it cut", () => {
    const { meter, reports, at } = metered();
    const chunk = meter.audioArrived(speech(2000));
    at(500).voiceEnded();
    at(600).played(chunk, START, 600);
    meter.played(chunk, START, 600);
    meter.interrupted();
    meter.close();
    expect(reports).toMatchObject([
      { interruptions: 1, segments: [{ playedMs: 600, cut: true }] },
      { interruptions: 0 },
    ]);
  });

  it.each([
    [3100, true],
    [3101, false],
  ])("excuses audio still unplayed at a hang-up at %i: %s", (ms, cut) => {
    const { meter, reports, at } = metered();
    meter.audioArrived(speech(100));
    at(ms).close();
    expect(reports[0]?.segments).toMatchObject([{ playedMs: 0, cut }]);
  });

  it("reports a stuck speaker as soon as the caller speaks, and never excuses a dropped chunk", () => {
    const { meter, reports, at } = metered();
    meter.audioArrived(speech(100));
    at(5000).voiceEnded();
    expect(reports).toHaveLength(1);
    meter.dropped(meter.audioArrived(speech(100)));
    meter.close();
    expect(reports.map(({ segments }) => segments[0]?.cut)).toEqual([false, false]);
  });

  it("marks only the open turn incomplete when the line is lost, and then says no more", () => {
    const { meter, reports } = metered();
    meter.voiceEnded();
    meter.close({ lost: true });
    meter.voiceEnded();
    meter.close();
    expect(reports.map(({ complete }) => complete)).toEqual([true, false]);
  });

  it("keeps the report of an endless turn valid, and small enough for a closing page to send", () => {
    const { meter, reports, play } = metered();
    for (let n = 0; n < 2000; n += 1) {
      meter.markerArrived();
      play(new Int16Array(1001).fill(1), 36_000_000 + n * 333.333);
    }
    meter.close();
    const request = encodeReport(reports[0] as TurnReport);
    expect(JSON.stringify(request).length).toBeLessThan(64 * 1024);
    expect(readParsedTraces(request)).toMatchObject({ accepted: 1, problem: null });
  });
});
