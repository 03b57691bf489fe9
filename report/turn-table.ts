import { type CallVerdict, OUTCOMES, type TurnVerdict } from "../processor/model/verdict.js";
import { DIMENSIONS, type Dimension, type Wait } from "./shape.js";

const FIRST_CAPACITY = 1024;
const GROWTH = 1.5;

/** Codes are 16 bits wide. Values that come after they have run out share the last one. */
const OVERFLOW_CODE = 0xffff;

type Column = Float64Array | Uint32Array | Uint16Array | Uint8Array;

function grown<Kind extends Column>(column: Kind): Kind {
  const Column = column.constructor as new (length: number) => Kind;
  const larger = new Column(Math.ceil(column.length * GROWTH));
  larger.set(column);
  return larger;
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

  #learn(name: string | null): number {
    const code = this.names.length;
    if (code === OVERFLOW_CODE) return code;
    this.names.push(name);
    this.#codeOf.set(name, code);
    return code;
  }
}

/** Turns in columns, at about 50 bytes each. The turns of a call are in neighbouring rows. */
export class TurnTable {
  length = 0;
  /** NaN where the turn gives no sample. */
  readonly waitsMs: Record<Wait, Float64Array> = {
    first_audio: new Float64Array(FIRST_CAPACITY),
    answer: new Float64Array(FIRST_CAPACITY),
  };
  atMs = new Float64Array(FIRST_CAPACITY);
  callNumbers = new Uint32Array(FIRST_CAPACITY);
  /** Positions in `OUTCOMES`. */
  outcomes = new Uint8Array(FIRST_CAPACITY);
  readonly dimensions = Object.fromEntries(
    DIMENSIONS.map((dimension) => [dimension, new NameColumn()]),
  ) as Record<Dimension, NameColumn>;

  add(turn: TurnVerdict, call: CallVerdict, callNumber: number): void {
    if (this.length === this.atMs.length) this.#grow();
    const row = this.length++;
    this.waitsMs.first_audio[row] = turn.first_audio_ms ?? Number.NaN;
    this.waitsMs.answer[row] = turn.answer_ms ?? Number.NaN;
    this.atMs[row] = turn.at_ms;
    this.callNumbers[row] = callNumber;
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

  #grow(): void {
    this.waitsMs.first_audio = grown(this.waitsMs.first_audio);
    this.waitsMs.answer = grown(this.waitsMs.answer);
    this.atMs = grown(this.atMs);
    this.callNumbers = grown(this.callNumbers);
    this.outcomes = grown(this.outcomes);
    for (const column of Object.values(this.dimensions)) column.codes = grown(column.codes);
  }
}
