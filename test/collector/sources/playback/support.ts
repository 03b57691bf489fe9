import { encodeReport, type TurnReport } from "../../../../caller/meter/index.js";

export const SEGMENT = {
  receivedMs: 500,
  playedMs: 400,
  audible: true,
  soundedMs: 2900,
  finishedMs: 3300,
  cut: true,
};
const UNPLAYED = {
  receivedMs: 90,
  playedMs: 0,
  audible: false,
  soundedMs: null,
  finishedMs: null,
  cut: false,
};

export const FIGURES = {
  session: "ab".repeat(16),
  sequence: 2,
  complete: true,
  inputStartedMs: 1000,
  inputEndedMs: 2000,
  nextInputStartedMs: 5000,
  endedMs: 6000,
  firstMarkerMs: 2400,
  firstAudioMs: 2500,
  firstAudibleMs: 2600.5,
  underruns: 1,
  overlaps: 2,
  interruptions: 3,
  segments: [SEGMENT, UNPLAYED],
  stretches: [{ startedMs: 2900, endedMs: 3300 }],
};

export function request(changes: Partial<TurnReport> = {}, synthetic = false): any {
  const report = {
    ...FIGURES,
    conversationId: "c1",
    build: "web-1.2+abc",
    sampleRate: 16_000,
    ...changes,
  };
  return encodeReport(report, { synthetic });
}

export const spanOf = (body: any) => body.resourceSpans[0].scopeSpans[0].spans[0];
