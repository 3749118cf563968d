{{- /* The Job leaves alone a Secret that exists, so the lookup, which Argo CD lacks, only saves time. */}}
{{- $wanted := dict }}
{{- if not .Values.postgresql.existingSecret }}
  {{- $_ := set $wanted "database" (include "grantry.databaseSecret" .) }}
{{- end }}
{{- if and .Values.proxy.enabled (not .Values.proxy.existingCaSecret) }}
  {{- $_ := set $wanted "authority" (include "grantry.caSecret" .) }}
{{- end }}
{{- $missing := list }}
{{- range $option, $name := $wanted }}
  {{- if not (lookup "v1" "Secret" $.Release.Namespace $name) }}
    {{- $missing = append $missing (printf "--%s=%s" $option $name) }}
  {{- end }}
{{- end }}
{{- if $missing }}
{{ include "grantry.hook" (dict
  "root" . "name" "setup" "events" "pre-install,pre-upgrade" "arguments" (prepend $missing .Release.Namespace)
  "role" "Role" "rules" (fromYamlArray "[{apiGroups: [''], resources: [secrets], verbs: [create]}]")) }}
{{- end }}
---
{{ include "grantry.hook" (dict
  "root" . "name" "test" "events" "test"
  "arguments" (concat (list .Release.Name "controller" "gateway" "clerk") (.Values.proxy.enabled | ternary (list "proxy") list))) }}
---
{{- /* With the controller gone, its finalizers would keep objects and namespaces from being deleted. */}}
{{ include "grantry.hook" (dict
  "root" . "name" "uninstall" "events" "post-delete" "arguments" list
  "role" "ClusterRole" "rules" (fromYamlArray `
- {apiGroups: [grantry.dev], resources: [calls, grants, researchruns], verbs: [get, list, patch]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, patch]}`)) }}
