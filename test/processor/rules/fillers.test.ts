import { expect, it } from "vitest";
import type { JoinedTurn, Message } from "../../../processor/join/joined.js";
import { isFiller } from "../../../processor/rules/fillers.js";

interface Turn {
  /** When each message began. The first is the one asked about. */
  said: number[];
  /** When the tool ran. */
  tool?: [number, number];
  cutAt?: number;
}

function fills({ said, tool: [atMs, endMs] = [1000, 2000], cutAt }: Turn): boolean {
  const messages = said.map((at) => ({ atMs: at }) as Message);
  const cutIn = cutAt === undefined ? undefined : { atMs: cutAt };
  const turn = { messages, cutIn, work: [{ operation: "tool", atMs, endMs }] };
  return isFiller(messages[0], turn as unknown as JoinedTurn);
}

it.each<[string, Turn, Turn]>([
  ["it began over 50 ms before the tool's end", { said: [1949, 3000] }, { said: [1950, 3000] }],
  ["the next began no more than 50 ms before it", { said: [1100, 1950] }, { said: [1100, 1949] }],
  [
    "it began before a tool that took no time, and is not all that was said",
    { said: [990, 3000], tool: [1000, 1010] },
    { said: [990], tool: [1000, 1010] },
  ],
  [
    "the caller cut in once the tool began",
    { said: [500], cutAt: 1000 },
    { said: [500], cutAt: 999 },
  ],
  ["they cut in by its end", { said: [500], cutAt: 2000 }, { said: [500], cutAt: 2001 }],
])("takes a message for a filler only if %s", (_, filler, answer) => {
  expect([fills(filler), fills(answer)]).toEqual([true, false]);
});
