import type {
  CallsQuery,
  HistoryQuery,
  Read,
  Reading,
  Step,
  StoredCall,
} from "../processor/publish/stored.js";
import type { Store } from "../store/store.js";

export type Reader = Pick<Store, "calls" | "history">;

/** A stored revision cannot be decoded. */
export class UnreadableError extends Error {}

interface Paused {
  readonly task: Reading<void>;
  readonly read: Read;
}

/** Runs tasks side by side, so that what they read goes to the store in a few batches. */
export async function runTogether(tasks: readonly Reading<void>[], store: Reader): Promise<void> {
  let paused: Paused[] = [];
  const resume = (task: Reading<void>, answer: StoredCall[] | Step[] | Error): void => {
    const step =
      answer instanceof Error
        ? task.throw(new UnreadableError(answer.message, { cause: answer }))
        : task.next(answer);
    if (!step.done) paused.push({ task, read: step.value });
  };
  for (const task of tasks) resume(task, []);

  while (paused.length > 0) {
    const forCalls: [Reading<void>, CallsQuery][] = [];
    const forHistory: [Reading<void>, HistoryQuery][] = [];
    for (const { task, read } of paused) {
      if ("calls" in read) forCalls.push([task, read.calls]);
      else forHistory.push([task, read.history]);
    }
    paused = [];
    const calls = forCalls.length > 0 ? await store.calls(forCalls.map(([, query]) => query)) : [];
    const histories =
      forHistory.length > 0 ? await store.history(forHistory.map(([, query]) => query)) : [];
    for (const [at, [task]] of forCalls.entries()) resume(task, calls[at] ?? []);
    for (const [at, [task]] of forHistory.entries()) resume(task, histories[at] ?? []);
  }
}
