import { describe, expect, it } from "vitest";
import { html, trustedHtml } from "../../report/html.js";

describe("html", () => {
  it("keeps a value as text in an element and in either kind of quotes", () => {
    const name = `<b>"R&D's"</b>`;
    const text = "&lt;b&gt;&quot;R&amp;D&#39;s&quot;&lt;/b&gt;";
    expect(String(html`<a title="${name}">${name}</a>`)).toBe(`<a title="${text}">${text}</a>`);
  });

  it("nests markup and lists without escaping twice", () => {
    const items = ["a<", "b"].map((name) => html`<li>${name}</li>`);
    expect(String(html`<ul>${items}${trustedHtml("<hr>")}</ul>`)).toBe(
      "<ul><li>a&lt;</li><li>b</li><hr></ul>",
    );
  });

  it("leaves nothing for an absent value, and keeps zero", () => {
    expect(String(html`[${null}${undefined}${false}${0}]`)).toBe("[0]");
  });
});
