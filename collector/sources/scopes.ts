import { HOOK_SCOPE, HOOK_SPAN } from "./hook/names.js";
import { LIVEKIT_SCOPE, SPAN as LIVEKIT_SPAN, OTHER_SPANS } from "./livekit/names.js";
import { FILE_SPAN } from "./pipecat/names.js";
import { VOICE_SCOPE, SPAN as VOICE_SPAN } from "./rasa/names.js";

const SCOPE_BY_SPAN_NAME = new Map<unknown, string>([
  ...Object.values(VOICE_SPAN).map((name) => [name, VOICE_SCOPE] as const),
  ...Object.values({ ...HOOK_SPAN, ...FILE_SPAN }).map((name) => [name, HOOK_SCOPE] as const),
  ...[...Object.values(LIVEKIT_SPAN), ...OTHER_SPANS].map((name) => [name, LIVEKIT_SCOPE] as const),
]);
const KNOWN_SCOPES = new Set(SCOPE_BY_SPAN_NAME.values());

/** The scope of a span whose `label` is missing or may be another span's, told from its name. */
export function likelyScope(spanName: unknown, label: string): string {
  return SCOPE_BY_SPAN_NAME.get(spanName) ?? (KNOWN_SCOPES.has(label) ? "" : label);
}
