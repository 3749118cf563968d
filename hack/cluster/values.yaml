# The chart's values on the local cluster. `make up` adds the images.
models:
  default: &rehearsal
    baseUrl: http://rehearsal.rehearsal.svc.cluster.local:8000/v1
    model: rehearsal
    price: {input: 1, output: 4}
    contextWindow: 128000
    maxOutputTokens: 8192
  # The same server, misbehaving on purpose.
  rehearsal-down: {<<: *rehearsal, model: rehearsal-down}
  rehearsal-malformed: {<<: *rehearsal, model: rehearsal-malformed}
  rehearsal-refusing: {<<: *rehearsal, model: rehearsal-refusing}
  rehearsal-slow: {<<: *rehearsal, model: rehearsal-slow}
  rehearsal-spendthrift: {<<: *rehearsal, model: rehearsal-spendthrift}
  rehearsal-truncated: {<<: *rehearsal, model: rehearsal-truncated}
  rehearsal-moody: {<<: *rehearsal, model: rehearsal-moody}
  rehearsal-thoughtful: {<<: *rehearsal, model: rehearsal-thoughtful}

# For the tests of datasets: a public folder that every node has.
datasets:
  certificates: {size: 1Gi, hostPath: {path: /etc/ssl/certs}}

# Small requests, so that many runs fit two cores.
runDefaults: {cpus: 1, memory: 1Gi, disk: 1Gi}
cpuRequestRatio: 0.1
# A request is also a share of a busy CPU, so these are not much below a run's.
controller: &central  # starved, it would lose its Lease, and PostgreSQL would keep a city's lock
  resources:
    requests: {cpu: 200m, memory: 64Mi}
gateway: &small
  resources:
    requests: {cpu: 60m, memory: 64Mi}
proxy: *small
clerk: *small
postgresql: *central
