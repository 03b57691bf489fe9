{{- with include "deadair.ownTokens" . | fromJsonArray }}
{{- $installed := lookup "v1" "Secret" $.Release.Namespace (printf "%s-tokens" (include "deadair.name" $)) -}}
apiVersion: v1
kind: Secret
metadata: {{- include "deadair.metadata" (dict "root" $ "suffix" "tokens") | nindent 2 }}
data:
  {{- range . }}
  {{ . }}: {{ dig "data" . (randAlphaNum 40 | b64enc) $installed | quote }}
  {{- end }}
{{- end }}
