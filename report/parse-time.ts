// The one reader of the times that people give to the API, the forms and the command.

export const DAY_MS = 86_400_000;

const UNIT_MS: Record<string, number> = { s: 1e3, m: 60e3, h: 3600e3, d: DAY_MS, w: 7 * DAY_MS };

/** By its count of digits, the power of ten that turns an epoch time into milliseconds. */
const EPOCH_POWERS: Record<number, number> = { 10: 3, 12: 0, 13: 0, 14: 0, 16: -3, 19: -6 };

const MONTHS =
  "january february march april may june july august september october november december".split(
    " ",
  );

const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /i;
const CLOCK =
  /^(.+?)(?:,? (?:at )?|[T_])(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?|(?= ?[ap]\.?m))(?: ?([ap])\.?m\.?)?(.*)$/i;
/** An offset's "+" that was not escaped in a URL arrives as a space. Go writes the zone's name after it. */
const OFFSET = /^(?: ?(?:utc|gmt))?(?: ?([+-])| )(\d\d?)(?::?(\d\d))?(?: [a-z]+| \(.+\))?$/i;
const UTC = / ?(?:z|utc|gmt|\(utc\))$/i;

const NOT_A_TIME = "is not a time such as 2026-03-01, 2026-03-01T14:30Z or now-24h.";

/** Why a text gives no time. The message is the rest of a sentence that starts with that text. */
export class UnreadableTime extends RangeError {}

/** Epoch milliseconds, reading UTC unless the text has an offset. It never guesses. */
export function parseTimeMs(typed: string, nowMs: number): number {
  const text = tidied(typed);
  return timeAgoMs(text, nowMs) ?? epochMs(text) ?? calendarTimeMs(text);
}

/** The start of the day that a text names. Null if it is anything but one whole day. */
export function parseDayMs(typed: string): number | null {
  try {
    return dayMs(tidied(typed));
  } catch (error) {
    if (error instanceof UnreadableTime) return null;
    throw error;
  }
}

/** Undoes what pasting brings: quotes, typographic dashes and spaces, and invisible marks. */
function tidied(typed: string): string {
  return typed
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .replace(/[\p{Pd}−]/gu, "-")
    .replace(/[\s"'`‘’“”]+/g, " ")
    .trim()
    .replace(WEEKDAY, "");
}

function timeAgoMs(text: string, nowMs: number): number | null {
  if (!/^now/i.test(text)) return null;
  const rest = text.slice(3).replaceAll(" ", "");
  if (rest === "") return nowMs;
  const [, amount, unit = ""] = /^-(\d{1,5})([a-z])$/i.exec(rest) ?? [];
  if (unit === "M") {
    throw new UnreadableTime(
      "is ambiguous: M is months in Grafana. Use m for minutes, d for days.",
    );
  }
  const unitMs = UNIT_MS[unit.toLowerCase()];
  if (unitMs === undefined)
    throw new UnreadableTime("is not a time ago such as now-90m or now-7d.");
  return nowMs - Number(amount) * unitMs;
}

function epochMs(text: string): number | null {
  const [, digits = "", fraction = "0"] = /^(\d+)(?:\.(\d+))?$/.exec(text) ?? [];
  const power = EPOCH_POWERS[digits.length];
  if (power === undefined) return null;
  const atMs = Math.floor(Number(`${digits}.${fraction}e${power}`));
  // Digits that spell a date of this century are, as an epoch time, years away from any call.
  const [, year, month, day, hour, minute = "00", second] =
    /^(20\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([0-2]\d)([0-5]\d)?([0-5]\d)?$/.exec(text) ?? [];
  if (year === undefined) return atMs;
  throw new UnreadableTime(
    `is ambiguous: it could be a date and time, or epoch ${power > 0 ? "seconds" : "milliseconds"}. ` +
      `Write ${year}-${month}-${day}T${hour}:${minute}${second ? `:${second}` : ""} ` +
      `or ${new Date(atMs).toISOString()}.`,
  );
}

function calendarTimeMs(text: string): number {
  const usual = text
    .replace(/^(\d{8}T\d\d)(\d\d)(\d\d)?/i, (_, start, mm, ss = "00") => `${start}:${mm}:${ss}`)
    // `date` prints the year last.
    .replace(/^([a-z]+ \d\d?) (\d\d?:.+) (\d{4})$/i, "$1 $3 $2");
  const [, date, hour, minute = "00", second = "00", fraction = "0", half, zone = ""] =
    CLOCK.exec(usual) ?? [];
  if (date === undefined) return dayMs(usual);
  const hours = half ? hourOfDay(Number(hour), half) : hour;
  const clockMs = Date.parse(`1970-01-01T${pad(hours)}:${minute}:${second}.${fraction}Z`);
  if (Number.isNaN(clockMs)) throw new UnreadableTime("has a time of day that does not exist.");
  return dayMs(date) + clockMs - offsetMs(zone);
}

function hourOfDay(hour: number, half: string): number {
  return hour > 12 ? Number.NaN : (hour % 12) + (half.toLowerCase() === "p" ? 12 : 0);
}

function offsetMs(zone: string): number {
  if (zone.replace(UTC, "") === "") return 0;
  const [, sign, hours, minutes = 0] = OFFSET.exec(zone) ?? [];
  if (Number(hours) <= (sign ? 23 : 14) && Number(minutes) < 60) {
    return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60e3;
  }
  throw new UnreadableTime(
    /^ ?[a-z]{2,5}$/i.test(zone)
      ? `is ambiguous: a name such as ${zone.trim()} can mean several zones. Write UTC, or an offset such as +01:00.`
      : "does not end in UTC or an offset such as +01:00.",
  );
}

function dayMs(text: string): number {
  const readings = readingsOf(text.replace(UTC, "")).map((parts) => parts.map(pad).join("-"));
  // Date.parse rolls 30 February over into March.
  const [day, other] = new Set(readings.filter((iso) => new Date(iso).toJSON()?.startsWith(iso)));
  if (other) {
    throw new UnreadableTime(
      `is ambiguous: the day or the month could come first. Write ${day} or ${other}.`,
    );
  }
  if (day) return Date.parse(day);
  throw new UnreadableTime(readings.length > 0 ? "has a date that does not exist." : NOT_A_TIME);
}

/** Each year, month and day that a date could mean. */
function readingsOf(date: string): (string | number)[][] {
  const parts = date
    .replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3")
    .replace(/(?<=\d)(?:st|nd|rd|th)\b/i, "")
    .split(/[-/., ]+/);
  const [first = "", second = "", third = ""] = parts;
  const shape = parts.map(kindOfPart).join("");
  if (shape === "ynn") return [parts];
  if (shape === "ymn") return [[first, monthNumber(second), third]];
  if (shape === "nmy") return [[third, monthNumber(second), first]];
  if (shape === "mny") return [[third, monthNumber(first), second]];
  if (shape === "nny") {
    return [
      [third, second, first],
      [third, first, second],
    ];
  }
  if (!/^[nm]{2,3}$/.test(shape)) return [];
  throw new UnreadableTime("is ambiguous: it has no year of four digits. Write it as 2026-03-01.");
}

/** A year, a small number, a month's name, or none of them. */
function kindOfPart(part: string): string {
  if (/^\d{4}$/.test(part)) return "y";
  if (/^\d\d?$/.test(part)) return "n";
  return monthNumber(part) > 0 ? "m" : "?";
}

function monthNumber(name: string): number {
  return MONTHS.findIndex((month) => name.length >= 3 && month.startsWith(name.toLowerCase())) + 1;
}

function pad(part: string | number | undefined): string {
  return String(part).padStart(2, "0");
}
