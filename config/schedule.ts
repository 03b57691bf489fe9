import { InvalidArgumentError } from "commander";
import { Cron, type CronOptions } from "croner";

const EXPECTED =
  'Expected cron\'s minute, hour, day, month and weekday, such as "0 9 * * mon" for Mondays at 09:00.';

/** A cron pattern in a time zone. */
export interface Schedule {
  /** The same for the same pattern and zone. */
  readonly name: string;
  /** Its latest time that is not after `nowMs`, and its first that is. */
  latestMs(nowMs: number): number;
  nextMs(nowMs: number): number;
}

export function parseCron(text: string): string {
  // An env file hands its quotes on as part of the value.
  const pattern = text
    .replace(/[\s"'‘’“”]+/g, " ")
    .trim()
    .toLowerCase();
  // Croner would take anything with a colon for a single date.
  if (pattern.includes(":") || !Cron.validate(pattern, { mode: "5-or-6-parts" }).valid) {
    throw new InvalidArgumentError(EXPECTED);
  }
  if (new Cron(pattern).nextRun() === null) throw new InvalidArgumentError("That day never comes.");
  return pattern;
}

/** Takes what `parseCron` and `parseZone` give. */
export function scheduleOf(pattern: string, zone: string): Schedule {
  const cron = new Cron(pattern, zoneOption(zone));
  return {
    name: `${pattern} ${zone}`,
    latestMs: (nowMs) => cron.previousRuns(1, new Date(nowMs + 1))[0]?.getTime() ?? -Infinity,
    nextMs: (nowMs) => cron.nextRun(new Date(nowMs))?.getTime() ?? Infinity,
  };
}

function zoneOption(zone: string): CronOptions {
  if (!/^[+-]/.test(zone)) return { timezone: zone };
  const utcOffset = -Date.parse(`1970-01-01T00:00${zone}`) / 60_000;
  // Croner takes an offset of zero for none, and would then use the machine's zone.
  return utcOffset === 0 ? { timezone: "UTC" } : { utcOffset };
}
