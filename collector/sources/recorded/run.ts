import { z } from "zod";
import type {
  MissingAudioEvent,
  RecordedCall,
  RecordedRun,
} from "../../../processor/recorded/run.js";
import { InputError } from "../../input-error.js";
import { isObject } from "../../json.js";
import { toId, toName } from "../../names.js";
import { LOG_EVENT } from "../rasa/names.js";
import { type ResultsFile, resultsFile, type SavedConversation } from "./schema.js";
import { readSteps } from "./steps.js";
import { readTurn } from "./turn.js";

const SYNTHESIS_GAVE_NOTHING = "tts_produced_no_audio_without_barge_in";

/** Whether a JSON document is meant as a test run's `results.json`. */
export function isRecordedRun(json: unknown): boolean {
  return isObject(json) && "conversations" in json;
}

/** Reads a `results.json`. The error for a bad one names the field, and never quotes a value. */
export function readRecordedRun(json: unknown): RecordedRun {
  const { data: file, error } = resultsFile.safeParse(json);
  if (error) {
    const [first] = error.issues.map(
      ({ path, message }) => `${z.core.toDotPath(path)}: ${message}`,
    );
    throw new InputError(`not a valid recorded run, at ${first}`);
  }
  return { calls: file.conversations.map((saved, index) => readCall(file, saved, index + 1)) };
}

function readCall(file: ResultsFile, saved: SavedConversation, position: number): RecordedCall {
  const fillers = new Set(saved.metrics?.filler_messages);
  return {
    name: toId(saved.id) ?? toId(saved.conversation_id) ?? `conversation ${position}`,
    conversationId: toId(saved.conversation_id),
    agent: toName(file.build),
    channel: toName(file.channel),
    frameworkVersion: toName(file.pricing?.rasa_pro_version),
    synthetic: file.synthetic === true,
    runStartedAtMs: Date.parse(String(file.started_at)) || null,
    passed: saved.passed ?? null,
    turns: saved.turns.map((turn) => readTurn(turn, fillers)),
    steps: readSteps(saved, file.channel),
    missingAudio: saved.log_event_details?.[LOG_EVENT.audioMissing]?.map(readEvent) ?? [],
  };
}

function readEvent(event: Record<string, unknown>): MissingAudioEvent {
  return {
    text: textOrNull(event.text),
    conversationId: toId(event.conversation_id),
    utteranceId: textOrNull(event.utterance_id),
    blamesSynthesis: event.reason === SYNTHESIS_GAVE_NOTHING,
    original: event,
  };
}

function textOrNull(value: unknown): string | null {
  return typeof value === "string" ? value : null;
}
