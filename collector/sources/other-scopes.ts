import type { Evidence, Origin } from "../../processor/model/evidence.js";
import { toId } from "../names.js";
import type { Attributes, SpanHandler } from "../otlp/span.js";
import { Vocabulary } from "../otlp/vocabulary.js";
import { GEN_AI, operationOf, toWork } from "./gen-ai.js";
import { Origins } from "./origins.js";
import { fromCalm } from "./rasa/calm-spans.js";
import { ATTRIBUTE, CALM_ATTRIBUTE, ORIGIN_KEYS } from "./rasa/names.js";
import type { Loose } from "./trace-join.js";

const CONVERSATION_KEYS = [
  ATTRIBUTE.conversationId,
  GEN_AI.conversationId,
  CALM_ATTRIBUTE.conversationId,
];

const VOCABULARY = new Vocabulary([
  ...Object.values(GEN_AI),
  ...Object.values(CALM_ATTRIBUTE),
  ...CONVERSATION_KEYS,
]);

/** Reads a scope that is no voice framework's, for work and for the spans of Rasa's CALM engine. */
export function otherSpans(
  resource: Attributes,
  evidence: Evidence[],
  loose: Loose[],
): SpanHandler {
  return {
    vocabulary: VOCABULARY,
    ignoresMalformed: true,
    read(span) {
      const key = CONVERSATION_KEYS.find((one) => toId(span.attributes.get(one)) !== null);
      const originOf = (): Origin =>
        new Origins(resource, { ...ORIGIN_KEYS, conversationId: key ?? "" }).of(span);
      const operation = operationOf(span);
      const piece = operation ? toWork(span, originOf(), operation) : fromCalm(span, originOf);
      if (piece === null) return false;
      // Work makes no call, so it can be filed at once. A text chat's turn would make one.
      const isFiled = key !== undefined && piece.kind === "work";
      (isFiled ? evidence : loose).push(piece);
      return isFiled;
    },
  };
}
