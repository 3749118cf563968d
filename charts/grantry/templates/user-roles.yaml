# Neither is aggregated into admin, edit or view: the right to set a pool is given on purpose.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "grantry.clusterMetadata" (list . "mayor") | nindent 2 }}
rules:
  - apiGroups: [grantry.dev]
    resources: {{ include "grantry.kinds" "" }}
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [""]
    resources: [configmaps]  # a task's files
    verbs: [get, list, watch, create, update, patch, delete]
  - {apiGroups: [grantry.dev], resources: [passes], verbs: [create]}  # shown to the clerk by the plugin
  - {apiGroups: ["", events.k8s.io], resources: [events], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "grantry.clusterMetadata" (list . "viewer") | nindent 2 }}
rules:
  - apiGroups: [grantry.dev]
    resources: {{ include "grantry.kinds" "" }}
    verbs: [get, list, watch]
  - {apiGroups: [grantry.dev], resources: [passes], verbs: [create]}  # shown to the clerk by the plugin
  - {apiGroups: ["", events.k8s.io], resources: [events], verbs: [get, list, watch]}
