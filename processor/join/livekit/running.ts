import type { Exchange } from "./exchanges.js";
import { hasMessage } from "./messages.js";
import { type Speech, wasCutShort } from "./speech.js";

/** The exchanges that have more to come, in a call that has not ended. */
export function runningExchanges(
  exchanges: readonly Exchange[],
  speeches: readonly Speech[],
): Set<Exchange> {
  const unfinished = speeches.filter(({ span }) => !span);
  const running = new Set<Exchange>();
  let prompted: Exchange | undefined;
  for (const exchange of exchanges) {
    if (exchange.isPrompted) prompted = exchange;
    const isInDoubt = !exchange.isPrompted && mayBeFiller(exchange, prompted, unfinished);
    // Spans leave as they end, so once a later exchange has one, no more is on its way.
    if (!isInDoubt && exchange.speeches.some(({ span }) => span)) running.clear();
    if (isInDoubt || hasMoreToCome(exchange)) running.add(exchange);
  }
  return running;
}

/** A filler looks like a prompt until the span of the slow reply around it has arrived. */
function mayBeFiller(
  { atMs }: Exchange,
  prompted: Exchange | undefined,
  unfinished: readonly Speech[],
): boolean {
  if (prompted && !prompted.speeches.some(({ hasModel }) => hasModel)) return true;
  const fromMs = Math.min(prompted?.atMs ?? 0, prompted?.speeches[0]?.atMs ?? Infinity);
  return unfinished.some((speech) => speech.atMs >= fromMs && speech.atMs < atMs);
}

function hasMoreToCome({ isPrompted, speeches, steps }: Exchange): boolean {
  // Who cut a speech short, and when, shows only in spans that end after it.
  if (speeches.some((speech) => !speech.span || wasCutShort(speech))) return true;
  const last = steps.findLast(({ model }) => model);
  if (!last) return isPrompted;
  // After a tool with no reply, another agent may take over and give one.
  return last.tools.length > 0 || !hasMessage(last);
}
