{{- if .Values.dashboards.enabled }}
{{- range $uid := (include "deadair.facts" . | fromJson).dashboards }}
{{- $value := printf "dashboards.files.%s" $uid }}
{{- $file := dict "root" $ "value" $value "text" (get ($.Values.dashboards.files | default dict) $uid) "path" (printf "grafana/dashboards/%s.json" $uid) }}
{{- $text := include "deadair.monitoringFile" $file }}
{{- if ne (get (fromJson $text) "uid") $uid }}
{{- fail (printf "%s is not the dashboard %s. Give it with --set-file." $value $uid) }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
{{- $metadata := dict "root" $ "suffix" (trimPrefix "deadair-" $uid) }}
metadata: {{- include "deadair.metadata" (merge $metadata (pick $.Values.dashboards "labels" "annotations")) | nindent 2 }}
data: {{- dict (printf "%s.json" $uid) $text | toYaml | nindent 2 }}
{{- end }}
{{- end }}
