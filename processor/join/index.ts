import type { Block } from "../model/block.js";
import type { Framework } from "../model/evidence.js";
import type { Joined } from "./joined.js";
import { joinLiveKit } from "./livekit/turns.js";
import { joinPipecat } from "./pipecat/index.js";
import { joinRasa } from "./rasa/turns.js";

const JOINS: Record<Framework, (block: Block) => Joined> = {
  rasa: joinRasa,
  livekit: joinLiveKit,
  pipecat: joinPipecat,
};

/** Joins a block's spans into turns, messages and work, in the way of the call's framework. */
export function join(block: Block): Joined {
  return JOINS[block.call.origin.framework ?? "rasa"](block);
}
