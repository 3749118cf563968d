{{- $controller := list . "controller" -}}
# RBAC cannot name namespaces that do not exist yet: admission-policies.yaml confines these writes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "grantry.clusterMetadata" $controller | nindent 2 }}
rules:
  - apiGroups: [grantry.dev]
    resources: {{ include "grantry.kinds" "" }}
    verbs: [get, list, watch]
  - apiGroups: [grantry.dev]
    resources: {{ include "grantry.kinds" "/status" }}
    verbs: [patch]
  - apiGroups: [grantry.dev]
    resources: [calls, grants, researchruns]
    verbs: [patch]  # for finalizers
  - apiGroups: [grantry.dev]
    resources: [proposals, grants, researchruns]
    verbs: [create, delete]
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}  # a task's files
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [""], resources: [resourcequotas], verbs: [get, list, watch, create, patch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, create]}
  - {apiGroups: [""], resources: [persistentvolumes, secrets], verbs: [create, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch, delete]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, create, delete]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [create]}
---
{{ include "grantry.binding" (list "ClusterRole" . "controller") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "grantry.metadata" $controller | nindent 2 }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ .Release.Name }}-controller]
    verbs: [get, update, patch]
---
{{ include "grantry.binding" (list "Role" . "controller") }}
