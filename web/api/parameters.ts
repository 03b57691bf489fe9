import type { Request } from "express";
import { parseIsoTime } from "../../report/index.js";
import type { PageRequest } from "../../store/store.js";
import { Problem, quote } from "../problem.js";

export const PAGE_PARAMETERS = ["limit", "after"] as const;
const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 1000;

const UNIT_MS: Record<string, number> = { m: 60e3, h: 3600e3, d: 86_400e3 };

/** A request's query. Each reader refuses a bad value with a 400 that names the parameter. */
export class Parameters<Name extends string = string> {
  readonly #values = new Map<string, string>();

  /** A misspelt filter is refused: ignoring it would show the wrong list as if it were right. */
  constructor(request: Pick<Request, "url">, known: readonly Name[]) {
    const [, query = ""] = /\?(.*)$/s.exec(request.url) ?? [];
    for (const [name, value] of new URLSearchParams(query)) {
      // Mail and chat programs add these to the links that they carry.
      if (name.startsWith("utm_")) continue;
      if (!known.includes(name as Name)) {
        const choices = known.length > 0 ? `Use ${known.join(", ")}.` : "It takes none.";
        throw new Problem(400, `${quote(name)} is not a parameter of this address. ${choices}`);
      }
      // A form sends its empty fields too, and so does an alert that lacks a label.
      if (value === "") continue;
      if (this.#values.has(name)) throw new Problem(400, `${name}: give it only once.`);
      if (value.includes("\0")) throw bad(name, value, "text");
      this.#values.set(name, value);
    }
  }

  text(name: Name): string | undefined {
    return this.#values.get(name);
  }

  choice<Choice extends string>(name: Name, choices: readonly Choice[]): Choice | undefined {
    const value = this.text(name);
    if (value === undefined || choices.includes(value as Choice)) return value as Choice;
    throw bad(name, value, `one of ${choices.join(", ")}`);
  }

  flag(name: Name): boolean | undefined {
    const value = this.choice(name, ["true", "false"]);
    return value === undefined ? undefined : value === "true";
  }

  range(this: Parameters<"from" | "to">, nowMs: number): { fromMs?: number; toMs?: number } {
    const [fromMs, toMs] = (["from", "to"] as const).map((name) => {
      const value = this.text(name);
      const atMs = value === undefined ? undefined : parseTimeMs(value, nowMs);
      if (atMs !== null) return atMs;
      throw bad(name, value ?? "", "a time such as 2026-03-01, 2026-03-01T14:30Z or now-24h");
    });
    if (fromMs !== undefined && toMs !== undefined && fromMs >= toMs) {
      throw new Problem(400, "from: it has to be earlier than to.");
    }
    return { fromMs, toMs };
  }

  page(this: Parameters<"limit" | "after">): PageRequest {
    const limit = this.text("limit") ?? String(DEFAULT_LIMIT);
    if (!/^[1-9]\d*$/.test(limit) || Number(limit) > MAX_LIMIT) {
      throw bad("limit", limit, `a whole number from 1 to ${MAX_LIMIT}`);
    }
    return { limit: Number(limit), after: this.text("after") };
  }

  /** `path` with these same parameters, but for `changes`; null removes one. */
  link(path: string, changes: Partial<Record<Name, string | null>> = {}): string {
    const merged = Object.entries({ ...Object.fromEntries(this.#values), ...changes });
    const query = new URLSearchParams(merged.filter((pair): pair is [string, string] => !!pair[1]));
    return query.size > 0 ? `${path}?${query}` : path;
  }
}

function bad(name: string, value: string, expected: string): Problem {
  return new Problem(400, `${name}: ${quote(value)} is not ${expected}.`);
}

/** Reads ISO 8601 (UTC unless it says otherwise) and the two forms that Grafana puts in links. */
function parseTimeMs(text: string, nowMs: number): number | null {
  if (/^\d{12,14}$/.test(text)) return Number(text);
  const relative = /^now(?:-(\d{1,5})([mhd]))?$/.exec(text);
  if (relative) return nowMs - Number(relative[1] ?? 0) * (UNIT_MS[relative[2] ?? ""] ?? 0);
  // An offset's "+" that was not escaped arrives as a space.
  return parseIsoTime(text.replace(/(?<=:\d\d(?:\.\d+)?) (?=\d)/, "+"));
}
