{{- /* What values.schema.json cannot say. */}}
{{- if gt (len .Release.Name) 40 }}
  {{- fail "the release's name may have at most 40 characters" }}
{{- end }}
{{- $prefix := include "grantry.runNamespacePrefix" . }}
{{- if hasPrefix $prefix .Release.Namespace }}
  {{- fail (printf "namespaces named %s* are for runs: install Grantry in another" $prefix) }}
{{- end }}
{{- range $default, $choices := dict "defaultModel" "models" "defaultGpuType" "gpuTypes" }}
  {{- $chosen := get $.Values $default }}
  {{- $known := get $.Values $choices | default dict }}
  {{- if and $known (not (hasKey $known $chosen)) }}
    {{- fail (printf "%s is %q, but %s has only: %s" $default $chosen $choices (keys $known | sortAlpha | join ", ")) }}
  {{- end }}
{{- end }}
{{- range $name, $dataset := .Values.datasets }}
  {{- if ne (len (omit $dataset "size")) 1 }}
    {{- fail (printf "datasets.%s needs exactly one of nfs, csi and hostPath" $name) }}
  {{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "grantry.metadata" (list . "settings") | nindent 2 }}
data:
  settings.json: | {{- include "grantry.settings" . | nindent 4 }}
