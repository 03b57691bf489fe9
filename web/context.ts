import type { Policies } from "../config/policy.js";
import type { WebStore } from "./api/web-store.js";

/** The part of pino's logger that the web view uses. */
export interface ErrorLog {
  error(fields: object, message: string): void;
}

export interface AccessLog {
  info(fields: object, message: string): void;
}

/** When spans last reached this process. A time is absent until that has happened. */
export interface SpanArrivals {
  /** Any span that could be read, whoever's it was. */
  readonly anyAtMs?: number;
  readonly voiceAtMs?: number;
  readonly malformedAtMs?: number;
  readonly refusedAtMs?: number;
}

/** Where and how this server takes traces. */
export interface Intake {
  readonly host: string;
  readonly grpcPort: number;
  readonly httpPort: number;
  readonly usesTls: boolean;
  readonly needsToken: boolean;
  readonly arrivals: SpanArrivals;
}

export interface WebContext {
  readonly store: WebStore;
  readonly now: () => number;
  /** The version and commit of this program. */
  readonly build: string;
  /** Asked for each page, as the ports are known only once the server listens. */
  readonly intake: () => Intake;
  /** Their objectives are what the report holds turns to. By default, the report's own. */
  readonly policies?: Policies;
  /** How long a call with no finding is kept. By default, for ever. */
  readonly retentionMs?: number;
  /** A trace's address in the user's back end. `{trace_id}` marks the id's place; else it ends it. */
  readonly traceUrl?: string;
  /** Where people reach this server, with its path if it has one. By default, where they asked. */
  readonly publicUrl?: string;
  /** Told the cause of every 500 and 503, which the response leaves out. */
  readonly log?: ErrorLog;
  /** Told of every review, and of who signs in and out. */
  readonly accessLog?: AccessLog;
}
