# Rasa does not read this file. Copy the block into the agent's integrations.yml.
# If that already has a tracing block, send its spans through otel-collector.yaml instead.
tracing:
  type: otlp
  endpoint: 127.0.0.1:4317
  insecure: true
  service_name: old
