import { InputError, TooLargeError } from "./input-error.js";
import { MAX_JSON_CONTAINERS, MIB } from "./limits.js";

const EXCERPT_LEAD = 10;
/** Repair visits every quotation mark, which is too slow and too large for any longer text. */
const MAX_REPAIRED_LENGTH = 8 * MIB;

export type JsonObject = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export class JsonSyntaxError extends InputError {
  /** How many lines of the text come before the fault. */
  readonly linesBefore: number;

  constructor(linesBefore: number) {
    super("not valid JSON");
    this.linesBefore = linesBefore;
  }
}

/** `JSON.parse`, with bounded memory and an error that does not quote the text. */
export function parseJson(text: string): unknown {
  if (text.length > MAX_JSON_CONTAINERS && hasTooManyContainers(text)) {
    throw new TooLargeError(`more than ${MAX_JSON_CONTAINERS} objects and arrays in one document`);
  }
  return parse(text.startsWith("\uFEFF") ? text.slice(1) : text, true);
}

function parse(json: string, mayRepair: boolean): unknown {
  try {
    return JSON.parse(json);
  } catch (error) {
    const repaired = mayRepair && json.length <= MAX_REPAIRED_LENGTH ? quoteNonFinite(json) : json;
    if (repaired.length > json.length) return parse(repaired, false);
    throw new JsonSyntaxError(linesBeforeFault(String(error), json));
  }
}

/** Python writes NaN and Infinity bare. As strings they are OTLP's spelling, and never a number. */
function quoteNonFinite(text: string): string {
  if (!/NaN|Infinity/.test(text)) return text;
  let inString = false;
  return text.replace(/\\.|"|NaN|-?Infinity/gs, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' || token.startsWith("\\") ? token : `"${token}"`;
  });
}

/** V8 gives either a position, or the characters on both sides of the fault. */
function linesBeforeFault(message: string, text: string): number {
  const [, position] = /JSON at position (\d+)(?: \(line.*\))?$/.exec(message) ?? [];
  const [, excerpt] = /, \.\.\."(.*)"(?:\.\.\.)? is not valid JSON$/s.exec(message) ?? [];
  const end = excerpt ? text.indexOf(excerpt) + EXCERPT_LEAD : Number(position ?? 0);
  let line = 0;
  for (let at = text.indexOf("\n"); at >= 0 && at < end; at = text.indexOf("\n", at + 1)) line += 1;
  return line;
}

/** Brackets inside strings count too: the bound only has to be far above real use. */
function hasTooManyContainers(text: string): boolean {
  let count = 0;
  for (const bracket of "{[") {
    for (let at = text.indexOf(bracket); at >= 0; at = text.indexOf(bracket, at + 1)) {
      count += 1;
      if (count > MAX_JSON_CONTAINERS) return true;
    }
  }
  return false;
}
