# Rasa, LiveKit or Pipecat -> OpenTelemetry Collector -> deadair. Tested with Collector 0.165, contrib build.
#
#   deadair serve --otlp-grpc-port 0      (on one host, leave port 4317 to the Collector)
#   otelcol-contrib --config otel-collector.yaml
#
# To merge this into a Collector that you already run, copy all that is named `…/deadair`, and give
# the pipeline the receiver that the agent sends to. deadair needs every span of every call, so nothing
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
    # While the queue is full, lines wait in their file.
    retry_on_failure: { enabled: true, max_elapsed_time: 0s }
    operators:
      # Unwraps the log files of Docker, containerd and CRI-O.
      - type: container
        if: body matches `^(\{"log":|\S+ std(out|err) [FP] )`
        add_metadata_from_filepath: false
        on_error: drop_quiet # An error would quote the line.

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 400
    spike_limit_mib: 100

  # Of other scopes, such as Langfuse's, deadair reads only the model and tool calls, among them
  # those of Rasa's CALM engine.
  filter/deadair:
    error_mode: ignore
    trace_conditions:
      - >-
        not IsMatch(scope.name,
          "^(rasa\\.voice|livekit-agents|deadair\\.(hook|caller)|pipecat(\\.turn)?)$")
        and not IsMatch(span.name,
          "^[\\w.]+\\.(_?invoke_llm|_generate_llm_response|_run_action|_execute_mcp_tool_call)$")
        and span.name != "MessageProcessor.handle_message"
        and not (
          (span.attributes["gen_ai.operation.name"] == "chat"
            or span.attributes["gen_ai.operation.name"] == "execute_tool"))
      - scope.name != "rasa.voice" and scope.name != "deadair.caller" and spanevent.name != nil
    log_conditions:
      - not IsMatch(log.body, "^[^{]*\\{.*\"conversation_id\"")

  # Keeps only what deadair reads, so that no words reach the disk, even under a name that a later
  # release adds. For `deadair serve --question`, add "voice.tts.text" and "voice.playback.text" to the
  # first list: the agent's words then pass through the queue.
  transform/deadair:
    error_mode: ignore
    # Two groups: in one, every statement would run once for each event, and skip a span with none.
    trace_statements:
      - context: span
        statements:
          - delete_matching_keys(resource.attributes, "^lk\\.pii\\.")
          - >-
            set(span.attributes["deadair.has_input"], true)
            where span.attributes["lk.pii.user_input"] != nil
          - >-
            set(span.name, span.attributes["gen_ai.operation.name"])
            where span.attributes["gen_ai.operation.name"] != nil
            and not IsMatch(scope.name,
              "^(rasa\\.voice|livekit-agents|deadair\\.(hook|caller)|pipecat(\\.turn)?)$")
          # The hook's own attributes are put aside, and put back after the list.
          - set(span.cache, span.attributes) where scope.name == "deadair.hook"
          - keep_matching_keys(span.cache, "^deadair\\.") where scope.name == "deadair.hook"
          - >-
            keep_keys(span.attributes, [
              "deadair.guard", "deadair.audio_bytes",
              "rasa.conversation.id", "voice.channel.call_id", "voice.channel.name", "voice.locale",
              "voice.asr.provider", "voice.tts.provider", "voice.tts.model", "voice.tts.language",
              "voice.tts.cache_hit", "voice.tts.audio_source", "voice.turn.index", "voice.interrupted",
              "voice.latency.rasa_processing_ms", "voice.latency.user_perceived_ms",
              "voice.latency.tts_first_byte_ms", "audio.bytes.total", "error.type",
              "action_name", "sender_id", "tool_id", "llm_model", "gen_ai.tool.name",
              "gen_ai.conversation.id", "gen_ai.operation.name", "gen_ai.provider.name",
              "gen_ai.request.model", "lk.close_reason", "lk.eou.outcome", "lk.interrupted",
              "lk.interruption.source", "lk.playout.position", "lk.e2e_latency", "lk.response.ttfb",
              "lk.function_tool.is_error", "deadair.has_input", "conversation.id", "metrics.ttfb",
              "tts.interrupted", "turn.number", "turn.was_interrupted", "turn.user_bot_latency_seconds"
            ]) where scope.name != "deadair.caller"
          - merge_maps(span.attributes, span.cache, "insert") where scope.name == "deadair.hook"
          - set(span.status.message, "")
      - context: spanevent
        statements:
          - >-
            keep_keys(spanevent.attributes, [
              "voice.tts.audio_source", "voice.barge_in.audio_was_active", "voice.turn_event.type",
              "error.type"
            ])
    log_statements:
      - replace_pattern(log.body, "\\x1b\\[[0-9;]*[A-Za-z]", "") # Colours.
      - set(log.cache, ExtractPatterns(log.body, "^(?P<prefix>[^{]*)(?P<json>\\{.*)"))
      # The prefix holds a line's only time. Nothing else of it is kept.
      - >-
        replace_pattern(log.cache["prefix"],
          "(\\d{4}-\\d\\d-\\d\\d[T ]\\d\\d:\\d\\d:\\d\\d[\\d.,:Z+-]* ?)|(?s:.)", "$$1")
      - set(log.cache["deadair.prefix"], log.cache["prefix"])
      # If the JSON is broken, this much still goes, and deadair counts the line as malformed.
      - >-
        merge_maps(log.cache, ExtractPatterns(log.body, "\"event\": ?\"(?P<event>[\\w.]+)\""), "upsert")
      - merge_maps(log.cache, ParseJSON(log.cache["json"]), "upsert")
      - >-
        keep_keys(log.cache, [
          "event", "level", "log_level", "timestamp", "conversation_id", "tool_name", "utterance_id",
          "deadair.prefix"
        ])
      # Any other line only shows that the logs are flowing, and its event can be free text.
      - >-
        set(log.cache["event"], "other") where not IsMatch(log.cache["event"],
          "^(mantle\\.tool_confirmation\\.\\w+|voice_channel\\.audio_missing)$")
      - set(log.body, log.cache)

  # It answers the agent before the queue does, so a batch that the queue cannot take is dropped and
  # counted, and the agent is never told to send it again. The queue sends one request at a time, so
  # the small batches of many agents are joined. A page is later by as much as this timeout.
  batch/deadair:
    timeout: 100ms
    send_batch_size: 512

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
  # The Collector's own metrics, which DeadairCollectorDropping reads.
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: ${env:OTELCOL_METRICS_HOST:-127.0.0.1}
                port: ${env:OTELCOL_METRICS_PORT:-8888}
  pipelines:
    traces/deadair:
      receivers: [otlp]
      processors: [memory_limiter, filter/deadair, transform/deadair, batch/deadair]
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
