{{- if .Values.ingress.enabled -}}
{{- $key := printf "%s.public-url" (include "deadair.configKey" .) -}}
{{- $url := include "deadair.link" (dict "root" . "key" "public-url") | required (printf "ingress.enabled needs %s, for its host." $key) | urlParse -}}
{{- $host := lower $url.hostname -}}
{{- if not (regexMatch "^[a-z0-9.-]*[a-z][a-z0-9.-]*$" $host) -}}
{{- fail (printf "ingress.enabled needs a host name in %s, and not an address." $key) -}}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "deadair.metadata" (dict "root" . "annotations" .Values.ingress.annotations) | nindent 2 }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote $host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: {{ $url.path | default "/" | quote }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "deadair.name" . }}
                port: {name: web}
{{- end }}
