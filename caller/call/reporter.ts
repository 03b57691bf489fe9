import { setTimeout as sleep } from "node:timers/promises";
import { sendReport, type TurnReport } from "../meter/index.js";
import { describeError } from "./dial.js";

const RETRY_MS = 1000;

/** Sends a take's reports to deadair as it goes, labelled as synthetic. */
export class Reporter {
  readonly #url: string;
  readonly #token: string | undefined;
  readonly #sendings: Promise<string | null>[] = [];

  /** A URL with no path means the OTLP/HTTP trace route of that server. */
  constructor(url: string, token: string | undefined) {
    const address = new URL(url);
    if (address.pathname === "/") address.pathname = "/v1/traces";
    // Making a request loads Node's HTTP client now, and not while the first wait is being timed.
    this.#url = new Request(address).url;
    this.#token = token;
  }

  send(report: TurnReport): void {
    const attempt = (): Promise<void> =>
      sendReport(this.#url, report, { token: this.#token, synthetic: true });
    // Sending a report twice does no harm.
    const sending = attempt().catch(() => sleep(RETRY_MS).then(attempt));
    this.#sendings.push(sending.then(() => null, describeError));
  }

  /** Waits for every report, and gives what went wrong, if anything did. */
  async finish(): Promise<string | null> {
    const problems = (await Promise.all(this.#sendings)).filter((problem) => problem !== null);
    if (problems.length === 0) return null;
    return `${problems.length} of ${this.#sendings.length} reports were not delivered: ${problems[0]}`;
  }
}
