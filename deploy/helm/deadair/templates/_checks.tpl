{{/* What values.schema.json cannot say, or could only say by quoting a secret. */}}
{{- define "deadair.checks" -}}
{{- $facts := include "deadair.facts" . | fromJson -}}
{{- $config := include "deadair.config" . | fromJson -}}
{{- $from := include "deadair.configKey" . -}}
{{- $secrets := include "deadair.secrets" . | fromJson -}}

{{- if and .Values.config .Values.configFile -}}
{{- fail "Give config or configFile, not both." -}}
{{- end -}}

{{- range $key, $value := $config -}}
{{- $setting := trimSuffix "-file" $key -}}
{{- if not (has $key $facts.configKeys) -}}
{{- fail (printf "%s.%s is not a key of deadair.yaml. Run: deadair check" $from $key) -}}
{{- else if has $key (list "data" "port" "otlp-grpc-port" "otlp-http-port") -}}
{{- fail (printf "%s.%s is set by the chart. Remove it." $from $key) -}}
{{- else if and (eq $key "host") (not (has $value (list "0.0.0.0" "::"))) -}}
{{- fail (printf "%s.host must be 0.0.0.0 or ::, or nothing could reach the pod." $from) -}}
{{- else if hasKey $secrets $setting -}}
{{- fail (printf "%s.%s would be ignored. Remove it, and name its Secret as secrets.%s." $from $key $setting) -}}
{{- else if and (has $key $facts.secretKeys) (not (contains "${" (toString $value))) -}}
{{- fail (printf "%s.%s would put a secret in a ConfigMap. Name its Secret as secrets.%s." $from $key $key) -}}
{{- end -}}
{{- end -}}

{{- $given := include "deadair.given" . | fromJson -}}
{{- range $facts.needs -}}
{{- if and (hasKey $given (first .)) (not (hasKey $given (last .))) -}}
{{- $section := ternary "secrets" $from (has (last .) (concat $facts.secretKeys $facts.fileKeys)) -}}
{{- fail (printf "%s needs %s.%s as well." (get $given (first .)) $section (last .)) -}}
{{- end -}}
{{- end -}}

{{- $holders := dict -}}
{{- range list "token" "ingest-token" "metrics-token" -}}
{{- $source := get $secrets . | toJson -}}
{{- if hasKey $holders $source -}}
{{- fail (printf "secrets.%s and secrets.%s must differ, as each grants its own rights." (get $holders $source) .) -}}
{{- end -}}
{{- $_ := set $holders $source . -}}
{{- end -}}

{{- range .Values.env -}}
{{- if and (hasPrefix "DEADAIR_" .name) (has (trimPrefix "DEADAIR_" .name | lower | replace "_" "-") $facts.configKeys) -}}
{{- fail (printf "env has %s, which the chart would not know of. Set it in %s or secrets." .name $from) -}}
{{- end -}}
{{- end -}}
{{- end -}}
