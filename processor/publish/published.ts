import { sortIfNeeded } from "../model/order.js";
import { inWords, type Reason } from "../model/reason.js";
import { type Change, keyOf } from "../model/revision.js";
import {
  byTime,
  type CallVerdict,
  type ConfirmationVerdict,
  SECTIONS,
  type Section,
  type TurnVerdict,
  type Verdict,
  type Verdicts,
} from "../model/verdict.js";
import type { Step } from "./stored.js";

type Lists = Record<Section, Verdict[]>;

interface Entry {
  readonly section: Section;
  /** The latest that was published. */
  verdict: Verdict;
  isWithdrawn: boolean;
  earlier: readonly Verdict[];
  /** The last update that judged it. */
  judgedIn: number;
}

type PausedEntry = [Section, Verdict, isWithdrawn: boolean, earlier: readonly Verdict[]];
export type PausedPublished = [entries: PausedEntry[], hasForgotten: boolean];

export interface Publication extends Change {
  readonly withdrawn: readonly string[];
  /** The time of the earliest verdict that had to wait; infinity if none did. */
  readonly heldFromMs: number;
}

/** `isPublished` says that an earlier version has been told. */
export type Readiness = (verdict: Verdict, section: Section, isPublished: boolean) => boolean;

const CALL_ID = "call";
const NONE: readonly never[] = [];

/** What has been told of one call, for the blocks that are in memory, and what that replaced. */
export class Published {
  /** By id, which no two of a call's verdicts share. */
  #entries = new Map<string, Entry>();
  #updates = 0;
  #hasForgotten = false;

  get call(): CallVerdict | undefined {
    return this.#entries.get(CALL_ID)?.verdict as CallVerdict | undefined;
  }

  pause(): PausedPublished {
    const entries: PausedEntry[] = [];
    for (const { section, verdict, isWithdrawn, earlier } of this.#entries.values())
      entries.push([section, verdict, isWithdrawn, earlier]);
    return [entries, this.#hasForgotten];
  }

  resume([entries, hasForgotten]: PausedPublished): void {
    for (const [section, verdict, isWithdrawn, earlier] of entries)
      this.#entries.set(verdict.id, { section, verdict, isWithdrawn, earlier, judgedIn: 0 });
    this.#hasForgotten = hasForgotten;
  }

  /** Every verdict that stands. Undefined once any may have left memory. */
  get standing(): Verdicts | undefined {
    if (this.#hasForgotten) return undefined;
    const lists = emptyLists();
    for (const { section, verdict, isWithdrawn } of this.#entries.values()) {
      if (!isWithdrawn) lists[section].push(verdict);
    }
    return inTimeOrder(lists);
  }

  /** Takes from stored steps the verdicts of a time that was not in memory. */
  restore(steps: readonly Step[], isWanted: (atMs: number) => boolean): void {
    const stored = new Published();
    for (const { verdicts, withdrawn } of steps) {
      for (const key of withdrawn) {
        const entry = stored.#entries.get(key.split("/").slice(2).join("/"));
        if (entry) withdraw(entry);
      }
      for (const section of SECTIONS)
        for (const verdict of verdicts[section]) stored.#put(section, verdict);
    }
    const entries = stored.#entries;
    for (const { verdict } of entries.values())
      if (!isWanted(verdict.at_ms)) entries.delete(verdict.id);
    for (const entry of this.#entries.values()) entries.set(entry.verdict.id, entry);
    this.#entries = entries;
  }

  /** The call's own verdict always stays. */
  forget(isKept: (atMs: number) => boolean): void {
    const entries = this.#entries;
    this.#hasForgotten = true;
    // An old map would have the garbage collector keep all that it once held.
    this.#entries = new Map();
    for (const entry of entries.values()) {
      const { id, at_ms } = entry.verdict;
      if (id === CALL_ID || isKept(at_ms)) this.#entries.set(id, entry);
    }
  }

  /** Brings up to date the times that were judged, as far as their verdicts are ready to be told. */
  update(
    judged: readonly Verdicts[],
    wasJudged: (atMs: number) => boolean,
    isReady: Readiness,
  ): Publication {
    const update = ++this.#updates;
    const added = emptyLists();
    const removed = emptyLists();
    const isRelabelled = hasOtherLabels(this.call, judged[0]?.calls[0]);
    let heldFromMs = Infinity;

    for (const section of SECTIONS) {
      for (const verdicts of judged) {
        for (let verdict of verdicts[section] as readonly Verdict[]) {
          const entry = this.#entries.get(verdict.id);
          const old = entry && !entry.isWithdrawn ? entry.verdict : undefined;
          if (entry) entry.judgedIn = update;
          if (old && isEqual(verdict, old)) verdict = old;
          else if (!isReady(verdict, section, old !== undefined)) {
            heldFromMs = Math.min(heldFromMs, verdict.at_ms, old?.at_ms ?? Infinity);
            if (!old) continue;
            verdict = old;
          }
          if (verdict === old && !isRelabelled) continue;
          if (old) removed[section].push(old);
          added[section].push(verdict);
          this.#put(section, verdict);
        }
      }
    }

    const withdrawn: string[] = [];
    const gone: Entry[] = [];
    for (const entry of this.#entries.values()) {
      const { section, verdict, isWithdrawn, judgedIn } = entry;
      if (!isWithdrawn && (judgedIn === update || !wasJudged(verdict.at_ms))) continue;
      gone.push(entry);
      if (isWithdrawn) continue;
      withdraw(entry);
      withdrawn.push(keyOf(section, verdict));
      removed[section].push(verdict);
    }
    const { call } = this;
    const earlier = this.#earlierVersions(added, removed, gone);
    return {
      added: inTimeOrder(added),
      removed: inTimeOrder(removed),
      withdrawn,
      heldFromMs,
      callOf: () => call,
      earlier: <Name extends Section>(_section: Name, { id }: Verdict) =>
        (earlier?.get(id) ?? NONE) as Verdicts[Name],
    };
  }

  /** By id, as a copy that outlives what `forget` lets go of. `gone` are the withdrawn entries. */
  #earlierVersions(
    added: Lists,
    removed: Lists,
    gone: readonly Entry[],
  ): Map<string, readonly Verdict[]> | undefined {
    let earlier: Map<string, readonly Verdict[]> | undefined;
    for (const section of SECTIONS) {
      for (const list of [added[section], removed[section]]) {
        for (const { id } of list) {
          const entry = this.#entries.get(id) as Entry;
          let versions = entry.earlier;
          for (const old of gone)
            if (isRenamed(old, entry)) versions = [...old.earlier, ...versions];
          if (versions.length > 0) earlier = (earlier ?? new Map()).set(id, versions);
        }
      }
    }
    return earlier;
  }

  #put(section: Section, verdict: Verdict): void {
    const entry = this.#entries.get(verdict.id);
    if (!entry) {
      this.#entries.set(verdict.id, {
        section,
        verdict,
        isWithdrawn: false,
        earlier: NONE,
        judgedIn: this.#updates,
      });
      return;
    }
    withdraw(entry);
    entry.verdict = verdict;
    entry.isWithdrawn = false;
  }
}

/** A late span can give a turn another id, and with it its question. Neither may be counted again. */
function isRenamed(old: Entry, { section, verdict, isWithdrawn }: Entry): boolean {
  if (isWithdrawn || old.section !== section) return false;
  if (section === "turns") {
    const [before, after] = [old.verdict as TurnVerdict, verdict as TurnVerdict];
    const firstId = before.messages[0]?.id;
    return before.vantage === after.vantage && after.messages.some(({ id }) => id === firstId);
  }
  if (section !== "confirmations") return false;
  const [before, after] = [old.verdict as ConfirmationVerdict, verdict as ConfirmationVerdict];
  const isSameReply =
    before.resolved_at_ms !== null && before.resolved_at_ms === after.resolved_at_ms;
  return isSameReply && before.tool === after.tool;
}

function withdraw(entry: Entry): void {
  if (!entry.isWithdrawn) entry.earlier = [...entry.earlier, entry.verdict];
  entry.isWithdrawn = true;
}

function emptyLists(): Lists {
  return { calls: [], turns: [], confirmations: [], moments: [], gaps: [], unbound_events: [] };
}

function inTimeOrder(lists: Lists): Verdicts {
  for (const section of SECTIONS) sortIfNeeded(lists[section], byTime);
  return lists as unknown as Verdicts;
}

/** Then all of a call's verdicts are counted and listed under other names, and must be told again. */
export function hasOtherLabels(
  before: CallVerdict | undefined,
  after: CallVerdict | undefined,
): boolean {
  if (!before || !after) return false;
  return (
    before.agent !== after.agent ||
    before.environment !== after.environment ||
    before.synthetic !== after.synthetic ||
    before.call_id !== after.call_id
  );
}

/** Whether `old` has all that `value` has, at every depth. */
export function isEqual(value: unknown, old: unknown): boolean {
  if (value === old) return true;
  if (typeof value !== "object" || value === null) return false;
  // Only a reason can be a list now and have been stored as a sentence.
  if (typeof old === "string")
    return Array.isArray(value) && inWords(value as unknown as Reason) === old;
  if (typeof old !== "object" || old === null) return false;
  if (Array.isArray(value)) {
    const list = old as unknown[];
    if (value.length !== list.length) return false;
    for (let at = 0; at < list.length; at++) if (!isEqual(value[at], list[at])) return false;
    return true;
  }
  for (const key in value) {
    if (!isEqual(value[key as keyof object], old[key as keyof object])) return false;
  }
  return true;
}
