import { describe, expect, it } from "vitest";
import { parseBroker, parseCallerOrigin } from "../../config/values.js";

const PAGE = "https://app.example.com";

describe("a broker's address", () => {
  it.each([
    ["kafka", { host: "kafka", port: 9092 }],
    [" 10.0.0.1:19092", { host: "10.0.0.1", port: 19_092 }],
    ["[::1]:9093", { host: "::1", port: 9093 }],
  ])("may be %j", (text, broker) => expect(parseBroker(text)).toEqual(broker));

  it.each(["", "kafka://a:1", "a:0", "a:70000", "user:secret@a:1"])("may not be %j", (text) => {
    expect(() => parseBroker(text)).toThrow("host:port");
  });
});

it("spells a caller origin as browsers do", () => {
  expect(parseCallerOrigin("https://App.example.com:443/")).toBe(PAGE);
});

it.each(["*", "null", "app.example.com", `${PAGE}/page`, "https://*.example.com"])(
  "refuses the origin %s",
  (text) => {
    expect(() => parseCallerOrigin(text)).toThrow("caller origin");
  },
);
