import { expect, it } from "vitest";
import type { Message } from "../../../processor/join/joined.js";
import type { MessageVerdict } from "../../../processor/model/verdict.js";
import { judgeDelivery, sentSpeech } from "../../../processor/rules/delivery.js";
import { messageVerdict } from "../../../processor/rules/turns.js";
import { confirmedCall } from "../../support/call.js";

const UNCOUNTED = { generatedBytes: null, sentBytes: null, errorType: null, atMs: 0, endMs: 500 };
const judged = (facts: Partial<Message>) =>
  judgeDelivery({ ...UNCOUNTED, ...facts } as Message, 3000);

it.each([
  ["sent", 100, true],
  ["interrupted", null, null],
  ["unverified", 100, null],
])("with no count, a %s message with first audio at %s sent speech: %s", (delivery, at, sent) => {
  const message = { delivery, first_audio_at_ms: at, sent_bytes: null };
  expect(sentSpeech(message as MessageVerdict)).toBe(sent);
});

it("leaves a message unverified if its spans conflict", () => {
  expect(judged({ made: "some", sent: "all", isConflicting: true })).toEqual({
    delivery: "unverified",
    reason: ["spans_differ"],
  });
});

it("takes no failure from a silent message with no count and no error", () => {
  expect(judged({ made: null, sent: "none" }).delivery).toBe("unverified");
});

it("adds a missing-audio line to the reason of a message whose sending span was lost", () => {
  const reasonOf = (call: ReturnType<typeof confirmedCall>) => call.judge().confirmations[0].reason;
  const lost = () => confirmedCall({ transmission: false });
  expect(reasonOf(lost())).not.toMatch(/log/);
  expect(reasonOf(lost().logMissingAudio(7000))).toMatch(/log/);
});

it.each<Partial<Message>>([{ sent: "none" }, { made: "fallback" }])(
  "gives no time of first audio to a message with %j, whatever its delivery",
  (facts) => {
    const verdict = messageVerdict({ firstSentAtMs: 100, ...facts } as Message, "answer", {
      delivery: "unverified",
      reason: ["spans_differ"],
    });
    expect(verdict.first_audio_at_ms).toBeNull();
  },
);
