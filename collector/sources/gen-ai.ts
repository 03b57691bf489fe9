import type { Evidence, Origin, Work } from "../../processor/model/evidence.js";
import { toErrorType, toId } from "../names.js";
import type { Attributes, Span, SpanHandler } from "../otlp/span.js";
import { Vocabulary } from "../otlp/vocabulary.js";
import { Origins } from "./origins.js";

// OpenTelemetry's conventions for generative AI, which mean the same whoever wrote the span.

export const GEN_AI = {
  conversationId: "gen_ai.conversation.id",
  operation: "gen_ai.operation.name",
  provider: "gen_ai.provider.name",
  model: "gen_ai.request.model",
  tool: "gen_ai.tool.name",
  errorType: "error.type",
} as const;

const OPERATIONS = new Map<unknown, Work["operation"]>([
  ["chat", "model"],
  ["execute_tool", "tool"],
]);

/** Undefined for a span that is not work. */
export function operationOf({ attributes }: Span): Work["operation"] | undefined {
  return OPERATIONS.get(attributes.get(GEN_AI.operation));
}

export function toWork(span: Span, origin: Origin, operation: Work["operation"]): Work {
  return {
    kind: "work",
    id: span.spanId,
    origin,
    atMs: span.startMs,
    endMs: span.endMs,
    parentId: span.parentId,
    operation,
    name: span.attributes.name(operation === "tool" ? GEN_AI.tool : GEN_AI.model),
    outcome: errorTypeOf(span) === null ? "succeeded" : "failed",
  };
}

export function errorTypeOf({ failed, attributes }: Span): string | null {
  const type = attributes.get(GEN_AI.errorType);
  return failed || type !== null ? toErrorType(type) : null;
}

/**
 * Makes the reader for scopes that are no voice framework's. It takes only work that names its
 * conversation, by the first of `conversationKeys` that the span has.
 */
export function workReader(
  conversationKeys: readonly string[],
): (resource: Attributes, evidence: Evidence[]) => SpanHandler {
  const vocabulary = new Vocabulary([...Object.values(GEN_AI), ...conversationKeys]);
  return (resource, evidence) => ({
    vocabulary,
    ignoresMalformed: true,
    read(span) {
      const operation = operationOf(span);
      const conversationId =
        operation && conversationKeys.find((key) => toId(span.attributes.get(key)) !== null);
      if (!operation || !conversationId) return false;
      evidence.push(toWork(span, new Origins(resource, { conversationId }).of(span), operation));
      return true;
    },
  });
}
