// The objects that a blob can name in one byte, each as the function that reads it: a literal is
// several times quicker than a loop over keys. Blobs refer to these by position, so they must not
// follow the types as those change. Any other object is stored exactly, only less compactly.

type ReadShape = (r: { next(): unknown }) => object;

// biome-ignore format: a paragraph for each shape
export const SHAPE_READERS: readonly ReadShape[] = [
  (r) => ({ conversationId: r.next(), traceId: r.next(), callId: r.next(), agent: r.next(),
    serviceVersion: r.next(), frameworkVersion: r.next(), voice: r.next(), synthetic: r.next() }),
  (r) => ({ kind: r.next(), id: r.next(), origin: r.next(), atMs: r.next() }),
  (r) => ({ kind: r.next(), id: r.next(), origin: r.next(), atMs: r.next(), endMs: r.next(),
    disconnectMs: r.next(), channel: r.next(), asrProvider: r.next(), ttsProvider: r.next(),
    language: r.next() }),
  (r) => ({ kind: r.next(), id: r.next(), origin: r.next(), atMs: r.next(), endMs: r.next(),
    index: r.next(), processingMs: r.next(), reportedWaitMs: r.next(), cancelled: r.next(),
    fillersAtMs: r.next() }),
  (r) => ({ kind: r.next(), id: r.next(), origin: r.next(), atMs: r.next(), endMs: r.next(),
    parentId: r.next(), bytes: r.next(), firstByteMs: r.next(), fallback: r.next(),
    errorType: r.next(), cache: r.next(), provider: r.next(), model: r.next(),
    language: r.next() }),
  (r) => ({ kind: r.next(), id: r.next(), origin: r.next(), atMs: r.next(), endMs: r.next(),
    parentId: r.next(), bytes: r.next(), firstSentAtMs: r.next(), stopped: r.next(),
    errorType: r.next() }),
  (r) => ({ kind: r.next(), id: r.next(), origin: r.next(), atMs: r.next(), via: r.next(),
    beganAtMs: r.next() }),
  (r) => ({ kind: r.next(), id: r.next(), origin: r.next(), atMs: r.next(), decision: r.next(),
    audioWasActive: r.next() }),
  (r) => ({ kind: r.next(), id: r.next(), origin: r.next(), atMs: r.next(), source: r.next(),
    parentId: r.next(), tool: r.next() }),
  (r) => ({ kind: r.next(), id: r.next(), origin: r.next(), atMs: r.next(), source: r.next(),
    confirmed: r.next(), tool: r.next(), toolOutcome: r.next() }),
  (r) => ({ calls: r.next(), turns: r.next(), confirmations: r.next(), moments: r.next(),
    gaps: r.next(), unbound_events: r.next() }),
  (r) => ({ conversation_id: r.next(), trace_id: r.next(), id: r.next(), at_ms: r.next(),
    call_id: r.next(), agent: r.next(), synthetic: r.next(), service_version: r.next(),
    rasa_version: r.next(), voice: r.next(), ended_at_ms: r.next(), channel: r.next(),
    asr_provider: r.next(), language: r.next(), speech_failed: r.next() }),
  (r) => ({ conversation_id: r.next(), trace_id: r.next(), id: r.next(), at_ms: r.next(),
    turn: r.next(), trigger: r.next(), vantage: r.next(), outcome: r.next(), reason: r.next(),
    first_audio_ms: r.next(), answer_ms: r.next(), invalid_waits: r.next(),
    abandoned_after_ms: r.next(), processing_ms: r.next(), first_byte_ms: r.next(),
    input_started_at_ms: r.next(), input_ended_at_ms: r.next(), ended_at_ms: r.next(),
    tts_provider: r.next(), tts_model: r.next(), language: r.next(), cache: r.next(),
    messages: r.next(), playback: r.next() }),
  (r) => ({ id: r.next(), role: r.next(), delivery: r.next(), reason: r.next(),
    started_at_ms: r.next(), first_audio_at_ms: r.next(), ended_at_ms: r.next(),
    generated_bytes: r.next(), sent_bytes: r.next(), tts_provider: r.next(), cache: r.next(),
    error_type: r.next() }),
  (r) => ({ conversation_id: r.next(), trace_id: r.next(), id: r.next(), at_ms: r.next(),
    call_id: r.next(), confirmation_turn: r.next(), turn_id: r.next(), message_id: r.next(),
    tool: r.next(), delivery: r.next(), reason: r.next(), resolution: r.next(),
    resolved_at_ms: r.next(), accepted_undelivered: r.next(), tool_outcome: r.next(),
    claims: r.next(), claim_reasons: r.next(), tts_provider: r.next(), sources: r.next(),
    conflicts: r.next() }),
  (r) => ({ audio_in_turn: r.next(), delivered_before_yes: r.next() }),
  (r) => ({ conversation_id: r.next(), trace_id: r.next(), id: r.next(), at_ms: r.next(),
    kind: r.next(), detail: r.next(), provider: r.next(), error_type: r.next() }),
  (r) => ({ conversation_id: r.next(), trace_id: r.next(), id: r.next(), at_ms: r.next(),
    kind: r.next(), name: r.next() }),
  (r) => ({ id: r.next(), conversation_id: r.next(), trace_id: r.next(), call_id: r.next(),
    agent: r.next(), synthetic: r.next(), at_ms: r.next(), turn: r.next(), role: r.next(),
    delivery: r.next(), reason: r.next(), tts_provider: r.next(), accepted_undelivered: r.next(),
    tool: r.next(), resolution: r.next(), tool_outcome: r.next() }),
  (r) => ({ kind: r.next(), id: r.next(), origin: r.next(), atMs: r.next(), stage: r.next(),
    provider: r.next(), errorType: r.next() }),
  (r) => ({ kind: r.next(), id: r.next(), origin: r.next(), atMs: r.next(), source: r.next() }),
  (r) => ({ kind: r.next(), id: r.next(), origin: r.next(), atMs: r.next(), trusted: r.next(),
    session: r.next(), sequence: r.next(), complete: r.next(), clientBuild: r.next(),
    bytesPerSecond: r.next(), inputStartedMs: r.next(), inputEndedMs: r.next(),
    nextInputStartedMs: r.next(), endedMs: r.next(), firstMarkerMs: r.next(),
    firstAudioMs: r.next(), firstAudibleMs: r.next(), underruns: r.next(), overlaps: r.next(),
    interruptions: r.next(), segments: r.next(), stretches: r.next() }),
  (r) => ({ receivedMs: r.next(), playedMs: r.next(), audible: r.next(), soundedMs: r.next(),
    finishedMs: r.next(), cut: r.next() }),
  (r) => ({ startedMs: r.next(), endedMs: r.next() }),
  (r) => ({ complete: r.next(), received_ms: r.next(), played_ms: r.next(), underruns: r.next(),
    overlaps: r.next(), interruptions: r.next(), client_build: r.next(), stretches: r.next() }),
  (r) => ({ started_at_ms: r.next(), ended_at_ms: r.next() }),
  // Since format 2.
  (r) => ({ conversationId: r.next(), traceId: r.next(), callId: r.next(), agent: r.next(),
    serviceVersion: r.next(), frameworkVersion: r.next(), voice: r.next(), synthetic: r.next(),
    framework: r.next() }),
  (r) => ({ kind: r.next(), id: r.next(), origin: r.next(), atMs: r.next(), endMs: r.next(),
    parentId: r.next(), operation: r.next(), name: r.next(), outcome: r.next() }),
  (r) => ({ conversation_id: r.next(), trace_id: r.next(), id: r.next(), at_ms: r.next(),
    call_id: r.next(), agent: r.next(), synthetic: r.next(), service_version: r.next(),
    rasa_version: r.next(), voice: r.next(), ended_at_ms: r.next(), channel: r.next(),
    asr_provider: r.next(), language: r.next(), speech_failed: r.next(), framework: r.next() }),
  (r) => ({ conversation_id: r.next(), trace_id: r.next(), id: r.next(), at_ms: r.next(),
    turn: r.next(), trigger: r.next(), vantage: r.next(), outcome: r.next(), reason: r.next(),
    first_audio_ms: r.next(), answer_ms: r.next(), invalid_waits: r.next(),
    abandoned_after_ms: r.next(), processing_ms: r.next(), first_byte_ms: r.next(),
    input_started_at_ms: r.next(), input_ended_at_ms: r.next(), ended_at_ms: r.next(),
    tts_provider: r.next(), tts_model: r.next(), language: r.next(), cache: r.next(),
    messages: r.next(), playback: r.next(), tools: r.next() }),
  (r) => ({ name: r.next(), ms: r.next(), outcome: r.next() }),
  (r) => ({ kind: r.next(), id: r.next(), origin: r.next(), atMs: r.next(), endMs: r.next(),
    parentId: r.next(), operation: r.next(), name: r.next(), outcome: r.next(), isStep: r.next() }),
  (r) => ({ kind: r.next(), id: r.next(), origin: r.next(), atMs: r.next(), via: r.next(),
    beganAtMs: r.next(), acceptedAtMs: r.next() }),
  (r) => ({ kind: r.next(), id: r.next(), origin: r.next(), atMs: r.next(), endMs: r.next(),
    index: r.next(), processingMs: r.next(), reportedWaitMs: r.next(), cancelled: r.next(),
    fillersAtMs: r.next(), ending: r.next(), playedMs: r.next(), hasInput: r.next() }),
  (r) => ({ conversation_id: r.next(), trace_id: r.next(), id: r.next(), at_ms: r.next(),
    turn: r.next(), trigger: r.next(), vantage: r.next(), outcome: r.next(), reason: r.next(),
    first_audio_ms: r.next(), answer_ms: r.next(), invalid_waits: r.next(),
    abandoned_after_ms: r.next(), processing_ms: r.next(), first_byte_ms: r.next(),
    input_started_at_ms: r.next(), input_ended_at_ms: r.next(), ended_at_ms: r.next(),
    tts_provider: r.next(), tts_model: r.next(), language: r.next(), cache: r.next(),
    messages: r.next(), playback: r.next(), tools: r.next(), models: r.next(),
    answer_stages_ms: r.next() }),
  (r) => ({ name: r.next(), ms: r.next(), outcome: r.next(), started_at_ms: r.next(),
    waited_ms: r.next() }),
  (r) => ({ tools: r.next(), model: r.next(), speech: r.next(), other: r.next() }),
  (r) => ({ conversationId: r.next(), traceId: r.next(), callId: r.next(), agent: r.next(),
    serviceVersion: r.next(), frameworkVersion: r.next(), voice: r.next(), synthetic: r.next(),
    framework: r.next(), environment: r.next() }),
  (r) => ({ conversation_id: r.next(), trace_id: r.next(), id: r.next(), at_ms: r.next(),
    call_id: r.next(), agent: r.next(), synthetic: r.next(), service_version: r.next(),
    rasa_version: r.next(), voice: r.next(), ended_at_ms: r.next(), channel: r.next(),
    asr_provider: r.next(), language: r.next(), speech_failed: r.next(), framework: r.next(),
    environment: r.next() }),
];

// V8 guesses how to hold each field from its first values. Each wrong guess, such as a time that
// was whole, throws away all the code compiled for that shape. These two of each leave nothing to
// guess, for as long as they are kept.
export const SAMPLES = SHAPE_READERS.map((read) =>
  [null, 0].map((value) => read({ next: () => value })),
);

/** The known shapes as a tree, key by key. Comparing keys by identity beats hashing them. */
interface Node {
  readonly key: string;
  readonly sibling: Node | null;
  child: Node | null;
  shape: number;
}

const ROOT: Node = { key: "", sibling: null, child: null, shape: -1 };

for (const [shape, [sample]] of SAMPLES.entries()) {
  let node = ROOT;
  for (const key in sample) {
    if (childOf(node, key) === null)
      node.child = { key, sibling: node.child, child: null, shape: -1 };
    node = childOf(node, key) as Node;
  }
  node.shape = shape;
}

function childOf(node: Node, key: string): Node | null {
  let child = node.child;
  while (child !== null && child.key !== key) child = child.sibling;
  return child;
}

/** The number of the shape that has exactly this object's keys, in its order; otherwise -1. */
export function shapeOf(object: object): number {
  let node: Node | null = ROOT;
  for (const key in object) {
    node = childOf(node, key);
    if (node === null) return -1;
  }
  return node.shape;
}
