// Every name that deadair expects of LiveKit Agents, as read from the source of livekit-agents
// 1.8.10. A release that renames something needs an edit here and in otel-collector.yaml.

export const LIVEKIT_SCOPE = "livekit-agents";

export const SPAN = {
  session: "agent_session",
  close: "session_close",
  callerVoice: "user_speaking",
  endOfTurnWait: "eou_wait",
  turn: "agent_turn",
  model: "llm_node",
  tool: "function_tool",
  synthesis: "tts_node",
  speaking: "agent_speaking",
} as const;

/** LiveKit writes these too. They are no drift, and only those that are work count. */
export const OTHER_SPANS: readonly string[] = [
  "amd",
  "decision_model.evaluate",
  "drain_agent_activity",
  "eou_detection",
  "event_loop_blocked",
  "job_entrypoint",
  "job_shutdown",
  "judge_evaluation",
  "keyterm_detection",
  "llm_fallback_adapter",
  "llm_request",
  "llm_request_run",
  "on_enter",
  "on_exit",
  "on_session_end",
  "on_user_turn_completed",
  "pause_agent_activity",
  "publish_audio_output",
  "realtime_inference",
  "realtime_metrics",
  "resume_agent_activity",
  "room_connect",
  "room_disconnect",
  "rpc_call",
  "rpc_handler",
  "session_end_upload",
  "session_start",
  "setup_toolsets",
  "shutdown_callback",
  "start_agent_activity",
  "tts_fallback_adapter",
  "tts_request",
  "tts_request_run",
  "tts_stream_adapter",
  "update_agent",
  "user_turn",
  "wait_for_audio_track",
  "wait_for_participant",
];

export const ATTRIBUTE = {
  closeReason: "lk.close_reason",
  endOfTurnOutcome: "lk.eou.outcome",
  interrupted: "lk.interrupted",
  interruptionSource: "lk.interruption.source",
  playedS: "lk.playout.position",
  reportedWaitS: "lk.e2e_latency",
  firstByteS: "lk.response.ttfb",
  toolFailed: "lk.function_tool.is_error",
  /** Not LiveKit's: the shipped Collector branch sets it where it removes `INPUT_TEXT`. */
  hasInput: "deadair.has_input",
} as const;

/** The caller's words. Only its presence is used: nothing else tells typed input from a prompt. */
export const INPUT_TEXT = "lk.pii.user_input";

export const INPUT_ACCEPTED = "committed";
export const INTERRUPTED_BY_CALLER: readonly string[] = ["audio_activity", "user_turn"];
export const INTERRUPTED_BY_CODE = "programmatic";

/** An agent with a transport of its own closes the session itself when the line drops. */
export const CLOSED_BY_HANG_UP: readonly string[] = ["participant_disconnected", "user_initiated"];
