/** A request that cannot be answered, with the status and the one sentence that say why. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

const QUOTED_CHARS = 80;

/** Repeats a user's value in a message: on one line, and short. */
export function quote(value: string): string {
  return JSON.stringify(value.length > QUOTED_CHARS ? `${value.slice(0, QUOTED_CHARS)}…` : value);
}

/** Express and its body parsers mark the caller's mistakes with a status, and may quote the body. */
export function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof URIError) return new Problem(400, "The path has a bad percent-encoding.");
  const { status } = Object(error) as { status?: unknown };
  if (status === 413) return new Problem(413, "The request's body is too large.");
  if (typeof status === "number" && status >= 400 && status < 500) {
    return new Problem(status, "The request's body could not be parsed.");
  }
  return new Problem(500, "deadair failed to answer. Its log has the cause.", { cause: error });
}
