import { INIT_SETTINGS } from "./monitoring.js";
import { nearest } from "./nearest.js";
import { type Env, SERVICE_LINK, type Table, variableOf } from "./setting.js";
import { SETTINGS } from "./settings.js";

const PREFIX = variableOf("");

const KNOWN = [
  ...Object.entries({ ...SETTINGS, ...INIT_SETTINGS } as Table).flatMap(([name, { secret }]) =>
    secret ? [name, `${name}File`] : [name],
  ),
  "config",
  "trackerToken",
].map((name) => variableOf(name).slice(PREFIX.length));

/** What Kubernetes sets for a service whose name begins with deadair, and what our tests read. */
const NOT_SETTINGS = /_SERVICE_(HOST|PORT(_\w+)?)$|_PORT_\d+_(TCP|UDP|SCTP)|^DEADAIR_(TEST|BENCH)_/;

/** A warning for each DEADAIR_* variable that nothing reads. `named` are those that the file names. */
export function unknownVariables(env: Env, named: readonly string[] = []): string[] {
  return Object.entries(env)
    .filter(([name]) => name.startsWith(PREFIX) && !KNOWN.includes(name.slice(PREFIX.length)))
    .filter(([name, value = ""]) => !(NOT_SETTINGS.test(name) || SERVICE_LINK.test(value)))
    .filter(([name]) => !named.includes(name))
    .map(([name]) => {
      const meant = nearest(name.slice(PREFIX.length), KNOWN);
      return `${name} is not a setting, and is ignored.${meant ? ` Did you mean ${PREFIX}${meant}?` : ""}`;
    });
}
