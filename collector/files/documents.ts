import { JsonSyntaxError, parseJson } from "../json.js";
import { MAX_DOCUMENT_BYTES } from "../limits.js";
import { documentTooLarge, LineSplitter } from "./lines.js";

/** One thing found in a text, and the line that it starts on, or where its fault is. */
export type Found = { readonly line: number } & (
  | { readonly kind: "json"; readonly json: unknown }
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "broken"; readonly problem: string }
  /** A last line with no line break, as in a file that is still being written. */
  | { readonly kind: "unfinished" }
);

/** A square bracket opens JSON here only before an object: plain logs start with them too. */
const OPENS_JSON = /^(\{|\[\[?\s*($|[{\]]))/;
/** Words and then an object, as in a log line with a prefix. No JSON goes on like that. */
const PREFIXED_OBJECT = /^(?=[^"{]*\w)[^"{]*[^\s"{,[]\s*\{"/;

interface OpenDocument {
  readonly firstLine: number;
  readonly lines: string[];
  length: number;
  depth: number;
  /** The last character so far, other than a space, allows an object to come next. */
  expectsValue: boolean;
}

/**
 * Finds the JSON documents in a text: one on each line, pretty-printed over many, or run together,
 * with plain lines between them. It holds one document at a time, and goes on after a broken one.
 */
export class DocumentSplitter {
  readonly #lines = new LineSplitter();
  #lineCount = 0;
  #open: OpenDocument | null = null;

  /** The line that the document now being read starts on. */
  get line(): number {
    return this.#open?.firstLine ?? this.#lineCount + 1;
  }

  *write(chunk: Buffer): Generator<Found> {
    for (const text of this.#lines.write(chunk)) {
      yield* this.#readLine(text, true);
      this.#lineCount += 1;
    }
  }

  *end(): Generator<Found> {
    const text = this.#lines.end();
    if (text !== "") yield* this.#readLine(text, false);
    const open = this.#open;
    if (open === null) return;
    if (text !== "" && open.lines.length === 1) {
      yield { kind: "unfinished", line: open.firstLine };
    } else yield* this.#abandon(open, cutOff(open));
  }

  *#readLine(text: string, terminated: boolean): Generator<Found> {
    const line = this.#lineCount + 1;
    if (this.#open && breaksOff(this.#open, text)) {
      yield* this.#abandon(this.#open, cutOff(this.#open));
    }
    let rest = text;
    for (let first = true; ; first = false) {
      if (this.#open === null) {
        // This also drops a byte-order mark, which joined files have in the middle too.
        rest = rest.trimStart();
        if (rest === "") return;
        if (!OPENS_JSON.test(rest)) return yield { kind: "text", line, text: rest };
        const whole = first ? parseWhole(rest) : undefined;
        if (whole !== undefined) return yield { kind: "json", line, json: whole };
        this.#open = { firstLine: line, lines: [], length: 0, depth: 0, expectsValue: true };
      }
      const open: OpenDocument = this.#open;
      const end = scan(rest, open);
      open.lines.push(typeof end === "number" ? rest.slice(0, end) : rest);
      open.length += typeof end === "number" ? end : rest.length + 1;
      if (open.length > MAX_DOCUMENT_BYTES) throw documentTooLarge();
      if (end === "in_string" && terminated) {
        const problem = "not valid JSON: the line ends inside a string";
        return yield* this.#abandon(open, { kind: "broken", line, problem });
      }
      if (typeof end !== "number") return;
      yield* this.#close(open);
      rest = rest.slice(end);
    }
  }

  *#close(open: OpenDocument): Generator<Found> {
    let json: unknown;
    try {
      json = parseJson(open.lines.join("\n"));
    } catch (error) {
      if (!(error instanceof JsonSyntaxError)) throw error;
      const line = open.firstLine + error.linesBefore;
      return yield* this.#abandon(open, { kind: "broken", line, problem: error.message });
    }
    this.#open = null;
    yield { kind: "json", line: open.firstLine, json };
  }

  /** A line that broke off after a comma takes the next for its own. Whole ones are given back. */
  *#abandon(open: OpenDocument, fault: Found): Generator<Found> {
    this.#open = null;
    yield fault;
    for (const [index, text] of open.lines.entries()) {
      const json = index > 0 && text.startsWith("{") ? parseWhole(text) : undefined;
      if (json !== undefined) yield { kind: "json", line: open.firstLine + index, json };
    }
  }
}

function breaksOff({ expectsValue }: OpenDocument, nextLine: string): boolean {
  return nextLine.startsWith("{") ? !expectsValue : PREFIXED_OBJECT.test(nextLine);
}

function cutOff({ firstLine }: OpenDocument): Found {
  return { kind: "broken", line: firstLine, problem: "the JSON that starts here is cut off" };
}

function parseWhole(text: string): unknown {
  if (!/[}\]]/.test(text.trimEnd().slice(-1))) return undefined;
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof JsonSyntaxError) return undefined;
    throw error;
  }
}

/** Follows the brackets in one line, and returns where the document ends if it does. */
function scan(text: string, open: OpenDocument): number | "open" | "in_string" {
  let inString = false;
  for (let at = 0; at < text.length; at += 1) {
    const char = text[at] as string;
    if (inString) {
      if (char === "\\") at += 1;
      else if (char === '"') inString = false;
    } else if (char > " ") {
      open.expectsValue = char === "[" || char === "," || char === ":";
      if (char === '"') inString = true;
      else if (char === "{" || char === "[") open.depth += 1;
      else if (char === "}" || char === "]") open.depth -= 1;
      if (open.depth === 0) return at + 1;
    }
  }
  return inString ? "in_string" : "open";
}
