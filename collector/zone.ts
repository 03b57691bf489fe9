export const MINUTE_MS = 60_000;
/** Every zone's offset, and every moment at which one changes, is a multiple of this. */
export const QUARTER_HOUR_MS = 15 * MINUTE_MS;
const DAY_MS = 24 * 60 * MINUTE_MS;
const OFFSET = /^(?:GMT)?([+-])(\d\d):(\d\d)/;

/** A formatter is slow to make, and a process reads in one zone. */
const formats = new Map<string, Intl.DateTimeFormat>();

/** A time zone, by its IANA name or as a fixed offset such as `+05:30`. */
export class Zone {
  readonly #name: string;
  #quarter = Number.NaN;
  #offsetsMs: readonly number[] = [];

  constructor(name: string) {
    this.#name = name;
  }

  /**
   * The moment at which the zone's clocks showed a time, given as if it were UTC. They show an hour
   * twice when summer time ends: it is then the first, unless only the second is from `sinceMs` on.
   */
  momentOf(clockMs: number, sinceMs: number): number {
    const quarter = Math.floor(clockMs / QUARTER_HOUR_MS);
    if (quarter !== this.#quarter) {
      this.#quarter = quarter;
      this.#offsetsMs = this.#offsetsShowing(clockMs);
    }
    const offsetMs = this.#offsetsMs.find((each) => clockMs - each >= sinceMs);
    return clockMs - (offsetMs ?? (this.#offsetsMs[0] as number));
  }

  #offsetsShowing(clockMs: number): number[] {
    const nearby = [clockMs - DAY_MS, clockMs + DAY_MS].map((atMs) => this.#offsetAt(atMs));
    const fitting = nearby.filter((offsetMs) => this.#offsetAt(clockMs - offsetMs) === offsetMs);
    // None fits the hour that summer time skips, which only a clock that was not moved can show.
    return fitting.length > 0 ? fitting : nearby.slice(0, 1);
  }

  #offsetAt(atMs: number): number {
    const text = OFFSET.test(this.#name) ? this.#name : offsetText(this.#name, atMs);
    const [, sign = "+", hours = 0, minutes = 0] = OFFSET.exec(text) ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
  }
}

/** Such as `GMT+05:30`, or just `GMT`. */
function offsetText(timeZone: string, atMs: number): string {
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  formats.set(timeZone, format);
  return format.formatToParts(atMs).find(({ type }) => type === "timeZoneName")?.value ?? "";
}
