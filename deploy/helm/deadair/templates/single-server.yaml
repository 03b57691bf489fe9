{{- if not (include "deadair.isCluster" .) -}}
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "deadair.metadata" (dict "root" .) | nindent 2 }}
spec:
  # A second server would see only half of each call.
  replicas: 1
  serviceName: {{ include "deadair.name" . }}
  # In the default order, a pod that a bad setting keeps from starting is never replaced.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "deadair.selector" . | nindent 6 }}
  template: {{- include "deadair.pod" . | nindent 4 }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.persistence.size }}
{{- end }}
