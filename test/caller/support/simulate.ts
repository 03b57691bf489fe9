import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeWav } from "../../../caller/audio/wav.js";
import { checkTake } from "../../../caller/call/checks.js";
import { describeCall } from "../../../caller/call/results.js";
import { Take, type TakeSettings } from "../../../caller/call/take.js";
import { readTrackerEvents } from "../../../caller/call/tracker.js";
import { encodeReport } from "../../../caller/meter/index.js";
import { writeFrame } from "../../../caller/protocol.js";
import { loadScenario } from "../../../caller/scenario.js";
import { readParsedTraces } from "../../../collector/otlp/traces.js";
import { judge } from "../../../processor/judge.js";
import { scratchDir } from "../../support/cli.js";
import { type Script, StandIn, tone, type Wire } from "./stand-in.js";

export const ASK_AND_CONFIRM = "turns:\n  - text: Dispute it.\n  - text: yes\n";

/** Writes a scenario beside `line.wav`: 600 ms of voice at 22,050 Hz, with 200 ms of silence each side. */
export function scenarioFile(yaml: string) {
  const dir = scratchDir();
  const samples = new Int16Array(22_050);
  samples.set(tone(13_230, 22_050), 4410);
  writeFileSync(join(dir, "line.wav"), writeWav({ sampleRate: 22_050, samples }));
  writeFileSync(join(dir, "example.yaml"), yaml);
  return join(dir, "example.yaml");
}

interface Agent {
  receive(text: string): void;
  tick(): void;
  tracker?: object[];
}

/** Runs a take against any agent on a clock that takes no real time. */
export function runTake<Other extends Agent>(
  yaml: string,
  makeAgent: (wire: Wire) => Other,
  overrides: Partial<TakeSettings> = {},
) {
  const scenario = loadScenario(scenarioFile(yaml));
  const startedAt = Date.UTC(2026, 0, 5);
  let clock = startedAt;
  const now = () => clock;
  const { tracked = true } = overrides;
  const settings = {
    prebufferMs: 800,
    quietMs: tracked ? 1000 : 5000,
    tracked,
    build: "t1",
    ...overrides,
  };
  const take = new Take({
    ...settings,
    scenario,
    conversationId: "c1",
    now,
    send: (frame) => agent.receive(writeFrame(frame)),
    onReport: () => {},
  });
  const down: string[] = [];
  let closing = false;
  const agent = makeAgent({ now, send: (text) => down.push(text), close: () => (closing = true) });
  for (; !take.over; clock += 5) {
    agent.tick();
    for (const text of down.splice(0)) take.receive(text);
    if (closing) take.closed(true);
    if (clock % 200 === 0 || closing) take.tracker.update(readTrackerEvents(agent.tracker ?? []));
    take.tick();
  }
  const { recording } = take;
  const result = describeCall(scenario, recording);
  const checks = checkTake(scenario, recording, result);
  return { agent, scenario, settings, recording, ...result, ...checks, tookMs: clock - startedAt };
}

/** A take against the stand-in, and the verdicts on its spans and the caller's reports together. */
export function simulate(yaml: string, script: Script, settings: Partial<TakeSettings> = {}) {
  const take = runTake(yaml, (wire) => new StandIn(script, "c1", wire), settings);
  const requests = [take.agent.finish(), ...take.recording.reports.map((one) => encodeReport(one))];
  const batches = requests.map((request) => readParsedTraces(request));
  const problem = batches.find((batch) => batch.problem)?.problem;
  if (problem) throw new Error(problem);
  return { ...take, verdicts: judge(batches.flatMap((batch) => batch.evidence)) };
}
