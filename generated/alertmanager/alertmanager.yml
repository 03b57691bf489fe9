# Written by `deadair init`. A receiver with only a name notifies nobody: set receivers in deadair.yaml.
route:
  receiver: deadair-warning
  routes:
    - matchers:
        - alertname=~"DeadairAcceptedUndelivered|DeadairTestPage"
        - severity="critical"
      receiver: deadair-page
      group_by:
        - alertname
        - agent
        - environment
        - tool
      group_wait: 0s
      group_interval: 10s
      repeat_interval: 4h
    - matchers:
        - alertname=~"DeadairAcceptedUndelivered|DeadairTestPage"
        - severity="warning"
      receiver: deadair-warning
      group_by:
        - alertname
        - agent
        - environment
        - tool
      group_wait: 0s
      group_interval: 10s
      repeat_interval: 24h
    - matchers:
        - alertname=~"Deadair.*"
        - severity="critical"
      receiver: deadair-page
      group_by:
        - agent
        - environment
      group_wait: 5s
      group_interval: 10s
      repeat_interval: 4h
    - matchers:
        - alertname=~"Deadair.*"
      receiver: deadair-warning
      group_by:
        - alertname
        - agent
        - environment
      group_wait: 1m
      group_interval: 5m
      repeat_interval: 24h
inhibit_rules:
  - source_matchers:
      - alertname="DeadairSpeechOutage"
    target_matchers:
      - alertname=~"DeadairConfirmationNoFirstAudio|DeadairConfirmationZeroPlayback|DeadairConfirmationCutShort|DeadairSilentMessagesRising|DeadairLatencyBurnFast|DeadairLatencyBurnSlow"
    equal:
      - agent
      - environment
  - source_matchers:
      - alertname="DeadairAcceptedUndelivered"
      - severity="critical"
    target_matchers:
      - alertname=~"DeadairConfirmationNoFirstAudio|DeadairConfirmationZeroPlayback|DeadairConfirmationCutShort"
    equal:
      - agent
      - environment
  - source_matchers:
      - alertname="DeadairLatencyBurnFast"
    target_matchers:
      - alertname=~"DeadairLatencyBurnSlow"
    equal:
      - agent
      - environment
      - wait
      - vantage
  - source_matchers:
      - alertname="DeadairDown"
    target_matchers:
      - alertname=~"DeadairTrafficStopped|DeadairNoConfirmationSource"
  - source_matchers:
      - alertname="DeadairStoreUnreadable"
    target_matchers:
      - alertname=~"DeadairJudgingLate|DeadairTrafficStopped|DeadairNoConfirmationSource"
  - source_matchers:
      - alertname="DeadairJudgingLate"
    target_matchers:
      - alertname=~"DeadairTrafficStopped|DeadairTestCallOverdue"
receivers:
  - name: deadair-page
  - name: deadair-warning
