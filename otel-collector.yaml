# Rasa -> OpenTelemetry Collector -> deadair. Tested with Collector 0.165; it needs the contrib build.
#
#   deadair serve --otlp-grpc-port 0      (on one host, leave port 4317 to the Collector)
#   otelcol-contrib --config otel-collector.yaml
#
# To merge this into a Collector that you already run, copy all that is named `…/deadair`, and give
# the pipeline the receiver that Rasa sends to. deadair needs every span of every call, so nothing
# that samples may come before it: a dropped trace is a hidden finding.

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTELCOL_LISTEN:-127.0.0.1:4317}

  # Rasa's JSON logs. Unused until you uncomment logs/deadair below.
  file_log/deadair:
    include: ["${env:OTELCOL_RASA_LOGS:-/var/log/rasa/*.log}"]
    start_at: beginning
    storage: file_storage/deadair
    retry_on_failure: { enabled: true, max_elapsed_time: 0s }

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 400
    spike_limit_mib: 100

  # Spans of other scopes, such as Langfuse's, hold prompts, and deadair would ignore them.
  filter/deadair:
    error_mode: ignore
    trace_conditions:
      - not IsMatch(scope.name, "^(rasa\\.voice|deadair\\.(hook|caller))$")
    log_conditions:
      - not IsMatch(log.body, "^\\s*\\{.*\"conversation_id\"")

  # Keeps only what deadair reads, so that no words reach the disk, even under a name that a later
  # Rasa adds. For `deadair serve --question`, add "voice.tts.text" and "voice.playback.text" to the
  # first list: the agent's words then pass through the queue.
  transform/deadair:
    error_mode: ignore
    trace_statements:
      - >-
        keep_keys(span.attributes, [
          "rasa.conversation.id", "voice.channel.call_id", "voice.channel.name", "voice.locale",
          "voice.asr.provider", "voice.tts.provider", "voice.tts.model", "voice.tts.language",
          "voice.tts.cache_hit", "voice.tts.audio_source", "voice.turn.index", "voice.interrupted",
          "voice.latency.rasa_processing_ms", "voice.latency.user_perceived_ms",
          "voice.latency.tts_first_byte_ms", "audio.bytes.total", "error.type",
          "gen_ai.tool.name", "deadair.confirmed", "deadair.tool_outcome"
        ]) where scope.name != "deadair.caller"
      - set(span.status.message, "")
      - >-
        keep_keys(spanevent.attributes, [
          "voice.tts.audio_source", "voice.barge_in.audio_was_active", "voice.turn_event.type",
          "error.type"
        ])
    log_statements:
      - set(log.cache, ParseJSON(log.body))
      - >-
        keep_keys(log.cache, [
          "event", "level", "log_level", "timestamp", "conversation_id", "tool_name", "utterance_id"
        ])
      # Any other line only shows that the logs are flowing, and its event can be free text.
      - >-
        set(log.cache["event"], "other") where not IsMatch(log.cache["event"],
          "^(mantle\\.tool_confirmation\\.\\w+|voice_channel\\.audio_missing)$")
      - set(log.body, log.cache)

exporters:
  otlp_http/deadair:
    endpoint: ${env:OTELCOL_DEADAIR_URL:-http://127.0.0.1:4318}
    headers:
      authorization: Bearer ${env:DEADAIR_INGEST_TOKEN:-none}
    timeout: 30s
    retry_on_failure:
      initial_interval: 1s
      max_interval: 5s
      max_elapsed_time: 0s # Never give up.
    # A batch is done with as soon as it is on disk, so deadair's absence delays no other exporter.
    sending_queue:
      storage: file_storage/deadair
      sizer: bytes
      queue_size: 4294967296 # 4 GiB.
      block_on_overflow: false
      num_consumers: 1 # A backlog arrives in order, so no turn is judged before its speech comes.

  # A second back end, such as Tempo or Jaeger. Unused until you uncomment traces/other below.
  otlp_grpc/other:
    endpoint: ${env:OTELCOL_OTHER_ENDPOINT:-tempo:4317}
    tls: { insecure: true }

extensions:
  file_storage/deadair:
    directory: ${env:OTELCOL_QUEUE_DIR:-./deadair-queue}
    create_directory: true
    fsync: true
    compaction:
      directory: ${env:OTELCOL_QUEUE_DIR:-./deadair-queue}
      on_rebound: true

service:
  extensions: [file_storage/deadair]
  pipelines:
    traces/deadair:
      receivers: [otlp]
      processors: [memory_limiter, filter/deadair, transform/deadair]
      exporters: [otlp_http/deadair]

    # logs/deadair:
    #   receivers: [file_log/deadair]
    #   processors: [memory_limiter, filter/deadair, transform/deadair]
    #   exporters: [otlp_http/deadair]

    # This pipeline gets its own copy of each span, text included. Sample here, if anywhere.
    # traces/other:
    #   receivers: [otlp]
    #   processors: [memory_limiter]
    #   exporters: [otlp_grpc/other]
