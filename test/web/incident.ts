import type { ToolOutcome } from "../../processor/model/evidence.js";
import { CallScript, EPOCH_MS } from "../support/call.js";
import { startSite } from "./site.js";

/** A question with no audio, whose yes is the evidence's last piece but one. */
export function silentYes(id: string, tool: string, toolOutcome: ToolOutcome, minute = 0) {
  return new CallScript({ conversationId: id }, EPOCH_MS + minute * 60e3)
    .greeting()
    .input(5000)
    .turn(5020, 7010)
    .ask(5990, { tool })
    .say(6000, 7000, { sent: 0 })
    .input(11_000)
    .turn(11_020, 13_010)
    .reply(11_500, { toolOutcome })
    .say(12_000, 13_000).evidence;
}

export const OF_TRANSFERS = "?tool=transfer_money&accepted=true&review=open";

/** Three yeses to `transfer_money`, of which one has no known outcome, and one to another tool. */
export async function siteWithIncident(options: Parameters<typeof startSite>[0] = {}) {
  const site = await startSite(options);
  await site.record([
    ...silentYes("first", "transfer_money", "succeeded", 0),
    ...silentYes("second", "transfer_money", "unknown", 1),
    ...silentYes("third", "transfer_money", "succeeded", 2),
    ...silentYes("other", "set_language", "unknown", 3),
  ]);
  const open = async () =>
    (await site.store.findings({ reviewed: false }, { limit: 99 })).items
      .map((finding) => finding.conversation_id)
      .sort();
  return { ...site, open };
}
