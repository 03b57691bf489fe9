import { countOf, meanOf, totalOf } from "./causes/sums.js";
import {
  type AnswerParts,
  DIMENSIONS,
  type Profile,
  type WorkRow,
  type WorkSums,
} from "./shape.js";
import { tenths } from "./statistics.js";

export function answerPartsOf(profile: Profile): AnswerParts | null {
  const { quantities, work } = profile;
  const answers = countOf(quantities.answer);
  if (answers === 0) return null;
  const withWork = Math.round(totalOf(quantities.has_work));
  const withSpeech = Math.round(totalOf(quantities.has_speech));
  const rowOf = ({ name, waited }: WorkSums): WorkRow => ({
    name,
    runs: countOf(waited),
    run_ms: tenths(meanOf(waited)),
    turn_ms: tenths(totalOf(waited) / answers),
  });
  return {
    stages_ms: {
      tools: withWork === 0 ? null : tenths(meanOf(quantities.tools)),
      // An agent may report its tools and not its model.
      model: work.model.length === 0 ? null : tenths(meanOf(quantities.model)),
      speech: withSpeech === 0 ? null : tenths(meanOf(quantities.speech)),
      other: tenths(meanOf(quantities.other)),
    },
    turns_with_work: withWork,
    turns_with_speech: withSpeech,
    agents_without_work: agentsWithoutWork(profile),
    tools: work.tool.map(rowOf),
    models: work.model.map(rowOf),
  };
}

function agentsWithoutWork({ quantities: { has_work }, cells, values }: Profile): string[] {
  const agents = has_work.cells.map(
    (cell) => values.agent[cells[cell]?.[DIMENSIONS.indexOf("agent")] ?? -1],
  );
  const working = new Set(agents.filter((_, at) => has_work.mean[at] !== 0));
  return [...new Set(agents)]
    .flatMap((agent) => (agent && !working.has(agent) ? [agent] : []))
    .sort();
}
