{{- if include "deadair.isCluster" . -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "deadair.metadata" (dict "root" .) | nindent 2 }}
spec:
  replicas: {{ .Values.cluster.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "deadair.selector" . | nindent 6 }}
  template: {{- include "deadair.pod" . | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "deadair.metadata" (dict "root" .) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "deadair.selector" . | nindent 6 }}
{{- end }}
