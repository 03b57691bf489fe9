import type { Sink } from "../../../collector/sink.js";
import type { Evidence } from "../../../processor/model/evidence.js";

export class MemorySink implements Sink {
  readonly evidence: Evidence[] = [];
  readonly counts: Record<string, number> = {};
  attempts = 0;
  /** Runs before evidence is kept: reject to fail the write, or wait to hold it. */
  beforeKeeping = async () => {};

  async accept(evidence: readonly Evidence[]) {
    this.attempts += 1;
    await this.beforeKeeping();
    this.evidence.push(...evidence);
  }

  count(kind: string, result: string, amount: number) {
    this.counts[`${kind} ${result}`] = (this.counts[`${kind} ${result}`] ?? 0) + amount;
  }

  /** Fails the next `times` writes. */
  fail(times = Number.POSITIVE_INFINITY) {
    const until = this.attempts + times;
    this.beforeKeeping = async () => {
      if (this.attempts <= until) throw new Error("disk full at /private/path");
    };
  }

  /** Holds every write until the returned function is called. */
  hold() {
    let release = () => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    this.beforeKeeping = () => released;
    return release;
  }
}
