/** Input that cannot be read. The message names the cause, and never quotes the input. */
export class InputError extends Error {
  constructor(message: string) {
    // A batch can hold thousands of bad records, and their stack traces would cost more than it.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Input past one of the limits on a whole request or document. */
export class TooLargeError extends InputError {}
