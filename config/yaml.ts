import {
  type Document,
  type ErrorCode,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  visit,
} from "yaml";

export interface Fault {
  readonly line: number;
  /** It never quotes a value, which may be a secret. */
  readonly message: string;
}

export interface YamlText {
  /** Each value is the text that was typed, or null. Undefined if the syntax is broken. */
  readonly data: unknown;
  readonly faults: readonly Fault[];
  /** The line of the key or item at a path, or of as much of the path as exists. */
  lineOf(path: readonly PropertyKey[]): number;
}

const QUOTE_IT = "Put the value in straight quotes.";

/** In place of the library's messages that quote the file, or speak to programmers. */
const SYNTAX_MESSAGES: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: "This line is indented with a tab. YAML needs spaces.",
  MULTIPLE_DOCS: "A second document begins here. Remove the ---.",
  TAG_RESOLVE_FAILED: `A value that begins with ! is read as a tag. ${QUOTE_IT}`,
  BAD_DQ_ESCAPE: "A backslash is an escape inside double quotes. Use single quotes.",
  UNEXPECTED_TOKEN: `Something is out of place. Check the indentation and brackets. If the value has one of { } [ ] | >: ${QUOTE_IT}`,
  MULTILINE_IMPLICIT_KEY: "Expected KEY: VALUE, with a space after the colon.",
  BLOCK_AS_IMPLICIT_KEY:
    "A key follows a value. Check the next line's indentation, and quote a value that has a colon and a space.",
};

export function readYaml(text: string): YamlText {
  const lineCounter = new LineCounter();
  const document = parseDocument(withPlainSpacing(text), {
    lineCounter,
    merge: true,
    prettyErrors: false,
    uniqueKeys: false,
  });
  const lineAt = (node: Node | null | undefined): number =>
    lineCounter.linePos(node?.range?.[0] ?? 0).line;
  const lineOf = (path: readonly PropertyKey[]): number => lineAt(nodeAt(document, path));

  const faults: Fault[] = [];
  for (const { code, pos, message } of [...document.errors, ...document.warnings]) {
    const { line } = lineCounter.linePos(pos[0]);
    // One slip often gives several errors.
    if (faults.some((fault) => fault.line === line)) continue;
    faults.push({ line, message: SYNTAX_MESSAGES[code] ?? `${message}.` });
  }
  let isReadable = faults.length === 0;
  const report = (node: Node, message: string): void => {
    faults.push({ line: lineAt(node), message });
  };
  visit(document, {
    Scalar(_key, node) {
      if (node.type !== "PLAIN") return;
      // A token such as 0123, or an agent named 1.10, must stay as it was typed.
      if (["number", "boolean"].includes(typeof node.value)) node.value = node.source;
      if (/^[“”„‘’]/.test(node.source ?? ""))
        report(node, "YAML does not read curly quotes as quotes. Use straight ones.");
    },
    Alias(_key, node) {
      if (node.resolve(document)) return;
      isReadable = false;
      report(
        node,
        `A value that begins with * refers to an anchor, and there is none. ${QUOTE_IT}`,
      );
    },
    Map(_key, node) {
      const lines = new Map<string, number>();
      for (const { key } of node.items) {
        if (!isScalar(key)) continue;
        const name = key.source ?? "";
        const first = lines.get(name);
        if (first) report(key, `This key is already given on line ${first}.`);
        else lines.set(name, lineAt(key));
      }
    },
  });
  return { data: isReadable ? document.toJS() : undefined, faults, lineOf };
}

/** Text that is pasted from a web page or a chat often has no-break spaces. */
function withPlainSpacing(text: string): string {
  return text.replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ");
}

function nodeAt(document: Document, path: readonly PropertyKey[]): Node | null {
  let found: Node | null = document.contents;
  let value: unknown = found;
  for (const step of path) {
    if (isAlias(value)) value = value.resolve(document);
    const pair = isMap(value)
      ? value.items.findLast(({ key }) => isScalar(key) && key.value === step)
      : undefined;
    const next = isSeq(value) ? value.items[Number(step)] : pair?.key;
    if (!isNode(next)) break;
    found = next;
    value = pair ? pair.value : next;
  }
  return found;
}
