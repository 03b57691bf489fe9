{{/* Kubernetes adds up to 11 characters to a StatefulSet's name, in a label that holds 63. */}}
{{- define "deadair.name" -}}
{{- $name := .Release.Name | replace "." "-" -}}
{{- if not (and (contains "deadair" $name) (regexMatch "^[a-z]" $name)) -}}
{{- $name = printf "deadair-%s" $name -}}
{{- end -}}
{{- if gt (len $name) 52 -}}
{{- $name = printf "%s-%s" (trunc 43 $name) (sha256sum $name | trunc 8) -}}
{{- end -}}
{{- $name -}}
{{- end -}}

{{- define "deadair.selector" -}}
app.kubernetes.io/name: deadair
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes the root, and any of suffix, labels and annotations. */}}
{{- define "deadair.metadata" -}}
{{- $root := .root -}}
{{- $labels := include "deadair.selector" $root | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/version" $root.Chart.AppVersion -}}
{{- $_ := set $labels "app.kubernetes.io/managed-by" $root.Release.Service -}}
name: {{ include "deadair.name" $root }}{{ with .suffix }}-{{ . }}{{ end }}
namespace: {{ $root.Release.Namespace | quote }}
labels: {{- merge $labels (.labels | default dict) | toYaml | nindent 2 }}
{{- with .annotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}
