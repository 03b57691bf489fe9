import { createHash } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { readWav, writeWav } from "../audio/wav.js";
import type { Reply } from "../call/listener.js";
import type { Recording, TakeSettings } from "../call/take.js";
import { describeFileError, replaceFile, slug } from "../files.js";
import { LATENCY, parseOrNull, SAMPLE_RATES } from "../protocol.js";
import type { Scenario } from "../scenario.js";
import { SUMMARY, type Summary } from "./compare.js";

const SUFFIX = ".golden.json";
const ms = z.number().min(0);

/** Audio is given as a count of samples, taken in order from the WAV file. */
const FRAME = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("audio"), at_ms: ms, samples: z.int().min(0) }),
  z.object({ kind: z.literal("marker"), at_ms: ms, latency: LATENCY.nullable() }),
  z.object({ kind: z.literal("interrupt"), at_ms: ms }),
]);

/** What the agent sent after one input. What followed a scripted silence is with the line before. */
const RESPONSE = z.object({ speech_ms: ms, frames: z.array(FRAME) });

const GOLDEN = z.object({
  golden: z.literal(1),
  name: z.string(),
  recorded_at: z.string(),
  settings: z.object({
    sample_rate: z.literal(SAMPLE_RATES),
    prebuffer_ms: ms,
    quiet_ms: ms,
    timeout_ms: ms,
    tracker: z.boolean(),
    build: z.string(),
  }),
  audio: z.object({ file: z.string(), sha256: z.string() }),
  turns: z.array(SUMMARY).min(1),
  agent_hung_up: z.boolean(),
  responses: z.array(RESPONSE).min(1),
});

/** One passing take. */
export type Golden = z.infer<typeof GOLDEN>;
export type Response = z.infer<typeof RESPONSE>;

export interface PassingTake {
  readonly scenario: Scenario;
  readonly settings: TakeSettings;
  readonly recording: Recording;
  readonly turns: Summary[];
}

export function goldenIn(folder: string, { name }: Scenario): string {
  return join(folder, slug(name) + SUFFIX);
}

/** Writes a golden and its WAV file, in place of the scenario's last. Gives the golden's path. */
export function saveGolden(folder: string, take: PassingTake): string {
  const { scenario, settings, recording, turns } = take;
  const sampleRate = recording.sampleRate as number;
  const wav = writeWav({ sampleRate, samples: audioOf(recording.replies) });
  const golden: Golden = {
    golden: 1,
    name: scenario.name,
    recorded_at: new Date(recording.replies[0]?.inputEndedAtMs ?? 0).toISOString(),
    settings: {
      sample_rate: sampleRate,
      prebuffer_ms: settings.prebufferMs,
      quiet_ms: settings.quietMs,
      timeout_ms: scenario.timeoutMs,
      tracker: settings.tracked,
      build: settings.build,
    },
    audio: { file: `${slug(scenario.name)}.golden.wav`, sha256: digest(wav) },
    turns,
    agent_hung_up: recording.agentHungUp,
    responses: responsesOf(recording.replies),
  };
  const path = goldenIn(folder, scenario);
  mkdirSync(folder, { recursive: true });
  replaceFile(join(folder, golden.audio.file), wav);
  replaceFile(path, `${JSON.stringify(golden, null, 1)}\n`);
  return path;
}

export function readGolden(path: string): Golden {
  const parsed = GOLDEN.safeParse(
    parseOrNull(
      readNamed(path)
        .toString()
        .replace(/^\uFEFF/, ""),
    ),
  );
  if (parsed.success) return parsed.data;
  const place = parsed.error.issues[0]?.path.join(".");
  const cause =
    place && place !== "golden" ? `${place} is missing or wrong` : "--save-golden writes one";
  throw new Error(`${path} is not a golden: ${cause}`);
}

/** The agent's audio, from the WAV file beside the golden. */
export function readGoldenAudio(path: string, golden: Golden): Int16Array {
  const wavPath = join(dirname(path), basename(golden.audio.file));
  const wav = readNamed(wavPath);
  if (digest(wav) !== golden.audio.sha256) {
    throw new Error(`${wavPath} is not the audio that ${path} was saved with`);
  }
  return readWav(wav).samples;
}

function readNamed(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new Error(`${path} ${describeFileError(error)}`);
  }
}

function digest(bytes: Buffer): string {
  return createHash("sha256").update(bytes).digest("hex");
}

function audioOf(replies: readonly Reply[]): Int16Array {
  const pieces = replies
    .flatMap(({ frames }) => frames)
    .flatMap(({ frame }) => (frame.kind === "audio" ? [frame.samples] : []));
  const all = new Int16Array(pieces.reduce((total, piece) => total + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    all.set(piece, at);
    at += piece.length;
  }
  return all;
}

function responsesOf(replies: readonly Reply[]): Response[] {
  const responses: Response[] = [];
  let originMs = 0;
  for (const { sequence, inputStartedAtMs, inputEndedAtMs, frames } of replies) {
    if (sequence !== null) {
      originMs = inputEndedAtMs;
      responses.push({ speech_ms: Math.round(inputEndedAtMs - inputStartedAtMs), frames: [] });
    }
    const saved = (responses.at(-1) as Response).frames;
    for (const { atMs, frame } of frames) {
      const at_ms = Math.round(atMs - originMs);
      if (frame.kind === "audio")
        saved.push({ kind: "audio", at_ms, samples: frame.samples.length });
      if (frame.kind === "marker") saved.push({ kind: "marker", at_ms, latency: frame.latency });
      if (frame.kind === "interrupt") saved.push({ kind: "interrupt", at_ms });
    }
  }
  return responses;
}
