# Models that cities may name. There are none by default, so nothing is spent until you add one:
#   default:
#     baseUrl: https://api.openai.com/v1
#     model: gpt-5
#     apiKeySecret: {name: openai, key: key}              # a Secret in the release's namespace
#   in-house:
#     baseUrl: http://vllm.serving:8000/v1
#     model: qwen3-32b
#     price: {input: 0.2, cachedInput: 0.02, output: 0.6} # dollars per million tokens
#     contextWindow: 131072
#     maxOutputTokens: 16384
#     maxConcurrent: 64
models: {}
defaultModel: default

# What compute costs, in dollars.
prices: {cpuHour: 0.04, memoryGiBHour: 0.005}
gpuTypes:
  a100: {resource: nvidia.com/gpu, pricePerHour: 2.00, nodeSelector: {}, tolerations: []}
defaultGpuType: a100

# Caps on all the cities of a namespace together:
#   team-a: {maxPool: 50000, maxGpus: 16}
tenants: {}

# Mounted read-only into the runs that name them. The source is one of nfs, csi and hostPath:
#   corpus: {nfs: {server: files.example.org, path: /corpus}, size: 200Gi}
datasets: {}

egress:
  # The only hosts with private addresses that the proxy will reach.
  privateHosts: []
  # Public ranges that the cluster uses for its nodes, pods or Services. The proxy refuses them too.
  clusterNetworks: []
  # With `tokenSecret: {name, key}`, the proxy adds that token to downloads from these hosts.
  huggingFace: {hosts: [huggingface.co]}
  kaggle: {hosts: [www.kaggle.com, api.kaggle.com]}
  # extraCaSecret: {name: mirror-ca, key: ca.crt}         # trusted in upstream servers

# Research tools for runs that have network access. A service that is not named here is off.
search: {}
#  semanticScholar: {apiKeySecret: {name: semantic-scholar, key: key}}   # or {} for its shared, keyless limit
#  exa: {apiKeySecret: {name: exa, key: key}, price: 0.007}              # dollars a search

# The gateway sends traces to this OTLP/HTTP collector, such as http://collector.monitoring:4318.
tracing:
  endpoint: ""
  # headersSecret: {name: collector, key: headers}        # as in OTEL_EXPORTER_OTLP_HEADERS

# For runs that state no limits of their own.
runDefaults: {cpus: 2, memory: 8Gi, disk: 20Gi}
# Run pods request this fraction of their CPU limit. Below 1, nodes are overcommitted.
cpuRequestRatio: 1
# What is set aside to audit each run.
inspection: {modelBudget: 0.5, duration: 10m}
# How long a settled grant's volumes are kept.
workspaceRetention: 30d
# For the runs' volumes. Empty: the cluster's default.
storageClassName: ""
# gVisor or Kata, for run pods.
runtimeClassName: ""
# NAMESPACE/CITY: dollars. Unfreezes a city whose ledger was found this much behind its spending.
acknowledgedSpending: {}

images:
  grantry: grantry:local
  proxy: grantry-egress:local
  sandbox: grantry-sandbox:local  # for tasks that name no image
  postgresql: docker.io/library/postgres:17
  pullPolicy: IfNotPresent
# Names of Secrets in the release's namespace. They serve Grantry's pods and the runs' alike.
imagePullSecrets: []

# Each of the five parts also takes nodeSelector, tolerations, affinity and priorityClassName.
controller:
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 2Gi}
gateway:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 2Gi}
proxy:
  enabled: true  # without it, runs reach no URL
  replicas: 1
  # A kubernetes.io/tls Secret with the authority that the proxy signs with. Empty: a hook makes one.
  existingCaSecret: ""
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}
clerk:
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}
postgresql:
  # A Secret with the keys controllerUrl, gatewayUrl, proxyUrl and clerkUrl. Empty: the chart runs its own server.
  existingSecret: ""
  size: 20Gi
  storageClassName: ""
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 2Gi}

monitoring:
  # Where Prometheus runs. The metrics cover every tenant, so no other namespace can reach them.
  namespaces: [monitoring]
  # For the Prometheus operator. The labels are those that your Prometheus selects by.
  serviceMonitor: {enabled: false, labels: {}, interval: 30s}
  prometheusRule: {enabled: false, labels: {}}
  # ConfigMaps for Grafana's sidecar. With an empty namespace they are in the release's.
  dashboards: {enabled: true, labels: {grafana_dashboard: "1"}, annotations: {}, namespace: ""}

crds:
  install: true  # they are upgraded with the chart, and kept when it is uninstalled
