import type { Origin, Reply, ToolOutcome, Work } from "../../processor/model/evidence.js";
import { toErrorType } from "../names.js";
import type { Span } from "../otlp/span.js";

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

/** The yes that a confirmed tool's running stands for, where the run has no trace to be work in. */
export function yesOfRun(
  id: string,
  origin: Origin,
  atMs: number,
  tool: string | null,
  toolOutcome: ToolOutcome,
): Reply {
  return { kind: "reply", id, origin, atMs, source: "tool", confirmed: true, tool, toolOutcome };
}
