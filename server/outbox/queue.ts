import type { QueuedMessage } from "../../store/store.js";

/** The key of a post that takes in new messages from one try to the next. No message has this id. */
export const BATCH = 0;

/** One request. */
export interface Post {
  /** The same at every try: the id of the message that it sends, or `BATCH`. */
  readonly key: number;
  readonly isYes: boolean;
  /** A test page is counted in no metric. */
  readonly isTest?: boolean;
  readonly findingId?: string;
  /** What leaves the outbox once it is through. */
  readonly messages: readonly Pick<QueuedMessage, "id" | "queuedAtMs">[];
  /** How long its messages were kept back on purpose. */
  readonly heldMs?: number;
  /** Undefined if it has left the store meanwhile. */
  body(): Promise<string | undefined>;
}

/** What one destination is owed. */
export interface Queue {
  /** What could go now, most urgent first. Any of them may overtake another. */
  posts(): Promise<readonly Post[]>;
  /** These messages were sent or dropped. It never rejects. */
  finish(ids: readonly number[]): Promise<void>;
  depth(): Promise<number>;
}
