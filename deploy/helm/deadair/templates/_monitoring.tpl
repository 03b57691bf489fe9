{{/* Takes a node of deadair.yaml, its path and some keys. Gives the path of each such key in it. */}}
{{- define "deadair.pathsOf" -}}
{{- if kindIs "map" .node -}}
{{- range $key, $value := .node -}}
{{- $path := printf "%s.%s" $.path $key -}}
{{- if and $value (has $key $.keys) }}{{ $path }}, {{ else -}}
{{- include "deadair.pathsOf" (dict "node" $value "path" $path "keys" $.keys) -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{/*
The text of a rule file or a dashboard: the one given, or else the bundled one, provided that
deadair.yaml has nothing that it would ignore. Takes the root, the value's name, its text, and the
path at which `init` writes the file.
*/}}
{{- define "deadair.monitoringFile" -}}
{{- $root := .root -}}
{{- $facts := include "deadair.facts" $root | fromJson -}}
{{- if .text -}}
{{- .text -}}
{{- else -}}
{{- $config := include "deadair.config" $root | fromJson -}}
{{- with include "deadair.pathsOf" (dict "node" $config "path" (include "deadair.configKey" $root) "keys" $facts.monitoringKeys) -}}
{{- fail (printf "The bundled %s would ignore %sso run `deadair init --only monitoring .` on the same settings, and add: --set-file %s=%s" (base $.path) . $.value $.path) -}}
{{- end -}}
{{- $defaults := $facts.defaultLinks -}}
{{- $public := include "deadair.link" (dict "root" $root "key" "public-url") | default $defaults.public -}}
{{- $grafana := include "deadair.link" (dict "root" $root "key" "grafana-url") | default $defaults.grafana -}}
{{- $runbooks := include "deadair.link" (dict "root" $root "key" "runbook-url") | default (printf "%s/runbooks" $public) -}}
{{- /* By way of marks, since one setting's address may be another's default. */ -}}
{{- $root.Files.Get (printf "generated/%s" (base .path))
  | replace (printf "%s/runbooks" $defaults.public) "<runbooks>" | replace $defaults.public "<public>"
  | replace $defaults.grafana $grafana | replace "<public>" $public | replace "<runbooks>" $runbooks -}}
{{- end -}}
{{- end -}}
