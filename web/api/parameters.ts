import type { Request } from "express";
import { parseTimeMs, UnreadableTime } from "../../report/parse-time.js";
import type { PageRequest } from "../../store/store.js";
import { Problem, quote } from "../problem.js";

export const PAGE_PARAMETERS = ["limit", "after"] as const;
const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 1000;

const REPEATABLE = ["objective"];

/** A request's query. Each reader refuses a bad value with a 400 that names the parameter. */
export class Parameters<Name extends string = string> {
  readonly #values = new URLSearchParams();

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
      if (this.#values.has(name) && !REPEATABLE.includes(name)) {
        throw new Problem(400, `${name}: give it only once.`);
      }
      if (value.includes("\0")) throw bad(name, value, "text");
      this.#values.append(name, value);
    }
  }

  text(name: Name): string | undefined {
    return this.#values.get(name) ?? undefined;
  }

  all(name: Name): string[] {
    return this.#values.getAll(name);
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
      try {
        return value?.trim() ? parseTimeMs(value, nowMs) : undefined;
      } catch (error) {
        if (!(error instanceof UnreadableTime)) throw error;
        throw new Problem(400, `${name}: ${quote(value ?? "")} ${error.message}`);
      }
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
    const query = new URLSearchParams(this.#values);
    for (const [name, value] of Object.entries<string | null | undefined>(changes)) {
      if (value) query.set(name, value);
      else query.delete(name);
    }
    return query.size > 0 ? `${path}?${query}` : path;
  }

  /** These parameters without any but the named ones, for an address that takes no others. */
  only<Kept extends string>(names: readonly Kept[]): Parameters<Kept> {
    const kept = [...this.#values].filter(([name]) => names.includes(name as Kept));
    return new Parameters({ url: `?${new URLSearchParams(kept)}` }, names);
  }
}

function bad(name: string, value: string, expected: string): Problem {
  return new Problem(400, `${name}: ${quote(value)} is not ${expected}.`);
}
