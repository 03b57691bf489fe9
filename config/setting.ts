import { readFileSync } from "node:fs";

/** One setting, from which its flag, its variable, its help and its line in the docs all come. */
export interface Setting<Value> {
  /** What the flag takes, such as `port`. A switch takes nothing. */
  readonly takes: string | null;
  readonly help: string;
  parse(text: string): Value;
  /** Written as a user would write it. */
  readonly default?: string;
  /** The flag can be repeated, and this separates the values in its variable. */
  readonly separator?: "," | "\n";
  /** It can also be read from a file, with `--<flag>-file`, and no error quotes it. */
  readonly secret?: true;
}

export type Table = Readonly<Record<string, Setting<unknown>>>;

export type Resolved<Settings extends Table> = {
  readonly [Name in keyof Settings]: Settings[Name] extends { separator: string }
    ? readonly ReturnType<Settings[Name]["parse"]>[]
    : Settings[Name] extends { default: string }
      ? ReturnType<Settings[Name]["parse"]>
      : ReturnType<Settings[Name]["parse"]> | undefined;
};

/** What the command line gave, by each setting's name. */
export type Flags = Readonly<Record<string, string | readonly string[] | true | undefined>>;
export type Env = Readonly<Record<string, string | undefined>>;

export interface Given {
  /** How to name it in an error. */
  readonly from: string;
  /** It may read a file, so it is left until a command needs the setting. */
  read(): readonly string[];
  /** Where a secret is kept, if the configuration names it by its file. */
  readonly file?: () => string;
}

/** What the configuration file gave, by each setting's name. */
export type Written = Readonly<Record<string, Given | undefined>>;

export function keyOf(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

export function flagOf(name: string): string {
  return `--${keyOf(name)}`;
}

export function variableOf(name: string): string {
  return `DEADAIR_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
}

/** A flag wins over its variable, a variable over the file, and the file over the default. */
export function resolve<Settings extends Table>(
  table: Settings,
  flags: Flags,
  env: Env,
  written: Written = {},
): Resolved<Settings> {
  const entries = Object.entries(table).map(([name, setting]) => {
    const given = lookUp(name, setting, flags, env) ?? written[name];
    const from = given?.from ?? flagOf(name);
    const texts = given ? naming(from, given.read) : setting.default ? [setting.default] : [];
    const values = texts.map((text) =>
      naming(setting.secret ? from : `${from} ${JSON.stringify(text)}`, () => setting.parse(text)),
    );
    return [name, setting.separator ? values : values[0]];
  });
  return Object.fromEntries(entries) as Resolved<Settings>;
}

function naming<Value>(subject: string, step: () => Value): Value {
  try {
    return step();
  } catch (error) {
    throw new Error(`${subject} is not valid. ${(error as Error).message}`);
  }
}

/** Whether a variable or the file sets it. This reads no secret. */
export function isGiven(name: string, env: Env, written: Written): boolean {
  return Boolean(env[variableOf(name)] || env[variableOf(`${name}File`)] || written[name]);
}

/** Kubernetes gives every pod NAME_PORT in this form, for each service in its namespace. */
export const SERVICE_LINK = /^(tcp|udp|sctp):\/\/\S+:\d+$/;

function lookUp(
  name: string,
  { separator, secret }: Setting<unknown>,
  flags: Flags,
  env: Env,
): Given | undefined {
  const fromFlag = (key: string): Given | undefined => {
    const value = flags[key];
    return value === undefined
      ? undefined
      : { from: flagOf(key), read: () => [value].flat().map(String) };
  };
  const fromEnv = (key: string): Given | undefined => {
    const value = env[variableOf(key)];
    // An empty variable means "unset", but for a secret: that would open the server by mistake.
    if (value === undefined || (value === "" && !secret)) return undefined;
    if (variableOf(key).endsWith("_PORT") && SERVICE_LINK.test(value)) return undefined;
    const texts = separator
      ? value
          .split(separator)
          .map((text) => text.trim())
          .filter(Boolean)
      : [value];
    return { from: `${variableOf(key)} (${flagOf(key)})`, read: () => texts };
  };
  for (const source of [fromFlag, fromEnv]) {
    const direct = source(name);
    const file = secret ? source(`${name}File`) : undefined;
    if (direct && file) throw new Error(`Give ${direct.from} or ${file.from}, not both.`);
    if (direct) return direct;
    if (!file) continue;
    const [path = ""] = file.read();
    return { from: `${file.from} ${JSON.stringify(path)}`, read: () => [readText(path).trim()] };
  }
  return undefined;
}

export function readText(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    throw new Error(`The file cannot be read (${(error as NodeJS.ErrnoException).code}).`);
  }
}
