import { readFileSync } from "node:fs";
import { dirname, parse, resolve } from "node:path";
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import { type Clip, isVoice } from "./audio/pcm.js";
import { readWav } from "./audio/wav.js";
import { describeFileError } from "./files.js";

export interface Scenario {
  readonly name: string;
  /** How long the agent may leave the caller waiting, in each reply. */
  readonly timeoutMs: number;
  readonly turns: readonly ScriptedTurn[];
}

export type Line =
  | { readonly mode: "text"; readonly text: string }
  | { readonly mode: "audio"; readonly file: string; readonly clip: Clip }
  | { readonly mode: "silence"; readonly durationMs: number };

export interface ScriptedTurn {
  readonly line: Line;
  /** Speak this long after the last line ended, whatever the agent is doing. */
  readonly bargeInMs: number | null;
  readonly evenIfSilent: boolean;
  readonly expect: Expectations;
}

export type Expectations = z.infer<typeof EXPECT>;

const DEFAULT_TIMEOUT_MS = 20_000;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000 };
const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m)$/;
const HOUR_MS = 3_600_000;

// Every scalar is read as text, so that `text: no` and `text: 0042` say what was written.
const words = z.string("expected text").trim().min(1, "expected some text");
const duration = z
  .string("expected a duration such as 500ms or 10s")
  .regex(DURATION, "expected a duration with its unit, such as 500ms or 10s")
  .transform((text) => {
    const [, amount, unit = ""] = DURATION.exec(text) ?? [];
    return Number(amount) * (UNIT_MS[unit] ?? 0);
  })
  .refine((ms) => ms <= HOUR_MS, "expected an hour at most");
const positiveDuration = duration.refine((ms) => ms > 0, "expected a duration above 0");
const flag = z.stringbool({
  truthy: ["true", "yes"],
  falsy: ["false", "no"],
  error: "expected true or false",
});

function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const names = Object.keys(shape).join(", ");
  return z.strictObject(shape, {
    error: ({ code }) =>
      `${code === "unrecognized_keys" ? "unknown key; the keys here are" : "expected keys among"} ${names}`,
  });
}

const EXPECT = fields({
  transcript: words.optional(),
  tools: z
    .record(z.string(), z.enum(["once", "never"], "expected once or never"), {
      error: "expected tool names, each with once or never",
    })
    .optional(),
  first_audio: positiveDuration.optional(),
  answer: positiveDuration.optional(),
  hang_up: flag.optional(),
});

const TURN = fields({
  text: words.optional(),
  audio: words.optional(),
  silence: positiveDuration.optional(),
  barge_in: duration.optional(),
  even_if_silent: flag.optional(),
  expect: EXPECT.optional(),
})
  .refine(
    ({ text, audio, silence }) => [text, audio, silence].filter(Boolean).length === 1,
    "a turn needs exactly one of text, audio and silence",
  )
  .refine(({ silence, barge_in }) => !silence || barge_in === undefined, {
    path: ["barge_in"],
    error: "silence cannot barge in",
  })
  .refine(
    ({ silence, expect }) =>
      !silence || !(expect?.transcript || expect?.first_audio || expect?.answer),
    { path: ["expect"], error: "silence has no transcript and no waits" },
  );

const NAME = words
  .regex(/^\P{Cc}{1,100}$/u, "expected one line of up to 100 characters")
  .optional();

const SCENARIO = fields({
  name: NAME,
  timeout: positiveDuration.optional(),
  turns: z.array(TURN, "expected a list of turns").min(1, "expected at least one turn"),
});

/** Reads a scenario and all of its audio, so that nothing can turn out bad after dialling. */
export function loadScenario(path: string): Scenario {
  const lines = new LineCounter();
  const text = readText(path);
  const document = parseDocument(text, { schema: "failsafe", lineCounter: lines });
  const fail = (offset: number, message: string): Error =>
    new Error(`${path}, line ${lines.linePos(offset).line}: ${message}`);
  const [syntax] = document.errors;
  if (text.startsWith("```")) throw fail(0, "remove the Markdown fence around the scenario");
  if (syntax?.code === "MULTIPLE_DOCS") throw fail(syntax.pos[0], "expected one scenario a file");
  if (syntax) throw fail(syntax.pos[0], syntax.message.replace(/ at line \d+[\s\S]*/, ""));

  const parsed = SCENARIO.safeParse(toData(document, path));
  if (!parsed.success) {
    const { issues } = parsed.error;
    // A misspelt key is the cause of whatever is then missing.
    const issue = (issues.find((one) => "keys" in one) ?? issues[0]) as z.core.$ZodIssue;
    const place = [...issue.path, ...("keys" in issue ? issue.keys.slice(0, 1) : [])];
    const key = place.at(-1);
    const subject = typeof key === "string" ? `${JSON.stringify(key)}: ` : "";
    throw fail(offsetOf(document, place), subject + issue.message);
  }
  const { name = parse(path).name, timeout = DEFAULT_TIMEOUT_MS } = parsed.data;
  const turns = parsed.data.turns.map((turn, position) => {
    try {
      return {
        line: lineOf(turn, dirname(path)),
        bargeInMs: turn.barge_in ?? null,
        evenIfSilent: turn.even_if_silent ?? false,
        expect: turn.expect ?? {},
      };
    } catch (error) {
      const offset = offsetOf(document, ["turns", position, "audio"]);
      throw fail(offset, `${JSON.stringify(turn.audio)} ${describeFileError(error)}`);
    }
  });
  return { name, timeoutMs: timeout, turns };
}

/** What a scenario is called, even if it would not load. Null if its file is too broken to say. */
export function scenarioNameIn(path: string): string | null {
  try {
    const document = parseDocument(readText(path), { schema: "failsafe" });
    if (document.errors.length > 0 || !isMap(document.contents)) return null;
    return NAME.parse(document.get("name")) ?? parse(path).name;
  } catch {
    return null;
  }
}

/** How a line is named in results: its words, or what stood in for them. */
export function describeLine(line: Line): string {
  if (line.mode === "text") return line.text;
  return line.mode === "audio" ? `[audio: ${line.file}]` : `[silence: ${line.durationMs} ms]`;
}

function readText(path: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new Error(`${path} ${describeFileError(error)}`);
  }
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    // Text copied from a web page has no-break spaces, which YAML does not take for spaces.
    return text.replace(/\r\n?/g, "\n").replaceAll("\u00A0", " ");
  } catch {
    throw new Error(`${path} is not UTF-8 text: save it as UTF-8`);
  }
}

function toData(document: Document, path: string): unknown {
  try {
    return document.toJS();
  } catch (error) {
    throw new Error(`${path}: ${(error as Error).message}`);
  }
}

/** Where a key or an item is written, or failing that the nearest thing that holds it. */
function offsetOf(document: Document, place: readonly PropertyKey[]): number {
  if (place.length === 0) return document.contents?.range?.[0] ?? 0;
  const outer = place.slice(0, -1);
  const parent = document.getIn(outer, true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === place.at(-1))?.key
    : document.getIn(place, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, outer);
}

function lineOf({ text, audio, silence = 0 }: z.infer<typeof TURN>, folder: string): Line {
  if (text) return { mode: "text", text };
  if (!audio) return { mode: "silence", durationMs: silence };
  const clip = readWav(readFileSync(resolve(folder, audio)));
  if (!clip.samples.some(isVoice)) throw new Error("has no voice: it is empty, or too quiet");
  return { mode: "audio", file: audio, clip };
}
