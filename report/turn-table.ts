import { compareText } from "../processor/model/order.js";
import { OUTCOMES } from "../processor/model/verdict.js";
import type { CallSummary, Run, TimedTurn } from "../processor/summary.js";
import { DIMENSIONS, type Dimension, type Wait, type WorkKind } from "./shape.js";

const FIRST_CAPACITY = 1024;
const GROWTH = 2;

/** Codes are 16 bits wide. Values that come after they have run out share the last one. */
const OVERFLOW_CODE = 0xffff;

type Column = Float64Array | Float32Array | Uint32Array | Uint16Array | Uint8Array;

function grown<Kind extends Column>(column: Kind): Kind {
  const Column = column.constructor as new (length: number) => Kind;
  const larger = new Column(Math.ceil(column.length * GROWTH));
  larger.set(column);
  return larger;
}

export interface CommonName {
  readonly name: string | null;
  readonly code: number;
  readonly total: number;
}

/** A column of names, each stored once. */
export class NameColumn {
  codes = new Uint16Array(FIRST_CAPACITY);
  /** Indexed by code. The overflow code has no entry. */
  readonly names: (string | null)[] = [];
  readonly #codeOf = new Map<string | null, number>();
  #latestCode = 0;

  set(row: number, name: string | null): void {
    // Neighbouring turns nearly always agree, which saves the look-up.
    if (this.names[this.#latestCode] !== name) {
      this.#latestCode = this.#codeOf.get(name) ?? this.#learn(name);
    }
    this.codes[row] = this.#latestCode;
  }

  /** The names with the most of the first `length` rows, or with the most of their `weights`. */
  commonest(length: number, limit: number, weights?: Float32Array): CommonName[] {
    const { codes, names } = this;
    const totals = new Float64Array(names.length + 1);
    for (let row = 0; row < length; row++) {
      (totals[codes[row] as number] as number) += weights ? (weights[row] as number) : 1;
    }
    return names
      .map((name, code) => ({ name, code, total: totals[code] as number }))
      .sort((a, b) => b.total - a.total || compareText(a.name ?? "", b.name ?? ""))
      .slice(0, limit);
  }

  #learn(name: string | null): number {
    const code = this.names.length;
    if (code === OVERFLOW_CODE) return code;
    this.names.push(name);
    this.#codeOf.set(name, code);
    return code;
  }
}

/** The runs of tools, or the calls of models, in the order of their turns. */
export class RunTable {
  length = 0;
  turnRows = new Uint32Array(FIRST_CAPACITY);
  waitedMs = new Float32Array(FIRST_CAPACITY);
  readonly names = new NameColumn();

  add(turnRow: number, runs: readonly Run[]): void {
    for (const { name, waited_ms } of runs) {
      if (this.length === this.turnRows.length) {
        this.turnRows = grown(this.turnRows);
        this.waitedMs = grown(this.waitedMs);
        this.names.codes = grown(this.names.codes);
      }
      this.turnRows[this.length] = turnRow;
      this.waitedMs[this.length] = waited_ms ?? 0;
      this.names.set(this.length++, name);
    }
  }
}

/** Turns in columns, at about 65 bytes each. The turns of a call are in neighbouring rows. */
export class TurnTable {
  length = 0;
  /** NaN where the turn gives no sample. */
  readonly waitsMs: Record<Wait, Float64Array> = {
    first_audio: new Float64Array(FIRST_CAPACITY),
    answer: new Float64Array(FIRST_CAPACITY),
  };
  /** Of the answer's wait. NaN where the stage is not reported. */
  toolsMs = new Float32Array(FIRST_CAPACITY);
  modelMs = new Float32Array(FIRST_CAPACITY);
  speechMs = new Float32Array(FIRST_CAPACITY);
  readonly runs: Record<WorkKind, RunTable> = { tool: new RunTable(), model: new RunTable() };
  atMs = new Float64Array(FIRST_CAPACITY);
  turnNumbers = new Uint32Array(FIRST_CAPACITY);
  /** Positions in the two lists of ids. */
  callNumbers = new Uint32Array(FIRST_CAPACITY);
  readonly conversationIds: string[] = [];
  readonly traceIds: (string | null)[] = [];
  #latestCall: CallSummary["call"] | undefined;
  /** Positions in `OUTCOMES`. */
  outcomes = new Uint8Array(FIRST_CAPACITY);
  readonly dimensions = Object.fromEntries(
    DIMENSIONS.map((dimension) => [dimension, new NameColumn()]),
  ) as Record<Dimension, NameColumn>;

  add(turn: TimedTurn, call: CallSummary["call"]): void {
    if (this.length === this.atMs.length) this.#grow();
    const row = this.length++;
    this.waitsMs.first_audio[row] = turn.first_audio_ms ?? Number.NaN;
    this.waitsMs.answer[row] = turn.answer_ms ?? Number.NaN;
    this.atMs[row] = turn.at_ms;
    this.turnNumbers[row] = turn.turn;
    if (call !== this.#latestCall) {
      this.#latestCall = call;
      this.conversationIds.push(call.conversation_id);
      this.traceIds.push(call.trace_id);
    }
    this.callNumbers[row] = this.traceIds.length - 1;
    this.#addStages(row, turn);
    this.outcomes[row] = OUTCOMES.indexOf(turn.outcome);
    const { dimensions } = this;
    dimensions.agent.set(row, call.agent);
    dimensions.tts_provider.set(row, turn.tts_provider);
    dimensions.asr_provider.set(row, call.asr_provider);
    dimensions.service_version.set(row, call.service_version);
    dimensions.tts_model.set(row, turn.tts_model);
    dimensions.channel.set(row, call.channel);
    dimensions.language.set(row, turn.language ?? call.language);
    dimensions.cache.set(row, turn.cache);
    dimensions.rasa_version.set(row, call.rasa_version);
    dimensions.voice.set(row, call.voice);
  }

  #addStages(row: number, { answer_stages_ms: stages, tools, models }: TimedTurn): void {
    this.toolsMs[row] = stages?.tools ?? Number.NaN;
    this.modelMs[row] = stages?.model ?? Number.NaN;
    this.speechMs[row] = stages?.speech ?? Number.NaN;
    if (!stages || stages.tools === null) return;
    this.runs.tool.add(row, tools);
    this.runs.model.add(row, models);
  }

  #grow(): void {
    this.toolsMs = grown(this.toolsMs);
    this.modelMs = grown(this.modelMs);
    this.speechMs = grown(this.speechMs);
    this.turnNumbers = grown(this.turnNumbers);
    this.waitsMs.first_audio = grown(this.waitsMs.first_audio);
    this.waitsMs.answer = grown(this.waitsMs.answer);
    this.atMs = grown(this.atMs);
    this.callNumbers = grown(this.callNumbers);
    this.outcomes = grown(this.outcomes);
    for (const column of Object.values(this.dimensions)) column.codes = grown(column.codes);
  }
}
