{{- /* With the controller gone, its finalizers would keep objects and namespaces from being deleted. */}}
{{- $uninstall := list . "uninstall" }}
{{- define "grantry.afterUninstall" -}}
annotations:
  helm.sh/hook: post-delete
  helm.sh/hook-weight: {{ quote . }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end -}}

{{ include "grantry.serviceAccount" $uninstall }}
  {{- include "grantry.afterUninstall" 0 | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "grantry.clusterMetadata" $uninstall | nindent 2 }}
  {{- include "grantry.afterUninstall" 0 | nindent 2 }}
rules:
  - {apiGroups: [grantry.dev], resources: [calls, grants, researchruns], verbs: [get, list, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "grantry.clusterMetadata" $uninstall | nindent 2 }}
  {{- include "grantry.afterUninstall" 0 | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}-uninstall}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}-uninstall, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "grantry.metadata" $uninstall | nindent 2 }}
  {{- include "grantry.afterUninstall" 1 | nindent 2 }}
spec:
  backoffLimit: 3
  template:
    metadata:
      labels: {{- include "grantry.labels" $uninstall | nindent 8 }}
    spec:
      {{- include "grantry.pod" $uninstall | nindent 6 }}
      restartPolicy: Never
      containers:
        - {{- include "grantry.container" (list . "controller") | nindent 10 }}
          command: [python, -m, grantry.controller, release]
