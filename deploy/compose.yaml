# NOT RUN: this file has never been started.
#
#   docker compose -f deploy/compose.yaml up --build
#
# Point Rasa at 127.0.0.1:4317. Every port is published on loopback only, and nothing here has a
# token: read docs/run-it.md before you widen that. Nobody is paged until Alertmanager's file
# has a receiver.
name: deadair

services:
  deadair:
    build: { context: .., dockerfile: deploy/Dockerfile }
    restart: unless-stopped
    environment:
      DEADAIR_ALLOWED_HOST: deadair
      DEADAIR_PUBLIC_URL: http://localhost:9464
    ports: ["127.0.0.1:9464:9464"]
    volumes: ["deadair:/data"]

  collector:
    image: otel/opentelemetry-collector-contrib:0.165.0
    restart: unless-stopped
    command: ["--config=/etc/otel-collector.yaml"]
    environment:
      OTELCOL_LISTEN: 0.0.0.0:4317
      OTELCOL_DEADAIR_URL: http://deadair:4318
      OTELCOL_METRICS_HOST: 0.0.0.0
      OTELCOL_QUEUE_DIR: /queue
    ports: ["127.0.0.1:4317:4317"]
    volumes: ["../otel-collector.yaml:/etc/otel-collector.yaml:ro", "queue:/queue"]
    depends_on:
      queue-owner: { condition: service_completed_successfully }

  # A new volume belongs to root, and the Collector runs as 10001.
  queue-owner:
    image: busybox:1.37
    command: ["chown", "10001:10001", "/queue"]
    volumes: ["queue:/queue"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=35d
      - --enable-feature=exemplar-storage
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ../generated/compose/prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../generated/prometheus/deadair-rules.yml:/etc/prometheus/deadair-rules.yml:ro
      - prometheus:/prometheus

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ../generated/alertmanager/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager

  # Grafana's own copy of the alert rules is left out: with Prometheus's, it would page twice.
  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ../generated/compose/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ../generated/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../generated/grafana/dashboards:/var/lib/grafana/dashboards/deadair:ro
      - grafana:/var/lib/grafana

volumes:
  alertmanager:
  deadair:
  grafana:
  prometheus:
  queue:
