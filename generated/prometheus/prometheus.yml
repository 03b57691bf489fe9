# Written by `deadair init`. Run it as it is, or merge it into your own.
global:
  evaluation_interval: 5s
rule_files:
  - deadair-rules.yml
alerting:
  alertmanagers:
    - scheme: http
      static_configs:
        - targets:
            - localhost:9093
scrape_configs:
  - job_name: deadair
    honor_labels: true
    scrape_interval: 3s
    scrape_timeout: 3s
    scheme: http
    static_configs:
      - targets:
          - 127.0.0.1:9464
  - job_name: deadair-collector
    scrape_interval: 15s
    scheme: http
    static_configs:
      - targets:
          - 127.0.0.1:8888
