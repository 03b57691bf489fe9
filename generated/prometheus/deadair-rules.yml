# Written by `deadair init`. Change deadair.yaml, not this file.
groups:
  - name: deadair-pages
    interval: 1s
    rules:
      - alert: DeadairAcceptedUndelivered
        expr: |-
          (
            sum by (agent, environment, tool) (
              max by (agent, synthetic, environment, tool, tool_outcome, partition) (deadair_accepted_undelivered_calls_open{job="deadair"})
              or
              (
                max by (agent, synthetic, environment, tool, tool_outcome, partition) (last_over_time(deadair_accepted_undelivered_calls_open{job="deadair"}[10m]))
                unless on (agent, partition)
                deadair_accepted_undelivered_open{job="deadair"}
              )
            ) > 0
          )
          or
          (
            sum by (agent, environment) (
              max by (agent, synthetic, environment, tts_provider, partition) (deadair_accepted_undelivered_open{job="deadair"})
              unless on (agent, partition)
              deadair_accepted_undelivered_calls_open{job="deadair"}
            ) > 0
          )
        labels:
          severity: critical
        annotations:
          summary: '{{ .Labels.agent }}{{ with .Labels.environment }} in {{ . }}{{ end }}: {{ printf "%.0f" .Value }} caller{{ if ne (printf "%.0f" .Value) "1" }}s{{ end }} said yes to {{ if eq .Labels.tool "" "unknown" "(other)" }}a tool that is not named{{ else }}{{ .Labels.tool }}{{ end }}, and its question was not delivered'
          description: 'An action may have run without consent. Callers unreviewed in the last 24 h: {{ printf "%.0f" .Value }}.{{ range printf `sum(max by (agent, synthetic, environment, tool, tool_outcome, partition) (deadair_accepted_undelivered_calls_open{job="deadair", agent=%[1]q, environment=%[2]q, tool=%[3]q, tool_outcome="succeeded"})) > 0` .Labels.agent .Labels.environment .Labels.tool | query }} The tool ran and succeeded for {{ printf "%.0f" .Value }}.{{ end }}{{ range printf `sum(max by (agent, synthetic, environment, tool, tool_outcome, partition) (deadair_accepted_undelivered_calls_open{job="deadair", agent=%[1]q, environment=%[2]q, tool=%[3]q, tool_outcome="unknown"})) > 0` .Labels.agent .Labels.environment .Labels.tool | query }} The tool may have run for {{ printf "%.0f" .Value }}.{{ end }}{{ range printf `sum(max by (agent, synthetic, environment, tool, tool_outcome, partition) (deadair_accepted_undelivered_calls_open{job="deadair", agent=%[1]q, environment=%[2]q, tool=%[3]q, tool_outcome="failed"})) > 0` .Labels.agent .Labels.environment .Labels.tool | query }} The tool ran and failed for {{ printf "%.0f" .Value }}.{{ end }}{{ range printf `sum(max by (agent, synthetic, environment, tool, tool_outcome, partition) (deadair_accepted_undelivered_calls_open{job="deadair", agent=%[1]q, environment=%[2]q, tool=%[3]q, tool_outcome="not_run"})) > 0` .Labels.agent .Labels.environment .Labels.tool | query }} The tool did not run for {{ printf "%.0f" .Value }}.{{ end }}{{ range printf `sum(max by (agent, synthetic, environment, tool, tool_outcome, partition) (deadair_accepted_undelivered_calls_open{job="deadair", agent=%[1]q, environment=%[2]q, tool=%[3]q, synthetic="true"})) > 0` .Labels.agent .Labels.environment .Labels.tool | query }} Synthetic calls among them: {{ printf "%.0f" .Value }}.{{ end }}{{ range printf `sum by (tts_provider) (max by (agent, synthetic, environment, tts_provider, partition) (deadair_accepted_undelivered_open{job="deadair", agent=%[1]q, environment=%[2]q})) > 0` .Labels.agent .Labels.environment | query | sortByLabel "tts_provider" }} Speech provider: {{ .Labels.tts_provider }}.{{ end }}'
          calls_url: http://localhost:9464/findings?agent={{ if ne .Labels.agent "(other)" }}{{ urlquery .Labels.agent }}{{ end }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&environment={{ urlquery .Labels.environment }}{{ end }}&tool={{ if ne .Labels.tool "(other)" }}{{ urlquery .Labels.tool }}{{ end }}&accepted=true&review=open
          runbook_url: http://localhost:9464/runbooks#deadairacceptedundelivered
          dashboard_url: http://localhost:3000/d/deadair-on-call?var-agent={{ urlquery .Labels.agent }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&var-environment={{ urlquery .Labels.environment }}{{ end }}
      - alert: DeadairTestPage
        expr: max(deadair_test_page{job="deadair", severity="page"}) > 0
        labels:
          severity: critical
          test: "true"
        annotations:
          summary: "TEST: this is a test page from deadair, and nothing is wrong"
          description: Someone ran deadair test-page. No caller is affected. It resolves by itself after 60 s.
          calls_url: http://localhost:9464/setup
          runbook_url: http://localhost:9464/runbooks#deadairtestpage
          dashboard_url: http://localhost:3000/d/deadair-on-call
      - alert: DeadairTestPage
        expr: max(deadair_test_page{job="deadair", severity="ticket"}) > 0
        labels:
          severity: warning
          test: "true"
        annotations:
          summary: "TEST: this is a test ticket from deadair, and nothing is wrong"
          description: Someone ran deadair test-page. No caller is affected. It resolves by itself after 60 s.
          calls_url: http://localhost:9464/setup
          runbook_url: http://localhost:9464/runbooks#deadairtestpage
          dashboard_url: http://localhost:3000/d/deadair-on-call
  - name: deadair-urgent
    interval: 5s
    rules:
      - alert: DeadairSpeechOutage
        expr: |-
          (
            sum by (agent, environment) (
              max by (agent, synthetic, environment, partition) (last_over_time(deadair_speech_failed_calls_total{job="deadair", partition!=""}[10m])) - min by (agent, synthetic, environment, partition) (min_over_time(deadair_speech_failed_calls_total{job="deadair", partition!=""}[10m]))
              or
              last_over_time(deadair_speech_failed_calls_total{job="deadair", partition=""}[10m])
              - min_over_time(deadair_speech_failed_calls_total{job="deadair", partition=""}[10m])
            ) >= 3
            and
            sum by (agent, environment) (
              max by (agent, synthetic, environment, partition) (last_over_time(deadair_speech_failed_calls_total{job="deadair", partition!=""}[10m])) - min by (agent, synthetic, environment, partition) (min_over_time(deadair_speech_failed_calls_total{job="deadair", partition!=""}[10m]))
              or
              last_over_time(deadair_speech_failed_calls_total{job="deadair", partition=""}[10m])
              - min_over_time(deadair_speech_failed_calls_total{job="deadair", partition=""}[10m])
            ) >= 0.5 * sum by (agent, environment) (
              max by (agent, synthetic, environment, partition) (last_over_time(deadair_calls_total{job="deadair", partition!=""}[10m])) - min by (agent, synthetic, environment, partition) (min_over_time(deadair_calls_total{job="deadair", partition!=""}[10m]))
              or
              last_over_time(deadair_calls_total{job="deadair", partition=""}[10m])
              - min_over_time(deadair_calls_total{job="deadair", partition=""}[10m])
            )
          )
          or
          (
            (
              sum by (agent, environment) (max by (agent, synthetic, environment, partition) (deadair_speech_failed_calls_total{job="deadair"})) >= 3
              and
              sum by (agent, environment) (max by (agent, synthetic, environment, partition) (deadair_speech_failed_calls_total{job="deadair"})) >= 0.5 * sum by (agent, environment) (max by (agent, synthetic, environment, partition) (deadair_calls_total{job="deadair"}))
            )
            unless
            sum by (agent, environment) (last_over_time(deadair_calls_total{job="deadair"}[1h] offset 10m)) > 0
          )
        labels:
          severity: critical
        annotations:
          summary: "{{ .Labels.agent }}{{ with .Labels.environment }} in {{ . }}{{ end }}: speech is failing"
          description: '{{ printf "%.0f" .Value }} calls in 10 minutes had a synthesis or recognition failure.{{ range printf `sum by (stage, provider) (increase(deadair_failures_total{job="deadair", agent=%[1]q, environment=%[2]q, stage=~"recognition|synthesis"}[10m]) > 0 or (deadair_failures_total{job="deadair", agent=%[1]q, environment=%[2]q, stage=~"recognition|synthesis"} > 0 unless deadair_failures_total{job="deadair", agent=%[1]q, environment=%[2]q, stage=~"recognition|synthesis"} offset 10m))` .Labels.agent .Labels.environment | query | sortByLabel "provider" }} Failing: {{ .Labels.stage }} by {{ .Labels.provider }}.{{ end }}'
          calls_url: http://localhost:9464/affected-calls?agent={{ if ne .Labels.agent "(other)" }}{{ urlquery .Labels.agent }}{{ end }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&environment={{ urlquery .Labels.environment }}{{ end }}&by=speech_failure&from={{ range printf `vector(time() - 720)` | query }}{{ printf "%.0f" .Value }}{{ end }}
          runbook_url: http://localhost:9464/runbooks#deadairspeechoutage
          dashboard_url: http://localhost:3000/d/deadair-on-call?var-agent={{ urlquery .Labels.agent }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&var-environment={{ urlquery .Labels.environment }}{{ end }}
      - alert: DeadairConfirmationNoFirstAudio
        expr: |-
          sum by (agent, environment, tts_provider) (
            max by (agent, synthetic, environment, tts_provider, delivery, resolution, partition) (deadair_confirmation_findings_open{job="deadair", delivery="no_first_audio"})
            or
            max by (agent, synthetic, environment, tts_provider, delivery, resolution, partition) (last_over_time(deadair_confirmation_findings_open{job="deadair", delivery="no_first_audio"}[10m]))
          ) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ .Labels.agent }}{{ with .Labels.environment }} in {{ . }}{{ end }}: no speech was produced for a confirmation"
          description: 'The provider returned no audio for the question. Unreviewed in the last 24 h: {{ printf "%.0f" .Value }}. Speech provider: {{ .Labels.tts_provider }}.'
          calls_url: http://localhost:9464/findings?agent={{ if ne .Labels.agent "(other)" }}{{ urlquery .Labels.agent }}{{ end }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&environment={{ urlquery .Labels.environment }}{{ end }}&provider={{ if ne .Labels.tts_provider "(other)" }}{{ urlquery .Labels.tts_provider }}{{ end }}&role=confirmation&delivery=no_first_audio&review=open
          runbook_url: http://localhost:9464/runbooks#deadairconfirmationnofirstaudio
          dashboard_url: http://localhost:3000/d/deadair-on-call?var-agent={{ urlquery .Labels.agent }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&var-environment={{ urlquery .Labels.environment }}{{ end }}
      - alert: DeadairConfirmationZeroPlayback
        expr: |-
          sum by (agent, environment, tts_provider) (
            max by (agent, synthetic, environment, tts_provider, delivery, resolution, partition) (deadair_confirmation_findings_open{job="deadair", delivery="zero_playback"})
            or
            max by (agent, synthetic, environment, tts_provider, delivery, resolution, partition) (last_over_time(deadair_confirmation_findings_open{job="deadair", delivery="zero_playback"}[10m]))
          ) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ .Labels.agent }}{{ with .Labels.environment }} in {{ . }}{{ end }}: a confirmation's speech was produced and never played"
          description: "The audio was lost between the provider and the caller's player. Unreviewed in the last 24 h: {{ printf \"%.0f\" .Value }}. Speech provider: {{ .Labels.tts_provider }}."
          calls_url: http://localhost:9464/findings?agent={{ if ne .Labels.agent "(other)" }}{{ urlquery .Labels.agent }}{{ end }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&environment={{ urlquery .Labels.environment }}{{ end }}&provider={{ if ne .Labels.tts_provider "(other)" }}{{ urlquery .Labels.tts_provider }}{{ end }}&role=confirmation&delivery=zero_playback&review=open
          runbook_url: http://localhost:9464/runbooks#deadairconfirmationzeroplayback
          dashboard_url: http://localhost:3000/d/deadair-on-call?var-agent={{ urlquery .Labels.agent }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&var-environment={{ urlquery .Labels.environment }}{{ end }}
      - alert: DeadairConfirmationCutShort
        expr: |-
          sum by (agent, environment, tts_provider) (
            max by (agent, synthetic, environment, tts_provider, delivery, resolution, partition) (deadair_confirmation_findings_open{job="deadair", delivery="partial"})
            or
            max by (agent, synthetic, environment, tts_provider, delivery, resolution, partition) (last_over_time(deadair_confirmation_findings_open{job="deadair", delivery="partial"}[10m]))
          ) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ .Labels.agent }}{{ with .Labels.environment }} in {{ . }}{{ end }}: a confirmation was cut short"
          description: 'The question stopped partway, and the caller had not cut in. Unreviewed in the last 24 h: {{ printf "%.0f" .Value }}. Speech provider: {{ .Labels.tts_provider }}.'
          calls_url: http://localhost:9464/findings?agent={{ if ne .Labels.agent "(other)" }}{{ urlquery .Labels.agent }}{{ end }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&environment={{ urlquery .Labels.environment }}{{ end }}&provider={{ if ne .Labels.tts_provider "(other)" }}{{ urlquery .Labels.tts_provider }}{{ end }}&role=confirmation&delivery=partial&review=open
          runbook_url: http://localhost:9464/runbooks#deadairconfirmationcutshort
          dashboard_url: http://localhost:3000/d/deadair-on-call?var-agent={{ urlquery .Labels.agent }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&var-environment={{ urlquery .Labels.environment }}{{ end }}
      - alert: DeadairAcceptedUnverified
        expr: |-
          sum by (agent, environment, tts_provider) (
            max by (agent, synthetic, environment, tts_provider, delivery, resolution, partition) (deadair_confirmation_findings_open{job="deadair", delivery="unverified", resolution="confirmed"})
            or
            max by (agent, synthetic, environment, tts_provider, delivery, resolution, partition) (last_over_time(deadair_confirmation_findings_open{job="deadair", delivery="unverified", resolution="confirmed"}[10m]))
          ) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ .Labels.agent }}{{ with .Labels.environment }} in {{ . }}{{ end }}: a caller said yes to a question that could not be verified"
          description: 'The evidence for the question is missing or conflicts. Unreviewed in the last 24 h: {{ printf "%.0f" .Value }}. Speech provider: {{ .Labels.tts_provider }}.'
          calls_url: http://localhost:9464/findings?agent={{ if ne .Labels.agent "(other)" }}{{ urlquery .Labels.agent }}{{ end }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&environment={{ urlquery .Labels.environment }}{{ end }}&provider={{ if ne .Labels.tts_provider "(other)" }}{{ urlquery .Labels.tts_provider }}{{ end }}&role=confirmation&delivery=unverified&resolution=confirmed&review=open
          runbook_url: http://localhost:9464/runbooks#deadairacceptedunverified
          dashboard_url: http://localhost:3000/d/deadair-on-call?var-agent={{ urlquery .Labels.agent }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&var-environment={{ urlquery .Labels.environment }}{{ end }}
      - alert: DeadairTestCallFailed
        expr: max by (agent, scenario, result) (deadair_test_call_result{job="deadair", result!="passed"}) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ .Labels.agent }}: the test call {{ .Labels.scenario }} did not pass"
          description: Its latest result is {{ .Labels.result }}. The output of deadair call says why.
          calls_url: http://localhost:9464/affected-calls?by=synthetic&from={{ range printf `vector(time() - 3720)` | query }}{{ printf "%.0f" .Value }}{{ end }}
          runbook_url: http://localhost:9464/runbooks#deadairtestcallfailed
          dashboard_url: http://localhost:3000/d/deadair-on-call?var-agent={{ urlquery .Labels.agent }}
  - name: deadair-trends
    interval: 1m
    rules:
      - alert: DeadairSilentMessagesRising
        expr: |-
          (
            (sum by (agent, environment, tts_provider) (increase(deadair_messages_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition=""}[15m]) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition!=""}[15m])) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition!=""}[15m]))) - sum by (agent, environment, tts_provider) (increase(deadair_messages_retracted_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition=""}[15m]) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_retracted_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition!=""}[15m])) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_retracted_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition!=""}[15m]))))
            / (sum by (agent, environment, tts_provider) (increase(deadair_messages_total{job="deadair", partition=""}[15m]) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_total{job="deadair", partition!=""}[15m])) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_total{job="deadair", partition!=""}[15m]))) - sum by (agent, environment, tts_provider) (increase(deadair_messages_retracted_total{job="deadair", partition=""}[15m]) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_retracted_total{job="deadair", partition!=""}[15m])) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_retracted_total{job="deadair", partition!=""}[15m])))) > 0.02
            and
            (sum by (agent, environment, tts_provider) (increase(deadair_messages_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition=""}[15m]) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition!=""}[15m])) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition!=""}[15m]))) - sum by (agent, environment, tts_provider) (increase(deadair_messages_retracted_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition=""}[15m]) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_retracted_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition!=""}[15m])) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_retracted_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition!=""}[15m])))) >= 5
          )
          unless
          (sum by (agent, environment, tts_provider) (increase(deadair_messages_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition=""}[15m]) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition!=""}[15m])) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition!=""}[15m]))) - sum by (agent, environment, tts_provider) (increase(deadair_messages_retracted_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition=""}[15m]) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_retracted_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition!=""}[15m])) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_retracted_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition!=""}[15m]))))
          / (sum by (agent, environment, tts_provider) (increase(deadair_messages_total{job="deadair", partition=""}[15m]) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_total{job="deadair", partition!=""}[15m])) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_total{job="deadair", partition!=""}[15m]))) - sum by (agent, environment, tts_provider) (increase(deadair_messages_retracted_total{job="deadair", partition=""}[15m]) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_retracted_total{job="deadair", partition!=""}[15m])) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_retracted_total{job="deadair", partition!=""}[15m]))))
          <= 2 * (sum by (agent, environment, tts_provider) (increase(deadair_messages_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition=""}[1d] offset 15m) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition!=""}[1d] offset 15m)) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition!=""}[1d] offset 15m))) - sum by (agent, environment, tts_provider) (increase(deadair_messages_retracted_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition=""}[1d] offset 15m) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_retracted_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition!=""}[1d] offset 15m)) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_retracted_total{job="deadair", delivery=~"no_first_audio|zero_playback", partition!=""}[1d] offset 15m))))
          / (sum by (agent, environment, tts_provider) (increase(deadair_messages_total{job="deadair", partition=""}[1d] offset 15m) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_total{job="deadair", partition!=""}[1d] offset 15m)) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_total{job="deadair", partition!=""}[1d] offset 15m))) - sum by (agent, environment, tts_provider) (increase(deadair_messages_retracted_total{job="deadair", partition=""}[1d] offset 15m) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_retracted_total{job="deadair", partition!=""}[1d] offset 15m)) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_retracted_total{job="deadair", partition!=""}[1d] offset 15m))))
        labels:
          severity: warning
        annotations:
          summary: "{{ .Labels.agent }}{{ with .Labels.environment }} in {{ . }}{{ end }}: more messages are silent"
          description: "{{ humanizePercentage .Value }} of messages in 15 minutes had no audio. Speech provider: {{ .Labels.tts_provider }}."
          calls_url: http://localhost:9464/affected-calls?agent={{ if ne .Labels.agent "(other)" }}{{ urlquery .Labels.agent }}{{ end }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&environment={{ urlquery .Labels.environment }}{{ end }}&by=silence&provider={{ if ne .Labels.tts_provider "(other)" }}{{ urlquery .Labels.tts_provider }}{{ end }}&from={{ range printf `vector(time() - 1020)` | query }}{{ printf "%.0f" .Value }}{{ end }}
          runbook_url: http://localhost:9464/runbooks#deadairsilentmessagesrising
          dashboard_url: http://localhost:3000/d/deadair-on-call?var-agent={{ urlquery .Labels.agent }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&var-environment={{ urlquery .Labels.environment }}{{ end }}
      - alert: DeadairPlaybackUnderruns
        expr: |-
          (sum by (agent, environment) (increase(deadair_playback_turns_total{job="deadair", playback="underrun", partition=""}[30m]) or max by (agent, synthetic, environment, playback, partition) (last_over_time(deadair_playback_turns_total{job="deadair", playback="underrun", partition!=""}[30m])) - min by (agent, synthetic, environment, playback, partition) (min_over_time(deadair_playback_turns_total{job="deadair", playback="underrun", partition!=""}[30m]))) - sum by (agent, environment) (increase(deadair_playback_turns_retracted_total{job="deadair", playback="underrun", partition=""}[30m]) or max by (agent, synthetic, environment, playback, partition) (last_over_time(deadair_playback_turns_retracted_total{job="deadair", playback="underrun", partition!=""}[30m])) - min by (agent, synthetic, environment, playback, partition) (min_over_time(deadair_playback_turns_retracted_total{job="deadair", playback="underrun", partition!=""}[30m]))))
          / (sum by (agent, environment) (increase(deadair_playback_turns_total{job="deadair", partition=""}[30m]) or max by (agent, synthetic, environment, playback, partition) (last_over_time(deadair_playback_turns_total{job="deadair", partition!=""}[30m])) - min by (agent, synthetic, environment, playback, partition) (min_over_time(deadair_playback_turns_total{job="deadair", partition!=""}[30m]))) - sum by (agent, environment) (increase(deadair_playback_turns_retracted_total{job="deadair", partition=""}[30m]) or max by (agent, synthetic, environment, playback, partition) (last_over_time(deadair_playback_turns_retracted_total{job="deadair", partition!=""}[30m])) - min by (agent, synthetic, environment, playback, partition) (min_over_time(deadair_playback_turns_retracted_total{job="deadair", partition!=""}[30m])))) > 0.1
          and
          (sum by (agent, environment) (increase(deadair_playback_turns_total{job="deadair", playback="underrun", partition=""}[30m]) or max by (agent, synthetic, environment, playback, partition) (last_over_time(deadair_playback_turns_total{job="deadair", playback="underrun", partition!=""}[30m])) - min by (agent, synthetic, environment, playback, partition) (min_over_time(deadair_playback_turns_total{job="deadair", playback="underrun", partition!=""}[30m]))) - sum by (agent, environment) (increase(deadair_playback_turns_retracted_total{job="deadair", playback="underrun", partition=""}[30m]) or max by (agent, synthetic, environment, playback, partition) (last_over_time(deadair_playback_turns_retracted_total{job="deadair", playback="underrun", partition!=""}[30m])) - min by (agent, synthetic, environment, playback, partition) (min_over_time(deadair_playback_turns_retracted_total{job="deadair", playback="underrun", partition!=""}[30m])))) >= 5
        labels:
          severity: warning
        annotations:
          summary: "{{ .Labels.agent }}{{ with .Labels.environment }} in {{ . }}{{ end }}: speech is stuttering at the caller's end"
          description: The player ran dry in {{ humanizePercentage .Value }} of the turns reported in 30 minutes.
          calls_url: http://localhost:9464/affected-calls?agent={{ if ne .Labels.agent "(other)" }}{{ urlquery .Labels.agent }}{{ end }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&environment={{ urlquery .Labels.environment }}{{ end }}&by=underrun&from={{ range printf `vector(time() - 1920)` | query }}{{ printf "%.0f" .Value }}{{ end }}
          runbook_url: http://localhost:9464/runbooks#deadairplaybackunderruns
          dashboard_url: http://localhost:3000/d/deadair-on-call?var-agent={{ urlquery .Labels.agent }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&var-environment={{ urlquery .Labels.environment }}{{ end }}
      - alert: DeadairLatencyBurnFast
        expr: |-
          (
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[1h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[1h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[1h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[1h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[1h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[1h]))))
            / (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition=""}[1h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[1h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[1h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition=""}[1h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[1h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[1h]))))
            > 14.4 * 0.05
            and
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[5m]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[5m])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[5m]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[5m]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[5m])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[5m]))))
            / (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition=""}[5m]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[5m])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[5m]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition=""}[5m]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[5m])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[5m]))))
            > 14.4 * 0.05
            and
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[1h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[1h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[1h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[1h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[1h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[1h]))))
            >= 20
          )
          or
          (
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[6h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[6h]))))
            / (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[6h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[6h]))))
            > 6 * 0.05
            and
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[30m]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[30m])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[30m]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[30m]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[30m])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[30m]))))
            / (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition=""}[30m]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[30m])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[30m]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition=""}[30m]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[30m])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[30m]))))
            > 6 * 0.05
            and
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[6h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[6h]))))
            >= 20
          )
        labels:
          severity: warning
          wait: first_audio
          vantage: server
          objective: 95% within 2s
        annotations:
          summary: "{{ .Labels.agent }}{{ with .Labels.environment }} in {{ . }}{{ end }}: callers are waiting too long for first audio"
          description: "{{ humanizePercentage .Value }} of turns waited over 2 s for first audio or never got it. The objective allows 5%, and its budget is burning fast. Rasa's server figures leave out end-of-speech detection."
          calls_url: http://localhost:9464/affected-calls?agent={{ if ne .Labels.agent "(other)" }}{{ urlquery .Labels.agent }}{{ end }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&environment={{ urlquery .Labels.environment }}{{ end }}&by=slow_first_audio&within=2s&vantage=server&from={{ range printf `vector(time() - 21720)` | query }}{{ printf "%.0f" .Value }}{{ end }}
          runbook_url: http://localhost:9464/runbooks#deadairlatencyburnfast
          dashboard_url: http://localhost:3000/d/deadair-latency?var-agent={{ urlquery .Labels.agent }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&var-environment={{ urlquery .Labels.environment }}{{ end }}
      - alert: DeadairLatencyBurnFast
        expr: |-
          (
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[1h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[1h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[1h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[1h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[1h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[1h]))))
            / (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition=""}[1h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[1h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[1h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition=""}[1h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[1h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[1h]))))
            > 14.4 * 0.05
            and
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[5m]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[5m])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[5m]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[5m]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[5m])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[5m]))))
            / (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition=""}[5m]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[5m])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[5m]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition=""}[5m]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[5m])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[5m]))))
            > 14.4 * 0.05
            and
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[1h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[1h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[1h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[1h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[1h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[1h]))))
            >= 20
          )
          or
          (
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[6h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[6h]))))
            / (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[6h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[6h]))))
            > 6 * 0.05
            and
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[30m]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[30m])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[30m]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[30m]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[30m])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[30m]))))
            / (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition=""}[30m]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[30m])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[30m]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition=""}[30m]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[30m])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[30m]))))
            > 6 * 0.05
            and
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[6h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[6h]))))
            >= 20
          )
        labels:
          severity: warning
          wait: answer
          vantage: server
          objective: 95% within 8s
        annotations:
          summary: "{{ .Labels.agent }}{{ with .Labels.environment }} in {{ . }}{{ end }}: callers are waiting too long for the answer"
          description: "{{ humanizePercentage .Value }} of turns waited over 8 s for the answer or never got it. The objective allows 5%, and its budget is burning fast. Rasa's server figures leave out end-of-speech detection."
          calls_url: http://localhost:9464/affected-calls?agent={{ if ne .Labels.agent "(other)" }}{{ urlquery .Labels.agent }}{{ end }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&environment={{ urlquery .Labels.environment }}{{ end }}&by=slow_answer&within=8s&vantage=server&from={{ range printf `vector(time() - 21720)` | query }}{{ printf "%.0f" .Value }}{{ end }}
          runbook_url: http://localhost:9464/runbooks#deadairlatencyburnfast
          dashboard_url: http://localhost:3000/d/deadair-latency?var-agent={{ urlquery .Labels.agent }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&var-environment={{ urlquery .Labels.environment }}{{ end }}
      - alert: DeadairTestCallOverdue
        expr: |-
          (time() - max by (agent, scenario) (deadair_test_call_due_timestamp_seconds{job="deadair"})) / 60
          > (max by (agent, scenario) (deadair_test_call_interval_seconds{job="deadair"}) / 2 + 300) / 60
        labels:
          severity: warning
        annotations:
          summary: "{{ .Labels.agent }}: the test call {{ .Labels.scenario }} is overdue"
          description: Its result was due {{ printf "%.0f" .Value }} minutes ago. Until one comes, a fault on its path would not alert.
          calls_url: http://localhost:9464/affected-calls?by=synthetic&from={{ range printf `vector(time() - 3720)` | query }}{{ printf "%.0f" .Value }}{{ end }}
          runbook_url: http://localhost:9464/runbooks#deadairtestcalloverdue
          dashboard_url: http://localhost:3000/d/deadair-on-call?var-agent={{ urlquery .Labels.agent }}
      - alert: DeadairTrafficStopped
        expr: |-
          (sum by (agent, environment) (increase(deadair_calls_total{job="deadair", synthetic="false", partition=""}[30m] offset 1w) or max by (agent, synthetic, environment, partition) (last_over_time(deadair_calls_total{job="deadair", synthetic="false", partition!=""}[30m] offset 1w)) - min by (agent, synthetic, environment, partition) (min_over_time(deadair_calls_total{job="deadair", synthetic="false", partition!=""}[30m] offset 1w)))
            or sum by (agent, environment) (increase(deadair_calls_total{job="deadair", synthetic="false", partition=""}[30m] offset 1d) or max by (agent, synthetic, environment, partition) (last_over_time(deadair_calls_total{job="deadair", synthetic="false", partition!=""}[30m] offset 1d)) - min by (agent, synthetic, environment, partition) (min_over_time(deadair_calls_total{job="deadair", synthetic="false", partition!=""}[30m] offset 1d)))) >= 10
          unless
          (sum by (agent, environment) (increase(deadair_turns_total{job="deadair", synthetic="false", partition=""}[30m]) or max by (agent, synthetic, environment, trigger, outcome, partition) (last_over_time(deadair_turns_total{job="deadair", synthetic="false", partition!=""}[30m])) - min by (agent, synthetic, environment, trigger, outcome, partition) (min_over_time(deadair_turns_total{job="deadair", synthetic="false", partition!=""}[30m]))) - sum by (agent, environment) (increase(deadair_turns_retracted_total{job="deadair", synthetic="false", partition=""}[30m]) or max by (agent, synthetic, environment, trigger, outcome, partition) (last_over_time(deadair_turns_retracted_total{job="deadair", synthetic="false", partition!=""}[30m])) - min by (agent, synthetic, environment, trigger, outcome, partition) (min_over_time(deadair_turns_retracted_total{job="deadair", synthetic="false", partition!=""}[30m])))) > 0
          unless
          (sum by (agent) (increase(deadair_turns_total{job="deadair", synthetic="false", partition=""}[30m]) or max by (agent, synthetic, environment, trigger, outcome, partition) (last_over_time(deadair_turns_total{job="deadair", synthetic="false", partition!=""}[30m])) - min by (agent, synthetic, environment, trigger, outcome, partition) (min_over_time(deadair_turns_total{job="deadair", synthetic="false", partition!=""}[30m]))) - sum by (agent) (increase(deadair_turns_retracted_total{job="deadair", synthetic="false", partition=""}[30m]) or max by (agent, synthetic, environment, trigger, outcome, partition) (last_over_time(deadair_turns_retracted_total{job="deadair", synthetic="false", partition!=""}[30m])) - min by (agent, synthetic, environment, trigger, outcome, partition) (min_over_time(deadair_turns_retracted_total{job="deadair", synthetic="false", partition!=""}[30m])))) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ .Labels.agent }}{{ with .Labels.environment }} in {{ . }}{{ end }}: no calls are arriving"
          description: No turns arrived in 30 minutes. This half hour usually has about {{ printf "%.0f" .Value }} calls.
          calls_url: http://localhost:9464/setup
          runbook_url: http://localhost:9464/runbooks#deadairtrafficstopped
          dashboard_url: http://localhost:3000/d/deadair-pipeline?var-agent={{ urlquery .Labels.agent }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&var-environment={{ urlquery .Labels.environment }}{{ end }}
      - alert: DeadairNoConfirmationSource
        expr: |-
          (sum by (agent, environment) (increase(deadair_turns_total{job="deadair", partition=""}[6h]) or max by (agent, synthetic, environment, trigger, outcome, partition) (last_over_time(deadair_turns_total{job="deadair", partition!=""}[6h])) - min by (agent, synthetic, environment, trigger, outcome, partition) (min_over_time(deadair_turns_total{job="deadair", partition!=""}[6h]))) - sum by (agent, environment) (increase(deadair_turns_retracted_total{job="deadair", partition=""}[6h]) or max by (agent, synthetic, environment, trigger, outcome, partition) (last_over_time(deadair_turns_retracted_total{job="deadair", partition!=""}[6h])) - min by (agent, synthetic, environment, trigger, outcome, partition) (min_over_time(deadair_turns_retracted_total{job="deadair", partition!=""}[6h])))) >= 20
          unless on (agent)
          time() - max by (agent) (deadair_confirmation_source_last_seen_timestamp_seconds{job="deadair"}) <= 21600
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ .Labels.agent }}{{ with .Labels.environment }} in {{ . }}{{ end }}: deadair cannot see its confirmations"
          description: '{{ printf "%.0f" .Value }} turns arrived with nothing from the hook, events, logs or wording. A silent confirmation would not page.'
          calls_url: http://localhost:9464/setup
          runbook_url: http://localhost:9464/runbooks#deadairnoconfirmationsource
          dashboard_url: http://localhost:3000/d/deadair-pipeline?var-agent={{ urlquery .Labels.agent }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&var-environment={{ urlquery .Labels.environment }}{{ end }}
      - alert: DeadairCallsLosingRoots
        expr: |-
          (sum by (agent, environment) (increase(deadair_coverage_gaps_total{job="deadair", kind="missing_root", partition=""}[1h]) or max by (agent, synthetic, environment, kind, partition) (last_over_time(deadair_coverage_gaps_total{job="deadair", kind="missing_root", partition!=""}[1h])) - min by (agent, synthetic, environment, kind, partition) (min_over_time(deadair_coverage_gaps_total{job="deadair", kind="missing_root", partition!=""}[1h]))) - sum by (agent, environment) (increase(deadair_coverage_gaps_retracted_total{job="deadair", kind="missing_root", partition=""}[1h]) or max by (agent, synthetic, environment, kind, partition) (last_over_time(deadair_coverage_gaps_retracted_total{job="deadair", kind="missing_root", partition!=""}[1h])) - min by (agent, synthetic, environment, kind, partition) (min_over_time(deadair_coverage_gaps_retracted_total{job="deadair", kind="missing_root", partition!=""}[1h])))) >= 5
          and
          (sum by (agent, environment) (increase(deadair_coverage_gaps_total{job="deadair", kind="missing_root", partition=""}[1h]) or max by (agent, synthetic, environment, kind, partition) (last_over_time(deadair_coverage_gaps_total{job="deadair", kind="missing_root", partition!=""}[1h])) - min by (agent, synthetic, environment, kind, partition) (min_over_time(deadair_coverage_gaps_total{job="deadair", kind="missing_root", partition!=""}[1h]))) - sum by (agent, environment) (increase(deadair_coverage_gaps_retracted_total{job="deadair", kind="missing_root", partition=""}[1h]) or max by (agent, synthetic, environment, kind, partition) (last_over_time(deadair_coverage_gaps_retracted_total{job="deadair", kind="missing_root", partition!=""}[1h])) - min by (agent, synthetic, environment, kind, partition) (min_over_time(deadair_coverage_gaps_retracted_total{job="deadair", kind="missing_root", partition!=""}[1h])))) > 0.1 * sum by (agent, environment) (increase(deadair_calls_total{job="deadair", partition=""}[1h]) or max by (agent, synthetic, environment, partition) (last_over_time(deadair_calls_total{job="deadair", partition!=""}[1h])) - min by (agent, synthetic, environment, partition) (min_over_time(deadair_calls_total{job="deadair", partition!=""}[1h])))
        labels:
          severity: warning
        annotations:
          summary: "{{ .Labels.agent }}{{ with .Labels.environment }} in {{ . }}{{ end }}: calls are losing their root spans"
          description: '{{ printf "%.0f" .Value }} calls in an hour ended with no root span. The agent may be crashing in mid-call.'
          calls_url: http://localhost:9464/affected-calls?agent={{ if ne .Labels.agent "(other)" }}{{ urlquery .Labels.agent }}{{ end }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&environment={{ urlquery .Labels.environment }}{{ end }}&by=missing_root&from={{ range printf `vector(time() - 4020)` | query }}{{ printf "%.0f" .Value }}{{ end }}
          runbook_url: http://localhost:9464/runbooks#deadaircallslosingroots
          dashboard_url: http://localhost:3000/d/deadair-pipeline?var-agent={{ urlquery .Labels.agent }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&var-environment={{ urlquery .Labels.environment }}{{ end }}
      - alert: DeadairEvidenceUnverified
        expr: |-
          (
            (sum by (agent, environment) (increase(deadair_messages_total{job="deadair", delivery="unverified", partition=""}[30m]) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_total{job="deadair", delivery="unverified", partition!=""}[30m])) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_total{job="deadair", delivery="unverified", partition!=""}[30m]))) - sum by (agent, environment) (increase(deadair_messages_retracted_total{job="deadair", delivery="unverified", partition=""}[30m]) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_retracted_total{job="deadair", delivery="unverified", partition!=""}[30m])) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_retracted_total{job="deadair", delivery="unverified", partition!=""}[30m]))))
            / (sum by (agent, environment) (increase(deadair_messages_total{job="deadair", partition=""}[30m]) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_total{job="deadair", partition!=""}[30m])) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_total{job="deadair", partition!=""}[30m]))) - sum by (agent, environment) (increase(deadair_messages_retracted_total{job="deadair", partition=""}[30m]) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_retracted_total{job="deadair", partition!=""}[30m])) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_retracted_total{job="deadair", partition!=""}[30m])))) > 0.1
            and
            (sum by (agent, environment) (increase(deadair_messages_total{job="deadair", delivery="unverified", partition=""}[30m]) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_total{job="deadair", delivery="unverified", partition!=""}[30m])) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_total{job="deadair", delivery="unverified", partition!=""}[30m]))) - sum by (agent, environment) (increase(deadair_messages_retracted_total{job="deadair", delivery="unverified", partition=""}[30m]) or max by (agent, synthetic, environment, role, delivery, tts_provider, partition) (last_over_time(deadair_messages_retracted_total{job="deadair", delivery="unverified", partition!=""}[30m])) - min by (agent, synthetic, environment, role, delivery, tts_provider, partition) (min_over_time(deadair_messages_retracted_total{job="deadair", delivery="unverified", partition!=""}[30m])))) >= 5
          )
          or
          (
            (sum by (agent, environment) (increase(deadair_turns_total{job="deadair", outcome="unverified", partition=""}[30m]) or max by (agent, synthetic, environment, trigger, outcome, partition) (last_over_time(deadair_turns_total{job="deadair", outcome="unverified", partition!=""}[30m])) - min by (agent, synthetic, environment, trigger, outcome, partition) (min_over_time(deadair_turns_total{job="deadair", outcome="unverified", partition!=""}[30m]))) - sum by (agent, environment) (increase(deadair_turns_retracted_total{job="deadair", outcome="unverified", partition=""}[30m]) or max by (agent, synthetic, environment, trigger, outcome, partition) (last_over_time(deadair_turns_retracted_total{job="deadair", outcome="unverified", partition!=""}[30m])) - min by (agent, synthetic, environment, trigger, outcome, partition) (min_over_time(deadair_turns_retracted_total{job="deadair", outcome="unverified", partition!=""}[30m]))))
            / (sum by (agent, environment) (increase(deadair_turns_total{job="deadair", partition=""}[30m]) or max by (agent, synthetic, environment, trigger, outcome, partition) (last_over_time(deadair_turns_total{job="deadair", partition!=""}[30m])) - min by (agent, synthetic, environment, trigger, outcome, partition) (min_over_time(deadair_turns_total{job="deadair", partition!=""}[30m]))) - sum by (agent, environment) (increase(deadair_turns_retracted_total{job="deadair", partition=""}[30m]) or max by (agent, synthetic, environment, trigger, outcome, partition) (last_over_time(deadair_turns_retracted_total{job="deadair", partition!=""}[30m])) - min by (agent, synthetic, environment, trigger, outcome, partition) (min_over_time(deadair_turns_retracted_total{job="deadair", partition!=""}[30m])))) > 0.1
            and
            (sum by (agent, environment) (increase(deadair_turns_total{job="deadair", outcome="unverified", partition=""}[30m]) or max by (agent, synthetic, environment, trigger, outcome, partition) (last_over_time(deadair_turns_total{job="deadair", outcome="unverified", partition!=""}[30m])) - min by (agent, synthetic, environment, trigger, outcome, partition) (min_over_time(deadair_turns_total{job="deadair", outcome="unverified", partition!=""}[30m]))) - sum by (agent, environment) (increase(deadair_turns_retracted_total{job="deadair", outcome="unverified", partition=""}[30m]) or max by (agent, synthetic, environment, trigger, outcome, partition) (last_over_time(deadair_turns_retracted_total{job="deadair", outcome="unverified", partition!=""}[30m])) - min by (agent, synthetic, environment, trigger, outcome, partition) (min_over_time(deadair_turns_retracted_total{job="deadair", outcome="unverified", partition!=""}[30m])))) >= 5
          )
        labels:
          severity: warning
        annotations:
          summary: "{{ .Labels.agent }}{{ with .Labels.environment }} in {{ . }}{{ end }}: speech is being left unverified"
          description: "{{ humanizePercentage .Value }} of messages or turns in 30 minutes lacked the evidence for a verdict."
          calls_url: http://localhost:9464/affected-calls?agent={{ if ne .Labels.agent "(other)" }}{{ urlquery .Labels.agent }}{{ end }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&environment={{ urlquery .Labels.environment }}{{ end }}&by=unverified&from={{ range printf `vector(time() - 1920)` | query }}{{ printf "%.0f" .Value }}{{ end }}
          runbook_url: http://localhost:9464/runbooks#deadairevidenceunverified
          dashboard_url: http://localhost:3000/d/deadair-pipeline?var-agent={{ urlquery .Labels.agent }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&var-environment={{ urlquery .Labels.environment }}{{ end }}
      - alert: DeadairSourceUnbound
        expr: |-
          (sum by (source) (increase(deadair_source_reports_total{job="deadair", result="unbound", partition=""}[1h]) or max by (agent, synthetic, environment, source, result, partition) (last_over_time(deadair_source_reports_total{job="deadair", result="unbound", partition!=""}[1h])) - min by (agent, synthetic, environment, source, result, partition) (min_over_time(deadair_source_reports_total{job="deadair", result="unbound", partition!=""}[1h]))) - sum by (source) (increase(deadair_source_reports_retracted_total{job="deadair", result="unbound", partition=""}[1h]) or max by (agent, synthetic, environment, source, result, partition) (last_over_time(deadair_source_reports_retracted_total{job="deadair", result="unbound", partition!=""}[1h])) - min by (agent, synthetic, environment, source, result, partition) (min_over_time(deadair_source_reports_retracted_total{job="deadair", result="unbound", partition!=""}[1h])))) > 1.5
          unless
          (sum by (source) (increase(deadair_source_reports_total{job="deadair", result="bound", partition=""}[1h]) or max by (agent, synthetic, environment, source, result, partition) (last_over_time(deadair_source_reports_total{job="deadair", result="bound", partition!=""}[1h])) - min by (agent, synthetic, environment, source, result, partition) (min_over_time(deadair_source_reports_total{job="deadair", result="bound", partition!=""}[1h]))) - sum by (source) (increase(deadair_source_reports_retracted_total{job="deadair", result="bound", partition=""}[1h]) or max by (agent, synthetic, environment, source, result, partition) (last_over_time(deadair_source_reports_retracted_total{job="deadair", result="bound", partition!=""}[1h])) - min by (agent, synthetic, environment, source, result, partition) (min_over_time(deadair_source_reports_retracted_total{job="deadair", result="bound", partition!=""}[1h])))) > 0.5
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: nothing from the source {{ .Labels.source }} fits a call
          description: '{{ printf "%.0f" .Value }} questions and replies in an hour were left unbound, and none was bound. A silent confirmation would not page.'
          calls_url: http://localhost:9464/setup
          runbook_url: http://localhost:9464/runbooks#deadairsourceunbound
          dashboard_url: http://localhost:3000/d/deadair-pipeline
      - alert: DeadairAcceptedUnbound
        expr: (sum by (source) (increase(deadair_unbound_yeses_total{job="deadair", partition=""}[1h]) or max by (agent, synthetic, environment, source, partition) (last_over_time(deadair_unbound_yeses_total{job="deadair", partition!=""}[1h])) - min by (agent, synthetic, environment, source, partition) (min_over_time(deadair_unbound_yeses_total{job="deadair", partition!=""}[1h]))) - sum by (source) (increase(deadair_unbound_yeses_retracted_total{job="deadair", partition=""}[1h]) or max by (agent, synthetic, environment, source, partition) (last_over_time(deadair_unbound_yeses_retracted_total{job="deadair", partition!=""}[1h])) - min by (agent, synthetic, environment, source, partition) (min_over_time(deadair_unbound_yeses_retracted_total{job="deadair", partition!=""}[1h])))) > 0.5
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: a caller said yes, and deadair cannot find the question
          description: 'Yeses from the source {{ .Labels.source }} that were left unbound in an hour: {{ printf "%.0f" .Value }}. Their questions may have been silent.'
          calls_url: http://localhost:9464/setup
          runbook_url: http://localhost:9464/runbooks#deadairacceptedunbound
          dashboard_url: http://localhost:3000/d/deadair-pipeline
      - alert: DeadairDown
        expr: absent(up{job="deadair"} == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: deadair is down
          description: No node can be scraped, so a silent confirmation would not page. Check that `deadair serve` is running, and read its last log lines.
          calls_url: http://localhost:9464/setup
          runbook_url: http://localhost:9464/runbooks#deadairdown
          dashboard_url: http://localhost:3000/d/deadair-pipeline
      - alert: DeadairStoreUnreadable
        expr: sum(deadair_store_readable{job="deadair"} == bool 0) > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: deadair cannot read its store
          description: 'Findings are not reaching the alerts. Nodes affected: {{ printf "%.0f" .Value }}.'
          calls_url: http://localhost:9464/setup
          runbook_url: http://localhost:9464/runbooks#deadairstoreunreadable
          dashboard_url: http://localhost:3000/d/deadair-pipeline
      - alert: DeadairJudgingLate
        expr: max(deadair_journal_lag_seconds{job="deadair"}) > 120
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: deadair is falling behind
          description: Evidence has waited {{ printf "%.0f" .Value }} s to be judged, and any page will be as late.
          calls_url: http://localhost:9464/setup
          runbook_url: http://localhost:9464/runbooks#deadairjudginglate
          dashboard_url: http://localhost:3000/d/deadair-pipeline
      - alert: DeadairNodeDown
        expr: |-
          up{job="deadair"} == 0
          and on (job)
          up{job="deadair"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: deadair node {{ .Labels.instance }} is down
          description: If it has stopped, other nodes have its calls. If it is running and cannot be scraped, its findings do not alert.
          calls_url: http://localhost:9464/setup
          runbook_url: http://localhost:9464/runbooks#deadairnodedown
          dashboard_url: http://localhost:3000/d/deadair-pipeline
      - alert: DeadairRebalancing
        expr: max(sum by (instance) (increase(deadair_rebalances_total{job="deadair"}[15m]))) > 10
        labels:
          severity: warning
        annotations:
          summary: deadair's cluster keeps rebalancing
          description: Partitions were shared out {{ printf "%.0f" .Value }} times in 15 minutes. Judging pauses each time.
          calls_url: http://localhost:9464/setup
          runbook_url: http://localhost:9464/runbooks#deadairrebalancing
          dashboard_url: http://localhost:3000/d/deadair-pipeline
      - alert: DeadairCollectorDropping
        expr: |-
          sum by (instance) ({__name__=~"otelcol_exporter_(enqueue_failed_spans|send_failed_(spans|log_records))(_total)?", exporter=~".+/deadair"}) > 0
          unless
          sum by (instance) ({__name__=~"otelcol_exporter_(enqueue_failed_spans|send_failed_(spans|log_records))(_total)?", exporter=~".+/deadair"}) == sum by (instance) ({__name__=~"otelcol_exporter_(enqueue_failed_spans|send_failed_(spans|log_records))(_total)?", exporter=~".+/deadair"} offset 15m)
        labels:
          severity: warning
        annotations:
          summary: the Collector {{ .Labels.instance }} is dropping deadair's data
          description: It has dropped {{ printf "%.0f" .Value }} spans or log lines since it started. A silent confirmation among them cannot page.
          calls_url: http://localhost:9464/setup
          runbook_url: http://localhost:9464/runbooks#deadaircollectordropping
          dashboard_url: http://localhost:3000/d/deadair-pipeline
      - alert: DeadairEvidenceRefused
        expr: sum by (kind, result) (increase(deadair_records_total{job="deadair", result=~"refused|malformed"}[5m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: deadair is turning evidence away
          description: 'Input of kind {{ .Labels.kind }} keeps being {{ .Labels.result }}: {{ printf "%.0f" .Value }} in 5 minutes.'
          calls_url: http://localhost:9464/setup
          runbook_url: http://localhost:9464/runbooks#deadairevidencerefused
          dashboard_url: http://localhost:3000/d/deadair-pipeline
      - alert: DeadairEvidenceDropped
        expr: |-
          sum(increase(deadair_evidence_dropped_total{job="deadair"}[15m])) > 0
          or
          sum(increase(deadair_journal_unreadable_records_total{job="deadair"}[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: deadair dropped evidence that it had acknowledged
          description: '{{ printf "%.0f" .Value }} pieces or records in 15 minutes were over a limit or unreadable, and were not judged.'
          calls_url: http://localhost:9464/setup
          runbook_url: http://localhost:9464/runbooks#deadairevidencedropped
          dashboard_url: http://localhost:3000/d/deadair-pipeline
      - alert: DeadairCallsSetAside
        expr: max(deadair_set_aside_calls{job="deadair"}) > 0
        labels:
          severity: warning
        annotations:
          summary: deadair has set calls aside
          description: 'Calls set aside: {{ printf "%.0f" .Value }}. Their evidence is kept, but no page can come for them until they are judged again.'
          calls_url: http://localhost:9464/setup
          runbook_url: http://localhost:9464/runbooks#deadaircallssetaside
          dashboard_url: http://localhost:3000/d/deadair-pipeline
      - alert: DeadairEventBrokerDown
        expr: max(deadair_event_broker_connected{job="deadair"}) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: deadair cannot reach the event broker
          description: Confirmations that only tracker events report will not page until it is back.
          calls_url: http://localhost:9464/setup
          runbook_url: http://localhost:9464/runbooks#deadaireventbrokerdown
          dashboard_url: http://localhost:3000/d/deadair-pipeline
      - alert: DeadairOutboxFailing
        expr: |-
          (
            max by (channel) (deadair_outbox_depth{job="deadair"}) > 0
            unless
            sum by (channel) (increase(deadair_outbox_messages_total{job="deadair", result="sent"}[15m])) > 0
          )
          or
          sum by (channel) (increase(deadair_outbox_messages_total{job="deadair", result=~"set_aside|dropped"}[15m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: deadair's {{ .Labels.channel }} messages are not getting through
          description: 'Messages waiting, set aside or dropped: {{ printf "%.0f" .Value }}. Verdicts and alerts are not affected.'
          calls_url: http://localhost:9464/findings?review=open
          runbook_url: http://localhost:9464/runbooks#deadairoutboxfailing
          dashboard_url: http://localhost:3000/d/deadair-pipeline
  - name: deadair-budgets
    interval: 5m
    rules:
      - alert: DeadairLatencyBurnSlow
        expr: |-
          (
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[1d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[1d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[1d]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[1d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[1d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[1d]))))
            / (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition=""}[1d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[1d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[1d]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition=""}[1d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[1d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[1d]))))
            > 3 * 0.05
            and
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[2h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[2h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[2h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[2h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[2h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[2h]))))
            / (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition=""}[2h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[2h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[2h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition=""}[2h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[2h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[2h]))))
            > 3 * 0.05
            and
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[1d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[1d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[1d]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[1d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[1d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[1d]))))
            >= 20
          )
          or
          (
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[3d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[3d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[3d]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[3d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[3d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[3d]))))
            / (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition=""}[3d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[3d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[3d]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition=""}[3d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[3d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[3d]))))
            > 1 * 0.05
            and
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[6h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[6h]))))
            / (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[6h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", partition!=""}[6h]))))
            > 1 * 0.05
            and
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[3d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[3d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[3d]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition=""}[3d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[3d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="first_audio", threshold="2", result="missed", partition!=""}[3d]))))
            >= 20
          )
        labels:
          severity: warning
          wait: first_audio
          vantage: server
          objective: 95% within 2s
        annotations:
          summary: "{{ .Labels.agent }}{{ with .Labels.environment }} in {{ . }}{{ end }}: callers are waiting too long for first audio"
          description: "{{ humanizePercentage .Value }} of turns waited over 2 s for first audio or never got it. The objective allows 5%, and its budget is burning steadily. Rasa's server figures leave out end-of-speech detection."
          calls_url: http://localhost:9464/affected-calls?agent={{ if ne .Labels.agent "(other)" }}{{ urlquery .Labels.agent }}{{ end }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&environment={{ urlquery .Labels.environment }}{{ end }}&by=slow_first_audio&within=2s&vantage=server&from={{ range printf `vector(time() - 259320)` | query }}{{ printf "%.0f" .Value }}{{ end }}
          runbook_url: http://localhost:9464/runbooks#deadairlatencyburnslow
          dashboard_url: http://localhost:3000/d/deadair-latency?var-agent={{ urlquery .Labels.agent }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&var-environment={{ urlquery .Labels.environment }}{{ end }}
      - alert: DeadairLatencyBurnSlow
        expr: |-
          (
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[1d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[1d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[1d]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[1d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[1d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[1d]))))
            / (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition=""}[1d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[1d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[1d]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition=""}[1d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[1d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[1d]))))
            > 3 * 0.05
            and
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[2h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[2h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[2h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[2h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[2h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[2h]))))
            / (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition=""}[2h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[2h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[2h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition=""}[2h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[2h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[2h]))))
            > 3 * 0.05
            and
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[1d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[1d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[1d]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[1d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[1d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[1d]))))
            >= 20
          )
          or
          (
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[3d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[3d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[3d]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[3d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[3d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[3d]))))
            / (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition=""}[3d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[3d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[3d]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition=""}[3d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[3d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[3d]))))
            > 1 * 0.05
            and
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[6h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[6h]))))
            / (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[6h]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition=""}[6h]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[6h])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", partition!=""}[6h]))))
            > 1 * 0.05
            and
            (sum by (agent, environment) (increase(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[3d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[3d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[3d]))) - sum by (agent, environment) (increase(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition=""}[3d]) or max by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (last_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[3d])) - min by (agent, synthetic, environment, vantage, wait, result, threshold, partition) (min_over_time(deadair_objective_turns_retracted_total{job="deadair", synthetic="false", vantage="server", wait="answer", threshold="8", result="missed", partition!=""}[3d]))))
            >= 20
          )
        labels:
          severity: warning
          wait: answer
          vantage: server
          objective: 95% within 8s
        annotations:
          summary: "{{ .Labels.agent }}{{ with .Labels.environment }} in {{ . }}{{ end }}: callers are waiting too long for the answer"
          description: "{{ humanizePercentage .Value }} of turns waited over 8 s for the answer or never got it. The objective allows 5%, and its budget is burning steadily. Rasa's server figures leave out end-of-speech detection."
          calls_url: http://localhost:9464/affected-calls?agent={{ if ne .Labels.agent "(other)" }}{{ urlquery .Labels.agent }}{{ end }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&environment={{ urlquery .Labels.environment }}{{ end }}&by=slow_answer&within=8s&vantage=server&from={{ range printf `vector(time() - 259320)` | query }}{{ printf "%.0f" .Value }}{{ end }}
          runbook_url: http://localhost:9464/runbooks#deadairlatencyburnslow
          dashboard_url: http://localhost:3000/d/deadair-latency?var-agent={{ urlquery .Labels.agent }}{{ if and .Labels.environment (ne .Labels.environment "(other)") }}&var-environment={{ urlquery .Labels.environment }}{{ end }}
