apiVersion: v1
kind: Service
metadata: {{- include "deadair.metadata" (dict "root" . "annotations" .Values.service.annotations) | nindent 2 }}
spec:
  type: {{ .Values.service.type }}
  {{- if not (include "deadair.isCluster" .) }}
  # A server that is not ready tells senders to retry, and still shows its calls. There is no other.
  publishNotReadyAddresses: true
  {{- end }}
  selector: {{- include "deadair.selector" . | nindent 4 }}
  ports:
    {{- range $port, $number := (include "deadair.facts" . | fromJson).ports }}
    - name: {{ $port }}
      port: {{ $number }}
      targetPort: {{ $port }}
    {{- end }}
