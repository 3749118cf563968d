{{- define "grantry.monitoringMetadata" -}}
{{- $root := first . -}}
name: {{ $root.Release.Name }}-{{ index . 1 }}
namespace: {{ (last .).namespace | default $root.Release.Namespace | quote }}
labels: {{ merge (dict) (last .).labels (include "grantry.labels" (list $root "monitoring") | fromYaml) | toJson }}
{{- end }}

{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "grantry.monitoringMetadata" (list $ "servers" .) | nindent 2 }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: grantry, app.kubernetes.io/instance: {{ quote $.Release.Name }}}
  endpoints:
    - port: health
      interval: {{ .interval }}
      honorLabels: true  # or the target's `namespace` would replace the city's
{{- end }}
{{- end }}

{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "grantry.monitoringMetadata" (list $ "alerts" .) | nindent 2 }}
spec: {{- $.Files.Get "files/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- end }}

{{- $dashboards := .Values.monitoring.dashboards }}
{{- if $dashboards.enabled }}
{{- range $path, $file := .Files.Glob "files/dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "grantry.monitoringMetadata" (list $ (base $path | trimSuffix ".json" | print "dashboard-") $dashboards) | nindent 2 }}
  {{- with $dashboards.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
data:
  grantry-{{ base $path }}: {{ toString $file | fromJson | toRawJson | quote }}
{{- end }}
{{- end }}
