import { z } from "zod";

// The parts that the file's schema is made of. `readYaml` gives every value as text, so each part
// also tells an editor which other YAML types it takes.

type Parsed<Value> = z.ZodType<Value, unknown>;

/** Runs a step of a transform, and turns its refusal into an issue. */
export function attempt<Value>(context: z.RefinementCtx, step: () => Value): Value {
  try {
    return step();
  } catch (error) {
    context.addIssue({ code: "custom", message: (error as Error).message });
    return z.NEVER;
  }
}

/** One value, read by the parser of its flag. */
export function value<Value>(parse: (text: string) => Value, hints: object = {}): Parsed<Value> {
  const error = ({ input }: { input?: unknown }): string => {
    if (input === undefined) return "It is missing.";
    return input === null ? "It has no value." : "Expected one value, not a list or keys.";
  };
  return z
    .string({ error })
    .transform((text, context) => attempt(context, () => parse(text)))
    .meta({ type: ["string", "number", "boolean"], ...hints });
}

/** A list. A single item may stand for a list of one. */
export function list<Item>(item: Parsed<Item>): Parsed<Item[]> {
  return z
    .preprocess((given) => [given ?? []].flat(), z.array(item))
    .meta({ type: ["array", "object", "string", "null"] });
}

/** A section whose lines are all commented out is null. */
function section<Value>(schema: z.ZodType<Value>): Parsed<Value> {
  return z.preprocess((given) => given ?? {}, schema).meta({ type: ["object", "null"] });
}

const NOT_KEYS = "Expected keys, each as KEY: VALUE with a space after the colon.";

/** Known keys. The message of an unknown one lists the known, for `readConfig` to choose from. */
export function keys<Shape extends z.ZodRawShape>(
  shape: Shape,
): Parsed<z.output<z.ZodObject<Shape>>> {
  const error = ({ code }: { code?: string }): string =>
    code === "unrecognized_keys" ? Object.keys(shape).join(", ") : NOT_KEYS;
  return section(z.strictObject(shape, { error }));
}

/** Keys that the user chooses. Names in evidence are trimmed, so these are too. */
export function byName<Item>(item: Parsed<Item>): Parsed<Map<string, Item>> {
  return section(z.record(z.string(), item, { error: NOT_KEYS })).transform(
    (items) => new Map(Object.entries(items).map(([name, one]) => [name.trim(), one])),
  );
}

/** A key that may be left out, with what an editor says of it. */
export function optional<Value>(
  description: string,
  schema: Parsed<Value>,
): z.ZodOptional<Parsed<Value>> {
  return schema.optional().meta({ description });
}
