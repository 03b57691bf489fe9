{{- if .Values.prometheusRule.enabled -}}
{{- $file := dict "root" . "value" "prometheusRule.file" "text" .Values.prometheusRule.file "path" "prometheus/deadair-rules.yml" -}}
{{- $groups := (include "deadair.monitoringFile" $file | fromYaml).groups -}}
{{- if not (and (kindIs "slice" $groups) $groups (not (dig "folder" "" (first $groups)))) -}}
{{- fail "prometheusRule.file is not a Prometheus rule file. Give it with --set-file." -}}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "deadair.metadata" (dict "root" . "labels" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
