/** Markup that is safe to send as it stands. `String(markup)` gives its text. */
class Markup {
  readonly #source: string;

  constructor(source: string) {
    this.#source = source;
  }

  toString(): string {
    return this.#source;
  }
}

export type Html = Markup;

/** Lists are joined, and `null`, `undefined` and `false` leave nothing, so `a && html` works. */
export type HtmlValue = Html | string | number | false | null | undefined | readonly HtmlValue[];

const ENTITIES: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "'": "&#39;",
};

/**
 * Builds markup, escaping every value that is not itself markup. That makes a value safe as text or
 * in a quoted attribute. It does not vet a URL's scheme, and is not for scripts or style sheets.
 */
export function html(strings: TemplateStringsArray, ...values: readonly HtmlValue[]): Html {
  return new Markup(strings.reduce((source, next, at) => source + render(values[at - 1]) + next));
}

/** Marks the program's own text, such as a style sheet, as markup. Never pass it anyone else's. */
export function trustedHtml(source: string): Html {
  return new Markup(source);
}

function render(value: HtmlValue): string {
  if (value === null || value === undefined || value === false) return "";
  if (value instanceof Markup) return value.toString();
  if (Array.isArray(value)) return value.map(render).join("");
  return String(value).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? character);
}
