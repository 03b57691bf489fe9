import { countLeading } from "./model/order.js";
import { type Change, keyOf, type Revision, replay } from "./model/revision.js";
import {
  byTime,
  type CallVerdict,
  type ConfirmationVerdict,
  SECTIONS,
  type Section,
  type Verdict,
  type Verdicts,
} from "./model/verdict.js";

type Lists = Record<Section, Verdict[]>;

/** What a ledger did with a fresh judgement. */
export interface Posting extends Change {
  readonly withdrawn: readonly string[];
}

export type Readiness = (verdict: Verdict, section: Section) => boolean;

/** A ledger as plain data. */
export type LedgerSnapshot = readonly [
  standing: Lists,
  held: Lists,
  replaced: [string, Verdict[]][],
];

/** The verdicts that have been published for one conversation, and those that they replaced. */
export class Ledger {
  readonly #standing = emptyLists();
  /** Judged, and not yet ready to be published. */
  #held = emptyLists();
  readonly #replaced = new Map<string, Verdict[]>();

  constructor(history: readonly Revision[]) {
    if (history.length === 0) return;
    for (const section of SECTIONS) {
      const { standing, replaced } = replay(history, section);
      this.#standing[section] = standing;
      for (const verdict of replaced) this.#retire(section, verdict);
    }
  }

  static from([standing, held, replaced]: LedgerSnapshot): Ledger {
    const ledger = new Ledger([]);
    Object.assign(ledger.#standing, standing);
    ledger.#held = held;
    for (const [key, versions] of replaced) ledger.#replaced.set(key, versions);
    return ledger;
  }

  get snapshot(): LedgerSnapshot {
    return [this.#standing, this.#held, [...this.#replaced]];
  }

  /** It changes with the next posting. */
  get standing(): Verdicts {
    return this.#standing as unknown as Verdicts;
  }

  get calls(): readonly CallVerdict[] {
    return this.#standing.calls as CallVerdict[];
  }

  get lastConfirmation(): ConfirmationVerdict | undefined {
    return this.#standing.confirmations.at(-1) as ConfirmationVerdict | undefined;
  }

  /** The time of the earliest verdict that is held back; infinity if none is. */
  get heldFromMs(): number {
    let fromMs = Infinity;
    for (const section of SECTIONS)
      fromMs = Math.min(fromMs, this.#held[section][0]?.at_ms ?? Infinity);
    return fromMs;
  }

  /**
   * Replaces the calls, and the other verdicts from `fromMs` on, with those of `next`. A new verdict
   * waits until it is ready. One that has been published is kept up to date whether or not it is.
   */
  post(next: Verdicts, fromMs: number, isReady: Readiness): Posting {
    const added = emptyLists();
    const removed = emptyLists();
    const withdrawn: string[] = [];
    const relabelled = relabelledTraces(this.calls, next.calls);
    this.#held = emptyLists();

    for (const section of SECTIONS) {
      const standing = this.#standing[section];
      const sinceMs = section === "calls" ? -Infinity : fromMs;
      const tail = standing
        .splice(countLeading(standing, ({ at_ms }) => at_ms < sinceMs))
        .reverse();
      for (const verdict of next[section]) {
        if (verdict.at_ms < sinceMs) continue;
        const old = takeVersionOf(verdict, tail);
        if (old && isEqual(verdict, old) && !relabelled.includes(verdict.trace_id)) {
          standing.push(old);
        } else if (old || isReady(verdict, section)) {
          standing.push(verdict);
          added[section].push(verdict);
          if (old) removed[section].push(old);
        } else this.#held[section].push(verdict);
      }
      for (const old of tail) {
        withdrawn.push(keyOf(section, old));
        removed[section].push(old);
      }
      for (const old of removed[section]) this.#retire(section, old);
    }
    return this.#posting(added, removed, withdrawn);
  }

  /** Publishes the held verdicts that have become ready, when no evidence has changed them. */
  release(isReady: Readiness): Posting {
    const added = emptyLists();
    const waiting = this.#held;
    this.#held = emptyLists();
    for (const section of SECTIONS) {
      for (const verdict of waiting[section])
        (isReady(verdict, section) ? added : this.#held)[section].push(verdict);
      const standing = this.#standing[section];
      for (const verdict of added[section]) {
        standing.splice(
          countLeading(standing, (other) => byTime(other, verdict) < 0),
          0,
          verdict,
        );
      }
    }
    return this.#posting(added, emptyLists(), []);
  }

  /**
   * Lets go of what no later posting will replace. The calls and the last confirmation stay. Count the
   * last posting first.
   */
  trim(beforeMs: number): void {
    for (const section of SECTIONS) {
      if (section === "calls") continue;
      const standing = this.#standing[section];
      const settled = countLeading(standing, ({ at_ms }) => at_ms < beforeMs);
      const count = section === "confirmations" ? Math.min(settled, standing.length - 1) : settled;
      standing.splice(0, count);
    }
    for (const [key, versions] of this.#replaced) {
      const settledAtMs = (versions.at(-1) as Verdict).at_ms;
      if (settledAtMs < beforeMs && !key.startsWith("calls/")) this.#replaced.delete(key);
    }
  }

  #posting(added: Lists, removed: Lists, withdrawn: readonly string[]): Posting {
    return {
      added: added as unknown as Verdicts,
      removed: removed as unknown as Verdicts,
      withdrawn,
      callOf: (verdict) => this.calls.findLast(({ trace_id }) => trace_id === verdict.trace_id),
      earlier: <Name extends Section>(section: Name, verdict: Verdict) =>
        ((this.#replaced.size > 0 && this.#replaced.get(keyOf(section, verdict))) ||
          []) as unknown as Verdicts[Name],
    };
  }

  #retire(section: Section, verdict: Verdict): void {
    const key = keyOf(section, verdict);
    this.#replaced.set(key, [...(this.#replaced.get(key) ?? []), verdict]);
  }
}

function emptyLists(): Lists {
  return { calls: [], turns: [], confirmations: [], moments: [], gaps: [], unbound_events: [] };
}

/** `reversed` has its earliest last, which is nearly always the one that is wanted next. */
function takeVersionOf({ id, trace_id }: Verdict, reversed: Verdict[]): Verdict | undefined {
  const position = reversed.findLastIndex((old) => old.id === id && old.trace_id === trace_id);
  if (position < 0) return undefined;
  return position === reversed.length - 1 ? reversed.pop() : reversed.splice(position, 1)[0];
}

/** Calls whose verdicts are now counted under other labels, and so must all be posted again. */
function relabelledTraces(
  before: readonly CallVerdict[],
  after: readonly CallVerdict[],
): (string | null)[] {
  if (before.length === 0) return [];
  const known = new Map(before.map((call) => [call.trace_id, call]));
  return after
    .filter((call) => {
      const old = known.get(call.trace_id) ?? call;
      return old.agent !== call.agent || old.synthetic !== call.synthetic;
    })
    .map(({ trace_id }) => trace_id);
}

/** Whether `right` has all that `left` has, at every depth. */
function isEqual(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((item, at) => isEqual(item, right[at]));
  }
  if (!isRecord(left) || !isRecord(right)) return false;
  for (const key in left) if (!isEqual(left[key], right[key])) return false;
  return true;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
