import type { Severity } from "../config/policy.js";
import type { Receivers } from "../config/receivers.js";

/** Tickets go to the receiver of warnings. */
export const RECEIVER_NAMES: Readonly<Record<Severity, string>> = {
  page: "deadair-page",
  ticket: "deadair-warning",
};

export function alertmanagerReceivers(receivers: Receivers): object[] {
  return (["page", "ticket"] as const).map((severity) => {
    const url = receivers[severity]?.webhook?.url;
    return {
      name: RECEIVER_NAMES[severity],
      webhook_configs: url && [{ url, send_resolved: true }],
    };
  });
}
