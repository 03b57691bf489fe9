import type { Joined, Message } from "../join/joined.js";
import type { Block } from "../model/block.js";
import { CLOCK_SLACK_MS } from "../model/call.js";
import type { JudgedDelivery } from "./delivery.js";
import type { Unbind } from "./unbound.js";

/** The messages that the agent logged as having no audio. */
export function loggedAsSilent(
  { signals }: Block,
  { turns, orphans }: Joined,
  unbind: Unbind,
): Message[] {
  // Stryker disable next-line ArrayDeclaration: what is no message matches none
  const logged: Message[] = [];
  let messages: Message[] | undefined;
  for (const line of signals) {
    if (line.kind !== "missing-audio") continue;
    messages ??= [...turns.flatMap((turn) => turn.messages), ...orphans];
    const unclaimed = messages.filter((one) => !logged.includes(one));
    const message = line.atMs === null ? onlySilent(unclaimed) : endingAt(unclaimed, line.atMs);
    if (message) logged.push(message);
    else unbind(line, line.atMs === null ? ["no_time"] : ["no_message_ended"]);
  }
  return logged;
}

function looksSilent({ made, sent }: Message): boolean {
  return made === "fallback" || sent === "none" || sent === null;
}

function onlySilent(messages: readonly Message[]): Message | undefined {
  const [only, rival] = messages.filter(looksSilent);
  return rival ? undefined : only;
}

/** A silent message is preferred to a nearer one with audio, so that slack makes no false conflict. */
function endingAt(messages: readonly Message[], atMs: number): Message | undefined {
  const distanceMs = ({ endMs }: Message) => Math.abs(endMs - atMs);
  const near = messages
    .filter((one) => distanceMs(one) <= CLOCK_SLACK_MS)
    .sort((left, right) => distanceMs(left) - distanceMs(right));
  return near.find(looksSilent) ?? near[0];
}

/** The log supports a delivery or throws doubt on it. It never makes a finding alone. */
export function weighLog(judged: JudgedDelivery, message: Message): JudgedDelivery {
  if (judged.delivery === "sent") return { delivery: "unverified", reason: ["log_differs"] };
  if (!looksSilent(message)) return judged;
  return { ...judged, reason: ["and", judged.reason, ["log_agrees"]] };
}
