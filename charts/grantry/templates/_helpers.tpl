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

{{/* The values that the programs read: all but those that only shape the chart's own objects. */}}
{{- define "grantry.settings" -}}
{{- $settings := omit .Values "controller" "gateway" "proxy" "postgresql" "crds" "global" }}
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
