import { RETIRED, TEST_RESULTS, type TestCall } from "../../../processor/model/test-call.js";
import { InputError } from "../../input-error.js";
import { toId } from "../../names.js";
import type { Span } from "../../otlp/span.js";
import { conversationOrigin } from "../origins.js";

export const TEST_CALL_SPAN = "test call";

export const TEST_CALL = {
  agent: "deadair.test.agent",
  scenario: "deadair.test.scenario",
  result: "deadair.test.result",
  everyMs: "deadair.test.every_ms",
} as const;

/** Reads the span in which `deadair call` tells a scenario's result, or retires it. */
export function readTestCall({ spanId, attributes }: Span): TestCall {
  const required = <Value>(key: string, value: Value | null | undefined): Value => {
    if (!value) throw new InputError(`${key} is missing, of the wrong type or out of range`);
    return value;
  };
  const agent = required(TEST_CALL.agent, attributes.name(TEST_CALL.agent));
  const scenario = required(TEST_CALL.scenario, toId(attributes.get(TEST_CALL.scenario)));
  const result = required(
    TEST_CALL.result,
    ([...TEST_RESULTS, RETIRED] as const).find((one) => one === attributes.get(TEST_CALL.result)),
  );
  const everyMs =
    attributes.get(TEST_CALL.everyMs) == null
      ? null
      : required(TEST_CALL.everyMs, Math.max(0, attributes.number(TEST_CALL.everyMs) ?? 0));
  return {
    kind: "test-call",
    id: spanId,
    // One id for all of a scenario's results keeps them in one partition, and so in order.
    origin: { ...conversationOrigin(`${TEST_CALL_SPAN}: ${scenario}`), agent, synthetic: true },
    atMs: null,
    scenario,
    result,
    everyMs,
  };
}
