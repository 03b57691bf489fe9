import type { Evidence } from "../processor/model/evidence.js";
import { InputError, TooLargeError } from "./input-error.js";
import { MAX_RECORDS_PER_REQUEST } from "./limits.js";

/** The evidence in one request, and what became of each of its records. */
export class Batch {
  readonly evidence: Evidence[] = [];
  accepted = 0;
  /** Records that are someone else's, or about something else. */
  ignored = 0;
  malformed = 0;
  /** What was wrong with the first malformed record. */
  problem: string | null = null;

  /** Counts a record that was read. */
  count(wanted: boolean): void {
    if (wanted) this.accepted += 1;
    else this.ignored += 1;
    this.#checkSize();
  }

  /** Counts a record that could not be read. Any error that is not about one record goes on up. */
  reject(error: unknown, isIgnored = false): void {
    if (!(error instanceof InputError) || error instanceof TooLargeError) throw error;
    if (isIgnored) this.ignored += 1;
    else {
      this.malformed += 1;
      this.problem ??= error.message;
    }
    this.#checkSize();
  }

  #checkSize(): void {
    if (this.accepted + this.ignored + this.malformed <= MAX_RECORDS_PER_REQUEST) return;
    throw new TooLargeError(`more than ${MAX_RECORDS_PER_REQUEST} records in one batch`);
  }
}
