{{- include "deadair.checks" . -}}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "deadair.metadata" (dict "root" .) | nindent 2 }}
data: {{- dict "deadair.yaml" (include "deadair.configText" .) | toYaml | nindent 2 }}
