import { fold } from "../../processor/fold.js";
import { type JudgeOptions, rulesOf } from "../../processor/judge.js";
import { judgeBlock } from "../../processor/judge-block.js";
import { blockOf, FIRST_CARRY } from "../../processor/model/block.js";
import type { Evidence } from "../../processor/model/evidence.js";
import { mergeVerdicts } from "../../processor/model/verdict.js";
import { splitIntoCalls } from "../../processor/routing.js";

/** One call's verdicts from its blocks, and from all of its evidence as a single block. */
export function cutAndUncut(evidence: readonly Evidence[], options: JudgeOptions = {}) {
  const rules = rulesOf(options);
  const [whole] = splitIntoCalls(evidence, rules).calls;
  const { call, connection, reports } = whole;
  const blocks = fold(call, connection, FIRST_CARRY, whole, rules);
  const block = blockOf(call, FIRST_CARRY, whole.evidence);
  return {
    cuts: blocks.length - 1,
    cut: mergeVerdicts(blocks.map(({ judged }) => judged.verdicts)),
    uncut: judgeBlock(block, connection, reports, rules).verdicts,
  };
}
