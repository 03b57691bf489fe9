import { type Call, CLOCK_SLACK_MS } from "../calls.js";
import { AMBIGUOUS_WITHOUT_TIME, type Unbound } from "../join/questions.js";
import type { Speech } from "../join/rasa/speech.js";
import type { Ruling } from "./delivery.js";

export const LOG_CONFLICT = "The spans show audio sent, and the agent logged that there was none.";

/** The messages that the agent logged as having no audio. Lines that fit none go to `unbound`. */
export function loggedAsSilent(
  call: Call,
  speech: readonly Speech[],
  unbound: Unbound[],
): Speech[] {
  const logged: Speech[] = [];
  for (const clue of call.clues) {
    if (clue.kind !== "missing-audio") continue;
    const { atMs } = clue;
    const unclaimed = speech.filter((one) => !logged.includes(one));
    const message = atMs === null ? onlySilent(unclaimed) : endingAt(unclaimed, atMs);
    if (message) logged.push(message);
    else {
      const reason =
        atMs === null ? AMBIGUOUS_WITHOUT_TIME : "No message ended when it was logged.";
      unbound.push({ clue, reason });
    }
  }
  return logged;
}

function looksSilent({ transmission, fallback }: Speech): boolean {
  return fallback || !transmission?.bytes;
}

function onlySilent(speech: readonly Speech[]): Speech | undefined {
  const [only, rival] = speech.filter(looksSilent);
  return rival ? undefined : only;
}

/** A silent message is preferred to a nearer one with audio, so that slack makes no false conflict. */
function endingAt(speech: readonly Speech[], atMs: number): Speech | undefined {
  const distanceMs = ({ endMs }: Speech) => Math.abs(endMs - atMs);
  const near = speech
    .filter((one) => distanceMs(one) <= CLOCK_SLACK_MS)
    .sort((left, right) => distanceMs(left) - distanceMs(right));
  return near.find(looksSilent) ?? near[0];
}

/** The log supports a ruling or throws doubt on it. It never makes a finding alone. */
export function weighLog(ruling: Ruling, speech: Speech): Ruling {
  if (ruling.delivery === "sent") return { delivery: "unverified", reason: LOG_CONFLICT };
  if (!looksSilent(speech)) return ruling;
  return { ...ruling, reason: `${ruling.reason} The agent also logged that it had no audio.` };
}
