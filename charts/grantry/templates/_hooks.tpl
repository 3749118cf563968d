{{/* A Job that runs one of grantry.controller.hooks, with an account that lasts only as long.
Takes root, name, events and arguments, and for the account's rights role (a kind) and rules. */}}
{{- define "grantry.hook" -}}
{{- $part := list .root .name }}
{{- $annotations := dict "helm.sh/hook" .events "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" -}}
{{ include "grantry.serviceAccount" $part }}
  annotations: {{ toJson $annotations }}
{{- if .role }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .role }}
rules: {{ toJson .rules }}
metadata: {{- include (eq .role "Role" | ternary "grantry.metadata" "grantry.clusterMetadata") $part | nindent 2 }}
  annotations: {{ toJson $annotations }}
---
{{ include "grantry.binding" (prepend $part .role) }}
  annotations: {{ toJson $annotations }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "grantry.metadata" $part | nindent 2 }}
  annotations: {{ merge (dict "helm.sh/hook-weight" "1" "helm.sh/hook-output-log-policy" "hook-failed") $annotations | toJson }}
spec:
  backoffLimit: {{ eq .name "test" | ternary 0 3 }}
  template:
    metadata:
      labels: {{- include "grantry.labels" $part | nindent 8 }}
    spec:
      {{- include "grantry.pod" $part | nindent 6 }}
      restartPolicy: Never
      containers:
        - {{- include "grantry.container" (list .root "controller") | nindent 10 }}
          command: {{ concat (list "python" "-m" "grantry.controller.hooks" .name) .arguments | toJson }}
{{- end }}
