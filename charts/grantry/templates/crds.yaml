{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- /* Deleting a definition would delete every City with it. */}}
{{- $annotations := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- if eq (base $path) "passes.yaml" }}
{{- $_ := set $annotations "grantry.dev/clerk" (printf "%s/%s-clerk" $.Release.Namespace $.Release.Name) }}
{{- end }}
---
{{ mergeOverwrite ($.Files.Get $path | fromYaml) (dict "metadata" (dict "annotations" $annotations)) | toYaml }}
{{- end }}
{{- end }}
