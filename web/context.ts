import type { Policies } from "../config/policy.js";
import type { WebStore } from "./api/web-store.js";

/** The part of pino's logger that the web view uses. */
export interface ErrorLog {
  error(fields: object, message: string): void;
}

export interface WebContext {
  readonly store: WebStore;
  readonly now: () => number;
  /** The version and commit of this program. */
  readonly build: string;
  /** Their objectives are what the report holds turns to. By default, the report's own. */
  readonly policies?: Policies;
  /** How long a call with no finding is kept. By default, for ever. */
  readonly retentionMs?: number;
  /** A trace's address in the user's back end. `{trace_id}` marks the id's place; else it ends it. */
  readonly traceUrl?: string;
  /** Where people reach this server, for links in downloads. By default, where they asked. */
  readonly publicUrl?: string;
  /** Told the cause of every 500 and 503, which the response leaves out. */
  readonly log?: ErrorLog;
}
