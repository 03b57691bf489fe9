import { InputError, TooLargeError } from "./input-error.js";
import { MAX_JSON_CONTAINERS } from "./limits.js";

export type JsonObject = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export class JsonSyntaxError extends InputError {
  /** Where in the text, if the parser said. */
  readonly position: number | null;

  constructor(position: number | null) {
    super("not valid JSON");
    this.position = position;
  }
}

/** `JSON.parse`, with bounded memory and an error that does not quote the text. */
export function parseJson(text: string): unknown {
  if (text.length > MAX_JSON_CONTAINERS && hasTooManyContainers(text)) {
    throw new TooLargeError(`more than ${MAX_JSON_CONTAINERS} objects and arrays in one document`);
  }
  try {
    return JSON.parse(text.startsWith("\uFEFF") ? text.slice(1) : text);
  } catch (error) {
    const [, position] = /JSON at position (\d+)(?: \(line.*\))?$/.exec(String(error)) ?? [];
    throw new JsonSyntaxError(position === undefined ? null : Number(position));
  }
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
