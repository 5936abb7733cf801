image:
  # Required: where your cluster can pull llmload's image, such as registry.example.com/llmload.
  repository: ""
  # Empty for the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# llmload's config file. A change is reloaded without a restart. Keep keys out of it: see secrets.
config:
  targets: []
  # - name: llama
  #   url: http://vllm.inference:8000
  #   api_key_file: /etc/llmload-secrets/llama/key

# By a target's name: the Service whose ready endpoints are probed one by one, labelled by pod.
discovery: {}
  # llama:
  #   service: vllm
  #   port: http            # the name of one of the Service's ports
  #   namespace: inference  # default: the release's
  #   addressType: IPv4     # or IPv6; a dual-stack pod is probed once
  #   relabelConfigs: []    # applied after the chart's own

# Names of Secrets, each mounted at /etc/llmload-secrets/NAME. A rotated API key is used without a restart.
secrets: []
# For ${NAME} in the config, and for LLMLOAD_PUSH_URL and LLMLOAD_PUSH_HEADER.
env: []
envFrom: []

# Processes that share the load, the replicas and the budget.
shards: 1
shutdownTimeoutSeconds: 20
log:
  level: info
  format: logfmt
extraArgs: []
# For datasets.
extraVolumes: []
extraVolumeMounts: []

# There is no CPU limit: a throttled process reads replies late, and that wait would be measured as
# the server's latency. Raise the request with the load.
resources:
  requests:
    cpu: 100m
    memory: 128Mi
  limits:
    memory: 512Mi

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

serviceAccount:
  annotations: {}
rbac:
  # A Role in each namespace that discovery names.
  create: true

# For these two, auto means wherever the Prometheus Operator's resources exist. The labels are for
# your Prometheus's selectors, such as release: kube-prometheus-stack.
serviceMonitor:
  enabled: auto
  labels: {}
  interval: 15s
  # More keys for its spec, such as scrapeClassicHistograms: true.
  extraSpec: {}
prometheusRule:
  enabled: auto
  labels: {}
  # Replaces the default rules: --set-file prometheusRule.rules=FILE, with the output of llmload rules.
  rules: ""
  # Where people reach the status page. By default alerts link to the pod's address, which few can reach.
  statusUrl: ""
  # Your own copy of the runbook. Each alert links to its section there.
  runbookUrl: ""

# Routing and inhibition for the Prometheus Operator, so that one incident is one notification.
alertmanagerConfig:
  labels: {}
  # Whom to tell of critical alerts, and of warnings, as in {webhookConfigs: [{url: ...}]}.
  # Nothing is made while both are empty.
  pages: {}
  tickets: {}

# ConfigMaps for Grafana's sidecar.
dashboards:
  enabled: true
  labels:
    grafana_dashboard: "1"
  annotations: {}

podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
