import type { Block } from "../../model/block.js";
import type { Joined } from "../joined.js";
import { joinOwnSpans } from "./own-spans.js";
import { hasFileSpans, joinWithFile } from "./with-file.js";

/** Our file reports all that Pipecat's own spans show of speech, and more, so the two never mix. */
export function joinPipecat(block: Block): Joined {
  return hasFileSpans(block) ? joinWithFile(block) : joinOwnSpans(block);
}
