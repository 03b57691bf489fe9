import { groupBy } from "../processor/model/order.js";
import type { CallKey } from "../processor/publish/stored.js";
import { everyConfirmTool } from "../processor/rules/confirmed-tools.js";
import { StaleCursorError, type Store } from "../store/store.js";
import type { Context } from "./context.js";
import { Conversation } from "./conversation.js";
import { runTogether } from "./reading.js";
import { Round } from "./round.js";

const MAX_ATTEMPTS = 20;

export interface RejudgeOptions {
  /** Conversation, trace or call ids. None means every call. */
  readonly ids: readonly string[];
  readonly onlySetAside: boolean;
}

export interface Rejudged {
  readonly calls: number;
  readonly revised: number;
  /** They could still not be read or judged. */
  readonly setAside: number;
  /** They are still in progress, and were left to the server. */
  readonly open: number;
}

/** Judges stored calls again, from their evidence, and stores what changes as any revision is. */
export async function rejudge(
  context: Context,
  { ids, onlySetAside }: RejudgeOptions,
): Promise<Rejudged> {
  const { store, settings } = context;
  const hadTools = (await store.coverage()).some(
    ({ kind, name }) => kind === "source" && name === "tool",
  );
  if (hadTools && everyConfirmTool(settings).length === 0) {
    throw new Error(
      "These calls were judged with --confirm-tool. Give it again, or their findings would be retracted.",
    );
  }
  const isWanted = await filterOf(store, ids);
  const total = { calls: 0, revised: 0, setAside: 0, open: 0 };
  const resumed = new Set<number>();
  for await (const batch of store.listCalls(onlySetAside ? "set-aside" : "all")) {
    for (const [partition, calls] of groupBy(batch.filter(isWanted), (call) => call.partition)) {
      if (!resumed.has(partition)) context.metrics.resume(await context.store.totals(partition));
      resumed.add(partition);
      const counts = await judgeAndCommit(context, partition, calls);
      for (const name of ["calls", "revised", "setAside", "open"] as const)
        total[name] += counts[name];
    }
  }
  return total;
}

async function filterOf(store: Store, ids: readonly string[]): Promise<(call: CallKey) => boolean> {
  const conversations = new Set<string>();
  const traces = new Set<string | null>();
  for (const id of ids) {
    const found = await store.findConversations(id);
    if (found.length === 0) throw new Error(`No stored call has the id ${id}.`);
    for (const conversationId of found) {
      if (conversationId === id) conversations.add(id);
      else {
        const { revisions } = await store.revisions(conversationId, id);
        for (const { verdicts } of revisions)
          for (const call of verdicts.calls) traces.add(call.trace_id);
      }
    }
    traces.add(id);
  }
  return ({ conversationId, traceId }) =>
    ids.length === 0 || conversations.has(conversationId) || traces.has(traceId);
}

/** A running node may commit first. Whichever of the two comes second starts again from the store. */
async function judgeAndCommit(
  context: Context,
  partition: number,
  calls: readonly CallKey[],
): Promise<Rejudged> {
  const { store, now } = context;
  const byConversation = [...groupBy(calls, (call) => call.conversationId)];
  for (let attempt = 1; ; attempt++) {
    const cursor = await store.cursor(partition);
    const listed = await store.calls(
      byConversation.map(([conversationId]) => ({
        conversationId,
        traceIds: [],
        fromMs: Infinity,
      })),
    );
    const round = new Round(context);
    const clock = {
      graceEndedThrough: Infinity,
      idleIfQuietSinceMs: -Infinity,
      nowMs: now(),
      isRejudging: true,
    };
    const counts = { calls: 0, open: 0 };
    const tasks = byConversation.map(([id, own], at) => {
      // Only the server knows what an open call's verdicts are waiting for. What fits no call is
      // taken even so, as it may hold the yes of a call that was set aside.
      const open = (listed[at] ?? [])
        .filter(({ isOpen, traceId }) => isOpen && traceId !== null)
        .map(({ traceId }) => traceId);
      const traceIds = own.map(({ traceId }) => traceId);
      for (const traceId of traceIds)
        if (traceId !== null) counts[open.includes(traceId) ? "open" : "calls"] += 1;
      return new Conversation(id, open).judge(
        round,
        clock,
        traceIds.filter((traceId) => !open.includes(traceId)),
      );
    });
    await runTogether(tasks, store);
    try {
      await round.commit(cursor, cursor.position);
      return { ...counts, ...round.counts };
    } catch (error) {
      if (!(error instanceof StaleCursorError)) throw error;
      if (attempt === MAX_ATTEMPTS)
        throw new Error(
          `A node keeps committing to partition ${partition} first. Stop the nodes, and run this again.`,
        );
    }
  }
}
