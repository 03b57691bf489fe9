import { setTimeout as sleep } from "node:timers/promises";
import { sendReport, type TurnReport } from "../meter/index.js";
import { describeError } from "./dial.js";

const RETRY_MS = 1000;

export interface ReportAddress {
  readonly url: string;
  readonly token: string | undefined;
}

/** A URL with no path means the OTLP/HTTP trace route of that server. */
export function tracesUrl(url: string): URL {
  const address = new URL(url);
  if (address.pathname === "/") address.pathname = "/v1/traces";
  return address;
}

/** For what does no harm if it is sent twice. Gives what went wrong, if both attempts did. */
export function withRetry(send: () => Promise<void>): Promise<string | null> {
  return send()
    .catch(() => sleep(RETRY_MS).then(send))
    .then(() => null, describeError);
}

/** Sends a take's reports to deadair as it goes, labelled as synthetic. */
export class Reporter {
  readonly #url: string;
  readonly #token: string | undefined;
  readonly #sendings: Promise<string | null>[] = [];

  constructor({ url, token }: ReportAddress) {
    // Making a request loads Node's HTTP client now, and not while the first wait is being timed.
    this.#url = new Request(tracesUrl(url)).url;
    this.#token = token;
  }

  send(report: TurnReport): void {
    const options = { token: this.#token, synthetic: true };
    this.#sendings.push(withRetry(() => sendReport(this.#url, report, options)));
  }

  /** Waits for every report, and gives what went wrong, if anything did. */
  async finish(): Promise<string | null> {
    const problems = (await Promise.all(this.#sendings)).filter((problem) => problem !== null);
    if (problems.length === 0) return null;
    return `${problems.length} of ${this.#sendings.length} reports were not delivered: ${problems[0]}`;
  }
}
