import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseDayMs, parseTimeMs, UnreadableTime } from "../../report/parse-time.js";
import { linkTime } from "../../report/range.js";

const NOW_MS = Date.UTC(2026, 11, 29, 8);
const DAY_MS = Date.UTC(2026, 11, 23);
const AT_MS = Date.UTC(2026, 11, 23, 14, 30);
const read = (text: string) => parseTimeMs(text, NOW_MS);

describe("a time as people type or paste it", () => {
  it.each([
    "2026-12-23",
    " 2026/12/23\n",
    "2026.12.23",
    "20261223",
    "23/12/2026",
    "12/23/2026",
    "23.12.2026",
    "23 December 2026",
    "23-Dec-2026",
    "Wed, Dec 23rd, 2026",
    '"2026‑12‑23"',
    "\u200e２０２６-１２-２３\u00a0UTC",
  ])("is the whole day %j", (text) => {
    expect([read(text), parseDayMs(text)]).toEqual([DAY_MS, DAY_MS]);
  });

  it.each([
    "2026-12-23T14:30",
    "2026-12-23t14:30z",
    "2026-12-23 14:30:00 UTC",
    "2026-12-23 14:30:00,000",
    "2026-12-23T14:30:00.000000999Z",
    "2026-12-23T15:30+01:00",
    "2026-12-23T15:30 01:00",
    "2026-12-23 20:00:00.0 0530",
    "2026-12-23 15:30:00+01",
    "2026-12-23 15:30:00  0100",
    "2026-12-23 9:30 −05:00",
    "2026-12-23 15:30 UTC+1",
    "2026-12-23 15:30:00 +0100 CET",
    "20261223T143000Z",
    "20261223T1530+0100",
    "12/23/2026, 2:30:00\u202fPM",
    "December 23, 2026 at 2:30 p.m.",
    "Dec 23 2026 3pm +00:30",
    "Wed, 23 Dec 2026 14:30:00 GMT",
    "Wed Dec 23 14:30:00 UTC 2026",
    "Wed Dec 23 14:30:00 2026",
    "Wed Dec 23 2026 15:30:00 GMT+0100 (Central European Standard Time)",
    `${AT_MS / 1000}`,
    `${AT_MS / 1000}.0004`,
    `${AT_MS}`,
    `${AT_MS}000`,
    `${AT_MS}000000`,
  ])("is the moment %j, and no whole day", (text) => {
    expect([read(text), parseDayMs(text)]).toEqual([AT_MS, null]);
  });

  it.each([
    ["2026-12-22T24:00", DAY_MS],
    ["2026-12-23 12:00 AM", DAY_MS],
    ["2026-12-23 12:00 PM", DAY_MS + 12 * 3600e3],
    ["04/04/2026", Date.UTC(2026, 3, 4)],
    ["2026-3-4", Date.UTC(2026, 2, 4)],
    ["0001-01-01", Date.parse("0001-01-01T00:00Z")],
    ["999999999999", 999_999_999_999],
    ["200000000000", 200_000_000_000],
    ["2026122310000", 2_026_122_310_000],
    ["20000000000000", 20_000_000_000_000],
    ["99999999999999", 99_999_999_999_999],
    ["now", NOW_MS],
    ["now-90m", NOW_MS - 90 * 60e3],
    ["Now - 24H", NOW_MS - 24 * 3600e3],
    ["now-2w", NOW_MS - 14 * 24 * 3600e3],
  ])("reads %j", (text, atMs) => {
    expect(read(text)).toBe(atMs);
  });

  it.each([
    ["202612231000", /ambiguous.*epoch milliseconds. Write 2026-12-23T10:00 or 1976-06-03T/],
    ["20261223100005", /ambiguous.*epoch milliseconds. Write 2026-12-23T10:00:05 or 2612-/],
    ["2026122310", /ambiguous.*epoch seconds. Write 2026-12-23T10:00 or 2034-/],
    ["03/04/2026", /ambiguous.*day or the month.*2026-04-03 or 2026-03-04/],
    ["3.4.2026 10:00", /ambiguous.*2026-04-03 or 2026-03-04/],
    ["23/12/26", /ambiguous.*year of four digits/],
    ["Dec 23", /ambiguous.*year of four digits/],
    ["2026-12-23 14:30 CST", /ambiguous.*CST.*offset/],
    ["now-1M", /ambiguous.*months/],
    ["now-7d/d", /not a time ago/],
    ["2026-02-30", /date that does not exist/],
    ["2026-13-01", /date that does not exist/],
    ["2026-12-23T25:00", /time of day that does not exist/],
    ["2026-12-23 14:30 PM", /time of day that does not exist/],
    ["2026-12-23 14:30 15:30", /offset/],
    ["2026-12-23 14:30+01:60", /offset/],
    ["2026", /not a time such as/],
    ["2026-12", /not a time such as/],
    ["46379", /not a time such as/],
    ["14:30", /not a time such as/],
    ["", /not a time such as/],
  ])("refuses %j, and says why", (text, reason) => {
    expect(() => read(text)).toThrow(reason);
    expect(parseDayMs(text)).toBeNull();
  });

  it("reads back every time that a link, a log or a clock writes", () => {
    const times = fc.integer({ min: Date.UTC(2002, 0), max: Date.UTC(2033, 0) });
    fc.assert(
      fc.property(times, (atMs) => {
        const date = new Date(atMs);
        for (const text of [linkTime(atMs), date.toISOString(), `${atMs}`, `${atMs / 1000}`]) {
          expect(read(text), text).toBe(atMs);
        }
        for (const text of [date.toUTCString(), date.toString()]) {
          expect(read(text), text).toBe(atMs - (atMs % 1000));
        }
      }),
      { seed: 1 },
    );
  });

  it("gives a real time or a reason for any jumble of a time's parts", () => {
    const parts = ["2026", "12", "3", "00", "Dec", "now", "pm", "UTC", ..."-/:.+ TZ"];
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...parts), { size: "medium" }), (jumble) => {
        try {
          expect(new Date(read(jumble.join(""))).toJSON()).not.toBeNull();
        } catch (error) {
          expect(error).toBeInstanceOf(UnreadableTime);
        }
      }),
      { seed: 1, numRuns: 2000 },
    );
  });
});
