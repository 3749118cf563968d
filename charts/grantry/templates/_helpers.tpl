{{/* Helpers that take a list are called with the root context and then the component's name. */}}

{{- define "grantry.runNamespacePrefix" -}}grantry-run-{{- end }}

{{- define "grantry.selector" -}}
app.kubernetes.io/name: grantry
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "grantry.labels" -}}
{{- $root := first . -}}
{{ include "grantry.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{- define "grantry.clusterMetadata" -}}
name: {{ (first .).Release.Name }}-{{ last . }}
labels: {{- include "grantry.labels" . | nindent 2 }}
{{- end }}

{{- define "grantry.metadata" -}}
{{ include "grantry.clusterMetadata" . }}
namespace: {{ (first .).Release.Namespace | quote }}
{{- end }}

{{- define "grantry.databaseSecret" -}}
{{ .Values.postgresql.existingSecret | default (printf "%s-postgresql" .Release.Name) }}
{{- end }}

{{- define "grantry.caSecret" -}}
{{ .Values.proxy.existingCaSecret | default (printf "%s-proxy-ca" .Release.Name) }}
{{- end }}

{{/* The plurals of the kinds that `kubectl get grantry` lists, as a YAML list. Takes a suffix. */}}
{{- define "grantry.kinds" -}}
{{- $kinds := list "calls" "cities" "grants" "labs" "proposals" "researchruns" "researchtasks" -}}
[{{ join (print . ", ") $kinds }}{{ . }}]
{{- end }}

{{/* Gives a component's service account the Role or ClusterRole of its name. Takes the kind first. */}}
{{- define "grantry.binding" -}}
{{- $part := rest . }}
{{- $release := (first $part).Release -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ first . }}Binding
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ first . }}, name: {{ $release.Name }}-{{ last . }}}
subjects:
  - {kind: ServiceAccount, name: {{ $release.Name }}-{{ last . }}, namespace: {{ quote $release.Namespace }}}
metadata: {{- include (eq (first .) "Role" | ternary "grantry.metadata" "grantry.clusterMetadata") $part | nindent 2 }}
{{- end }}

{{/* The values that the programs read: all but those that only shape the chart's own objects. */}}
{{- define "grantry.settings" -}}
{{- $settings := omit .Values "controller" "gateway" "proxy" "clerk" "postgresql" "monitoring" "crds" "global" }}
{{- $installation := dict "namespace" .Release.Namespace "release" .Release.Name }}
{{- $_ := set $installation "gatewayService" (printf "%s-gateway" .Release.Name) }}
{{- if .Values.proxy.enabled }}
{{- $_ = set $installation "proxyService" (printf "%s-proxy" .Release.Name) }}
{{- end }}
{{- $_ = set $settings "installation" $installation }}
{{- $_ = set $settings "images" (omit .Values.images "proxy" "postgresql") }}
{{- toPrettyJson $settings }}
{{- end }}

{{/* An entry of a projected volume, from a {name, key} reference and the file's name. */}}
{{- define "grantry.secretFile" -}}
- secret:
    name: {{ (first .).name | quote }}
    items: [{key: {{ (first .).key | quote }}, path: {{ last . | quote }}}]
{{- end }}
