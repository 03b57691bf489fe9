import type { Verdicts } from "../../processor/model/verdict.js";
import { netOf, sumOf } from "../../test/support/exposition.js";
import type { Load } from "../load.js";

const CALLS_COMPARED = 200;

/** Throws unless a server's totals, and a sample of its calls, are those that the load scripted. */
export async function verifyVerdicts(url: string, load: Load, copies: number): Promise<void> {
  verifyTotals(await (await fetch(`${url}/metrics`)).text(), load, copies);
  await verifyCalls(url, load, copies);
}

function verifyTotals(exposition: string, load: Load, copies: number): void {
  const expected = new Map<string, number>();
  const count = (name: string, labels: Record<string, string> = {}): void => {
    const series = JSON.stringify([name, labels]);
    expected.set(series, (expected.get(series) ?? 0) + copies);
  };
  for (const { expected: call } of load.calls) {
    for (const { trigger, messages, first_audio_ms, answer_ms } of call.turns) {
      count("deadair_turns_total", { trigger });
      if (first_audio_ms !== null) count("deadair_first_audio_seconds_count");
      if (answer_ms !== null) count("deadair_answer_seconds_count");
      for (const { role, delivery } of messages)
        count("deadair_messages_total", { role, delivery });
    }
    for (const { delivery, accepted_undelivered } of call.confirmations) {
      count("deadair_confirmations_total", { delivery });
      if (accepted_undelivered) count("deadair_accepted_undelivered_total");
    }
  }
  for (const [series, amount] of expected) {
    const [name, labels] = JSON.parse(series) as [string, Record<string, string>];
    const actual = name.endsWith("_total")
      ? netOf(exposition, name, labels)
      : sumOf(exposition, name, labels);
    if (actual !== amount) throw new Error(`${series} is ${actual}, and should be ${amount}.`);
  }
}

async function verifyCalls(url: string, load: Load, copies: number): Promise<void> {
  const summary = (turns: Load["calls"][number]["expected"]["turns"] | Verdicts["turns"]): string =>
    JSON.stringify(
      turns.map(({ turn, messages }) => [
        turn,
        messages.map(({ role, delivery }) => [role, delivery]),
      ]),
    );
  const isNear = (left: number | null, right: number | null = null): boolean =>
    left === null || right === null ? left === right : Math.abs(left - right) <= 1;
  for (const [index, call] of load.calls.slice(0, CALLS_COMPARED).entries()) {
    const id = load.conversationId(call, index % copies);
    const { turns } = (await (await fetch(`${url}/api/calls/${id}`)).json()) as Verdicts;
    const isRight =
      summary(turns) === summary(call.expected.turns) &&
      call.expected.turns.every(
        (turn, at) =>
          isNear(turn.first_audio_ms, turns[at]?.first_audio_ms) &&
          isNear(turn.answer_ms, turns[at]?.answer_ms),
      );
    if (!isRight) throw new Error(`The verdicts of ${id} are wrong.`);
  }
}
