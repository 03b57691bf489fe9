# No image is published. Build deploy/Dockerfile, push it, and name it here.
image:
  repository: deadair
  # The chart's appVersion, if empty. It can end in @sha256:DIGEST.
  tag: ""
  pullPolicy: IfNotPresent
  # The names of Secrets.
  pullSecrets: []

# The contents of deadair.yaml. With kafka here and postgres under secrets, deadair is a cluster.
config: {}
# Or the file itself, with --set-file configFile=deadair.yaml.
configFile: ""

# Where each secret or PEM setting is found, by the setting's name:
#   postgres: {name: deadair-db, key: uri}
# The chart makes up any of token, ingest-token and metrics-token that is not named here.
secrets: {}

# The volume of a single server. It must not be a network file system, and cannot be changed here later.
persistence:
  size: 10Gi
  # The cluster's default, if empty.
  storageClass: ""

cluster:
  replicas: 2

service:
  type: ClusterIP
  annotations: {}

# Serves the web port at the host and path of config.public-url.
ingress:
  enabled: false
  className: ""
  # A Secret with the host's certificate.
  tlsSecret: ""
  annotations: {}

# These two need the Prometheus Operator. Give them the labels that your Prometheus selects by.
serviceMonitor:
  enabled: false
  labels: {}
  # How Prometheus checks the certificate, if secrets has tls-cert.
  tlsConfig: {}
prometheusRule:
  enabled: false
  labels: {}
  # In place of the default rules: --set-file prometheusRule.file=prometheus/deadair-rules.yml
  file: ""

# A ConfigMap for each dashboard, which Grafana's sidecar finds by these labels.
dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"
  annotations: {}
  # In place of the default ones: --set-file dashboards.files.NAME=grafana/dashboards/NAME.json
  files: {}

# A server uses about one core at most. There is no CPU limit, since throttling delays a page.
resources:
  requests:
    cpu: 250m
    memory: 512Mi
  limits:
    memory: 1Gi

# Where the platform picks the ids, as OpenShift does, set these three to null.
podSecurityContext:
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault

# These go into the pod as they stand. deadair.yaml can name a variable of env as ${NAME}.
env: []
volumes: []
volumeMounts: []
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
