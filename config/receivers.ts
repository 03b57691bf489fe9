import type { Severity } from "./policy.js";

/** Where Alertmanager sends alerts of one severity. It reads each `…File` itself. */
export interface Receiver {
  readonly pagerduty?: { readonly routingKeyFile: string; readonly url?: string };
  readonly slack?: { readonly urlFile: string; readonly channel?: string };
  readonly webhook?: { readonly url?: string; readonly urlFile?: string };
}

/** Warnings go where tickets go. */
export type Receivers = Readonly<Partial<Record<Severity, Receiver>>>;
