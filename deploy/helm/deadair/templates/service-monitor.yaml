{{- if .Values.serviceMonitor.enabled -}}
{{- $facts := include "deadair.facts" . | fromJson -}}
{{- $job := get (include "deadair.config" . | fromJson) "prometheus-job" | default $facts.job | toString -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "deadair.metadata" (dict "root" . "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "deadair.selector" . | nindent 6 }}
  endpoints:
    - port: web
      scheme: {{ include "deadair.scheme" . }}
      interval: {{ $facts.scrapeInterval }}
      scrapeTimeout: {{ $facts.scrapeInterval }}
      # Otherwise a target's own `environment` would take the place of each call's.
      honorLabels: true
      authorization:
        credentials: {{- get (include "deadair.secrets" . | fromJson) "metrics-token" | toYaml | nindent 10 }}
      {{- with .Values.serviceMonitor.tlsConfig }}
      tlsConfig: {{- toYaml . | nindent 8 }}
      {{- end }}
      relabelings:
        # The rules and dashboards select by this, whatever the Service is called.
        - {action: replace, targetLabel: job, replacement: {{ $job | replace "$" "$$" | toJson }}}
        # A restart changes the pod's address, and its counters have to stay the same series.
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name]}
{{- end }}
