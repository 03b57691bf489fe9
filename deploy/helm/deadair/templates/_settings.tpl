{{/* A template can only return text, so those that give data give it as JSON. */}}

{{- define "deadair.facts" -}}
{{- .Files.Get "generated/facts.json" -}}
{{- end -}}

{{/* The text of deadair.yaml. Helm reads `target: off` as false, which is put back here. */}}
{{- define "deadair.configText" -}}
{{- if contains "\x00" (.Values.configFile | default "") -}}
{{- fail "configFile is not UTF-8 text. Save the file as UTF-8." -}}
{{- else if .Values.configFile -}}
{{- .Values.configFile -}}
{{- else -}}
{{- regexReplaceAll "(?m)^([ -]*target:) false$" (.Values.config | default dict | toYaml) "${1} off" -}}
{{- end -}}
{{- end -}}

{{- define "deadair.config" -}}
{{- $config := include "deadair.configText" . | fromYaml -}}
{{- with $config.Error }}{{ fail (printf "configFile is not valid YAML: %s" .) }}{{ end -}}
{{- $config | default dict | toJson -}}
{{- end -}}

{{/* The value that deadair.yaml came from, for messages. */}}
{{- define "deadair.configKey" -}}
{{- ternary "config" "configFile" (empty .Values.configFile) -}}
{{- end -}}

{{/* The tokens that no Secret is named for, and which the chart therefore makes up. */}}
{{- define "deadair.ownTokens" -}}
{{- $tokens := list "token" "ingest-token" "metrics-token" -}}
{{- range $key, $_ := .Values.secrets }}{{ $tokens = without $tokens $key }}{{ end -}}
{{- toJson $tokens -}}
{{- end -}}

{{/* The Secret and key of each setting that comes from one. */}}
{{- define "deadair.secrets" -}}
{{- $secrets := deepCopy (.Values.secrets | default dict) -}}
{{- range include "deadair.ownTokens" . | fromJsonArray -}}
{{- $_ := set $secrets . (dict "name" (printf "%s-tokens" (include "deadair.name" $)) "key" .) -}}
{{- end -}}
{{- toJson $secrets -}}
{{- end -}}

{{/* The value that gives each setting, by the setting's name. */}}
{{- define "deadair.given" -}}
{{- $given := dict -}}
{{- range $key, $value := include "deadair.config" . | fromJson -}}
{{- if $value }}{{ $_ := set $given (trimSuffix "-file" $key) (printf "%s.%s" (include "deadair.configKey" $) $key) }}{{ end -}}
{{- end -}}
{{- range $key, $_ := .Values.secrets }}{{ $_ := set $given $key (printf "secrets.%s" $key) }}{{ end -}}
{{- toJson $given -}}
{{- end -}}

{{- define "deadair.isCluster" -}}
{{- if (include "deadair.given" . | fromJson).kafka }}true{{ end -}}
{{- end -}}

{{- define "deadair.scheme" -}}
{{- ternary "https" "http" (hasKey (include "deadair.given" . | fromJson) "tls-cert") -}}
{{- end -}}

{{/* Takes the root and a setting's name. Gives its address, fit to stand in YAML and JSON, or nothing. */}}
{{- define "deadair.link" -}}
{{- with get (include "deadair.config" .root | fromJson) .key | toString -}}
{{- if not (regexMatch `^https?://[^\s"'\\?#{}@]+$` .) -}}
{{- fail (printf "%s.%s must be a plain URL here, with no variable, password, query or fragment." (include "deadair.configKey" $.root) $.key) -}}
{{- end -}}
{{- regexReplaceAll "/+$" . "" -}}
{{- end -}}
{{- end -}}
