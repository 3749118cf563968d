{{- $clerk := list . "clerk" }}
{{- $plugin := list . "plugin" }}
{{- define "grantry.toEveryone" -}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ last . }}, name: {{ (first .).Release.Name }}-plugin}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- end -}}

apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "grantry.clusterMetadata" $clerk | nindent 2 }}
rules:
  - {apiGroups: [grantry.dev], resources: [passes], verbs: [get, list, delete]}
  # For `kubectl grantry doctor`.
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingadmissionpolicybindings], verbs: [list]}
---
{{ include "grantry.binding" (list "ClusterRole" . "clerk") }}
---
# Anyone may find the clerk and knock. It answers only those who could create a Pass.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "grantry.clusterMetadata" $plugin | nindent 2 }}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [passes.grantry.dev]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "grantry.clusterMetadata" $plugin | nindent 2 }}
{{ include "grantry.toEveryone" (list . "ClusterRole") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "grantry.metadata" $plugin | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["{{ .Release.Name }}-clerk:8080"]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "grantry.metadata" $plugin | nindent 2 }}
{{ include "grantry.toEveryone" (list . "Role") }}
