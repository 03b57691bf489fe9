import { InvalidArgumentError } from "commander";

const OFFSET = /^(?:UTC|GMT)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?$/i;
/** Intl takes these too, but reads BST as Bangladesh, and EST as having no summer time. */
const ABBREVIATION = /^(?!UTC|GMT|[CEW]ET)[a-z]{3}$/i;

/** Gives a zone's IANA name, or a fixed offset as `+05:30`, which Node 20's Intl does not take. */
export function parseZone(text: string): string {
  const zone = text.trim().replace("−", "-").replace(/^Z$/i, "UTC");
  const [, sign, hours, minutes = "00"] = OFFSET.exec(zone) ?? [];
  if (hours !== undefined) return `${sign}${hours.padStart(2, "0")}:${minutes}`;
  if (ABBREVIATION.test(zone)) {
    throw new InvalidArgumentError(
      "An abbreviation can mean several zones. Use a name such as Europe/London, or an offset such as +05:30.",
    );
  }
  try {
    return new Intl.DateTimeFormat("en", { timeZone: zone }).resolvedOptions().timeZone;
  } catch {
    throw new InvalidArgumentError("Expected a time zone such as UTC, Europe/Berlin or +05:30.");
  }
}
