import { describe, expect, it, onTestFinished, vi } from "vitest";
import { parseCron, scheduleOf } from "../../config/schedule.js";
import { serveSettings } from "../../config/settings.js";

const iso = (atMs: number) => new Date(atMs).toISOString().replace(":00.000", "");

describe("a schedule", () => {
  it.each([
    ["0 9 * * mon", "UTC", "2026-03-02T09:00Z", "2026-03-02T09:00Z", "2026-03-09T09:00Z"],
    ["0 9 * * mon", "UTC", "2026-03-02T08:59:59.999Z", "2026-02-23T09:00Z", "2026-03-02T09:00Z"],
    ["0 9 * * 1", "Europe/Berlin", "2026-03-25T00:00Z", "2026-03-23T08:00Z", "2026-03-30T07:00Z"],
    ["0 9 * * *", "+05:30", "2026-03-02T12:00Z", "2026-03-02T03:30Z", "2026-03-03T03:30Z"],
    ["0 9 * * *", "-08:00", "2026-03-02T12:00Z", "2026-03-01T17:00Z", "2026-03-02T17:00Z"],
    ["0 9 * * *", "+00:00", "2026-03-02T12:00Z", "2026-03-02T09:00Z", "2026-03-03T09:00Z"],
    // That night has no 02:30, and the next has two.
    ["30 2 * * *", "Europe/Berlin", "2026-03-29T05:00Z", "2026-03-29T01:00Z", "2026-03-30T00:30Z"],
    ["30 2 * * *", "Europe/Berlin", "2026-10-25T01:45Z", "2026-10-25T00:30Z", "2026-10-26T01:30Z"],
  ])("%s in %s, at %s, was last due at %s and is next at %s", (pattern, zone, now, last, next) => {
    vi.stubEnv("TZ", "Asia/Tokyo");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { latestMs, nextMs } = scheduleOf(pattern, zone);
    expect([latestMs, nextMs].map((of) => iso(of(Date.parse(now))))).toEqual([last, next]);
  });

  it("is the same however it was spaced or quoted", () => {
    expect(parseCron(' "0  9 * *\tMON" ')).toBe("0 9 * * mon");
  });

  it.each([
    ["mon 09:00", /0 9 \* \* mon/],
    ["2030-01-01T09:00:00", /0 9 \* \* mon/],
    ["0 25 * * *", /0 9 \* \* mon/],
    ["@reboot", /0 9 \* \* mon/],
    ["0 9 30 2 *", /never comes/],
  ])("refuses %s", (text, message) => {
    expect(() => parseCron(text)).toThrow(message);
  });

  it("needs a webhook", () => {
    expect(() => serveSettings({ reportSchedule: "@weekly" }, {})).toThrow(/needs --webhook/);
  });
});
