import { readdirSync, readFileSync } from "node:fs";

export const PAGES = [
  "README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

const FENCED = /^( *)```(\w*)\n(.*?)^ *```$/gms;
const read = (page: string) => readFileSync(page, "utf8").replaceAll("\r\n", "\n");

export const proseOf = (page: string) => read(page).replace(FENCED, "");

export function blocksOf(page: string) {
  return [...read(page).matchAll(FENCED)].map(([, indent, language, text]) => ({
    language,
    text: text.replace(new RegExp(`^${indent}`, "gm"), ""),
  }));
}

/** As GitHub makes them from the headings. */
export function anchorsOf(page: string) {
  const seen = new Map<string, number>();
  return [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) => {
    const anchor = heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-");
    const repeats = seen.get(anchor) ?? 0;
    seen.set(anchor, repeats + 1);
    return repeats > 0 ? `${anchor}-${repeats}` : anchor;
  });
}

export interface ShellCommand {
  line: string;
  /** The lines before it in its block that set a variable. */
  variables: string[];
}

export function commandsOf(page: string): ShellCommand[] {
  const setsVariable = (line: string) => /^(export )?\w+=/.test(line);
  return blocksOf(page)
    .filter(({ language }) => language === "sh")
    .flatMap(({ text }) =>
      text
        .replace(/\s*\\\n\s*/g, " ")
        .split("\n")
        .map((line) => line.replace(/(^|\s+)# .*/, ""))
        .filter(Boolean)
        .map((line, at, lines) => ({ line, variables: lines.slice(0, at).filter(setsVariable) })),
    );
}
