{{/* What Grantry's own pods have in common. Each helper takes the root context and the component. */}}

{{- define "grantry.pod" -}}
{{- $root := first . }}
{{- $component := last . }}
{{- $user := eq $component "postgresql" | ternary 999 10001 -}}
serviceAccountName: {{ $root.Release.Name }}-{{ $component }}
automountServiceAccountToken: {{ has $component (list "controller" "clerk" "setup" "uninstall") }}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ $user }}
  runAsGroup: {{ $user }}
  fsGroup: {{ $user }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with $root.Values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- /* The hooks go where the controller does. */}}
{{- $values := get $root.Values $component | default $root.Values.controller }}
{{- with pick $values "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "grantry.container" -}}
{{- $root := first . }}
{{- $component := last . -}}
name: {{ $component }}
image: {{ get $root.Values.images $component | default $root.Values.images.grantry | quote }}
imagePullPolicy: {{ $root.Values.images.pullPolicy }}
resources: {{ (get $root.Values $component).resources | default dict | toJson }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* The container of a server, which is given only its own database role. */}}
{{- define "grantry.server" -}}
{{ include "grantry.container" . }}
env:
  - name: DATABASE_URL
    valueFrom:
      secretKeyRef: {name: {{ include "grantry.databaseSecret" (first .) | quote }}, key: {{ last . }}Url}
  - name: POD_NAME
    valueFrom:
      fieldRef: {fieldPath: metadata.name}
  {{- with and (eq (last .) "gateway") ((first .).Values.tracing).headersSecret }}
  - name: OTEL_EXPORTER_OTLP_HEADERS
    valueFrom:
      secretKeyRef: {{ toJson . }}
  {{- end }}
startupProbe:
  httpGet: {path: /healthz, port: health}
  periodSeconds: 1
  timeoutSeconds: 5
  failureThreshold: 300
livenessProbe:
  httpGet: {path: /healthz, port: health}
  periodSeconds: 10
  timeoutSeconds: 10
  failureThreshold: 6
volumeMounts:
  - {name: config, mountPath: /etc/grantry, readOnly: true}
  - {name: tmp, mountPath: /tmp}
{{- end }}

{{- define "grantry.serverMetadata" -}}
labels: {{- include "grantry.labels" . | nindent 2 }}
annotations:
  checksum/settings: {{ include "grantry.settings" (first .) | sha256sum | quote }}
{{- end }}

{{/* A server's volumes. It ends inside the sources of /etc/grantry, to which the caller adds its secrets. */}}
{{- define "grantry.serverVolumes" -}}
- name: tmp
  emptyDir: {}
- name: config
  projected:
    sources:
      - configMap: {name: {{ (first .).Release.Name }}-settings}
{{- end }}

{{- define "grantry.spread" -}}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "grantry.selector" . | nindent 8 }}
{{- end }}

{{- define "grantry.disruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "grantry.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "grantry.selector" . | nindent 6 }}
{{- end }}

{{- define "grantry.serviceAccount" -}}
apiVersion: v1
kind: ServiceAccount
automountServiceAccountToken: false
metadata: {{- include "grantry.metadata" . | nindent 2 }}
{{- end }}
