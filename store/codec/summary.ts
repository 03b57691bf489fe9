import type { CallSummary, Run, TimedTurn } from "../../processor/summary.js";
import type { BlobReader } from "./reader.js";

// A summary is one flat list of values, since a report reads a million turns at a time. Each part is
// written and read in the same order, and a count comes before what it counts.

/** A summary of another version cannot be read, and is made again from the call's revisions. */
const VERSION = 1;

const NONE: readonly never[] = [];

export function valuesOfSummary(summary: CallSummary): unknown[] {
  const { call, turns, confirmations, needsReview, findings, events } = summary;
  // biome-ignore format: as in `readSummary`
  const values: unknown[] = [
    VERSION, call.conversation_id, call.trace_id, call.at_ms, call.agent, call.environment,
    call.synthetic, call.framework, call.service_version, call.rasa_version, call.voice,
    call.channel, call.asr_provider, call.language, turns.length,
  ];
  for (const turn of turns) addTurn(turn, values);
  values.push(confirmations.length);
  for (const { id, delivery, accepted_undelivered, guard } of confirmations) {
    values.push(id, delivery, accepted_undelivered, guard);
  }
  values.push(needsReview, findings, events);
  return values;
}

function addTurn(turn: TimedTurn, values: unknown[]): void {
  // biome-ignore format: as in `readTurn`
  values.push(
    turn.turn, turn.at_ms, turn.vantage, turn.outcome, turn.first_audio_ms, turn.answer_ms,
    turn.abandoned_after_ms, turn.invalid_waits, turn.processing_ms, turn.first_byte_ms,
    turn.tts_provider, turn.tts_model, turn.language, turn.cache, turn.unanswered_ms,
  );
  const stages = turn.answer_stages_ms;
  values.push(stages !== null);
  if (stages) values.push(stages.tools, stages.model, stages.speech);
  addRuns(turn.tools, values);
  addRuns(turn.models, values);
}

function addRuns(runs: readonly Run[], values: unknown[]): void {
  values.push(runs.length);
  for (const { name, waited_ms } of runs) values.push(name, waited_ms);
}

export function readSummary(r: BlobReader): CallSummary {
  if (r.enterList() === null || r.next() !== VERSION) {
    throw new Error("The record does not hold a summary that this deadair can read.");
  }
  // biome-ignore format: as in `valuesOfSummary`
  return {
    call: {
      conversation_id: r.next(), trace_id: r.next(), at_ms: r.next(), agent: r.next(),
      environment: r.next(), synthetic: r.next(), framework: r.next(), service_version: r.next(),
      rasa_version: r.next(), voice: r.next(), channel: r.next(), asr_provider: r.next(),
      language: r.next(),
    },
    turns: readEach(r, readTurn), confirmations: readEach(r, readConfirmation),
    needsReview: r.next(), findings: r.next(), events: r.next(),
  } as CallSummary;
}

function readTurn(r: BlobReader): object {
  // biome-ignore format: as in `addTurn`
  return {
    turn: r.next(), at_ms: r.next(), vantage: r.next(), outcome: r.next(),
    first_audio_ms: r.next(), answer_ms: r.next(), abandoned_after_ms: r.next(),
    invalid_waits: r.next(), processing_ms: r.next(), first_byte_ms: r.next(),
    tts_provider: r.next(), tts_model: r.next(), language: r.next(), cache: r.next(),
    unanswered_ms: r.next(),
    answer_stages_ms: r.next() ? { tools: r.next(), model: r.next(), speech: r.next() } : null,
    tools: readEach(r, readRun), models: readEach(r, readRun),
  };
}

function readRun(r: BlobReader): object {
  return { name: r.next(), waited_ms: r.next() };
}

function readConfirmation(r: BlobReader): object {
  return { id: r.next(), delivery: r.next(), accepted_undelivered: r.next(), guard: r.next() };
}

function readEach(reader: BlobReader, read: (reader: BlobReader) => object): readonly object[] {
  const count = reader.next() as number;
  if (count === 0) return NONE;
  // Most are of one item, and a list that is pushed to takes room for seventeen.
  const items = [read(reader)];
  while (items.length < count) items.push(read(reader));
  return items;
}
