{{/* The pod of both forms. Only a single server has the data volume. */}}
{{- define "deadair.pod" -}}
{{- $name := include "deadair.name" . -}}
{{- $facts := include "deadair.facts" . | fromJson -}}
{{- $config := include "deadair.config" . | fromJson -}}
{{- $secrets := include "deadair.secrets" . | fromJson -}}
{{- $isCluster := include "deadair.isCluster" . -}}
{{- $scheme := include "deadair.scheme" . | upper -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion -}}
metadata:
  labels: {{- merge (include "deadair.selector" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 4 }}
  annotations:
    {{- /* The server reads its file once, so a change has to replace the pod. */}}
    checksum/config: {{ include "deadair.configText" . | sha256sum | quote }}
    {{- with .Values.podAnnotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  enableServiceLinks: false
  automountServiceAccountToken: false
  securityContext: {{- toYaml .Values.podSecurityContext | nindent 4 }}
  {{- with .Values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- range $key, $value := pick .Values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
  {{- if $value }}{{ dict $key $value | toYaml | nindent 2 }}{{ end }}
  {{- end }}
  {{- if $isCluster }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "deadair.selector" . | nindent 10 }}
  {{- end }}
  containers:
    - name: deadair
      image: {{ printf "%s%s%s" .Values.image.repository (ternary "" ":" (hasPrefix "@" $tag)) $tag | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args:
        - serve
        - --config=/etc/deadair/config/deadair.yaml
        - {{ printf "--host=%s" ($config.host | default "0.0.0.0") | quote }}
        {{- if not $isCluster }}
        - --data=/data
        {{- end }}
        {{- range $setting, $_ := $secrets }}
        - --{{ $setting }}{{ if not (has $setting $facts.fileKeys) }}-file{{ end }}=/etc/deadair/secrets/{{ $setting }}
        {{- end }}
        {{- range list "" ".NS" ".NS.svc" ".NS.svc.cluster.local" }}
        - --allowed-host={{ $name }}{{ replace "NS" $.Release.Namespace . }}
        {{- end }}
        {{- /* The flag replaces the file's list, so that is repeated. */}}
        {{- with get $config "allowed-host" }}
        {{- range ternary . (list .) (kindIs "slice" .) }}
        - {{ regexReplaceAll `\$\{(\w+)\}` (printf "--allowed-host=%v" .) "$$(${1})" | quote }}
        {{- end }}
        {{- end }}
      {{- with .Values.env }}
      env: {{- toYaml . | nindent 8 }}
      {{- end }}
      ports:
        {{- range $port, $number := $facts.ports }}
        - {name: {{ $port }}, containerPort: {{ $number }}}
        {{- end }}
      {{- /* A start may upgrade the store first, which must not be cut short. */}}
      startupProbe:
        httpGet: {path: /healthz, port: web, scheme: {{ $scheme }}}
        periodSeconds: 2
        timeoutSeconds: 2
        failureThreshold: 900
      livenessProbe:
        httpGet: {path: /healthz, port: web, scheme: {{ $scheme }}}
        periodSeconds: 10
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /readyz, port: web, scheme: {{ $scheme }}}
        periodSeconds: 5
        timeoutSeconds: 5
      resources: {{- toYaml .Values.resources | nindent 8 }}
      securityContext:
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: config, mountPath: /etc/deadair/config, readOnly: true}
        - {name: secrets, mountPath: /etc/deadair/secrets, readOnly: true}
        - {name: tmp, mountPath: /tmp}
        {{- if not $isCluster }}
        - {name: data, mountPath: /data}
        {{- end }}
        {{- with .Values.volumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    - name: config
      configMap: {name: {{ $name }}}
    - name: secrets
      projected:
        defaultMode: 288 # 0440
        sources:
          {{- range $setting, $source := $secrets }}
          - secret:
              name: {{ quote $source.name }}
              items: [{key: {{ quote $source.key }}, path: {{ $setting }}}]
          {{- end }}
    - name: tmp
      emptyDir: {}
    {{- with .Values.volumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end -}}
