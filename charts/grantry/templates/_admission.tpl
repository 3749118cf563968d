{{/* The start of a policy that refuses what fails it. Takes the root context and the policy's name. */}}
{{- define "grantry.policy" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{- include "grantry.clusterMetadata" . | nindent 2 }}
spec:
  policyName: {{ (first .).Release.Name }}-{{ last . }}
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{- include "grantry.clusterMetadata" . | nindent 2 }}
spec:
  failurePolicy: Fail
{{- end }}

{{/* The same, for requests by Grantry's service accounts. Those of the runs' namespaces count too,
since the controller could start a pod with one. */}}
{{- define "grantry.policyOnOurselves" -}}
{{- $root := first . }}
{{- $accounts := list }}
{{- range list "controller" "gateway" "proxy" "clerk" "postgresql" "setup" "test" "uninstall" }}
{{- $accounts = append $accounts (printf "system:serviceaccount:%s:%s-%s" $root.Release.Namespace $root.Release.Name .) }}
{{- end -}}
{{ include "grantry.policy" . }}
  matchConditions:
    - name: by-grantry
      expression: >-
        request.userInfo.username in {{ toJson $accounts }} ||
        request.userInfo.username.startsWith('system:serviceaccount:{{ include "grantry.runNamespacePrefix" . }}')
{{- end }}

{{/* CEL: whether the given metadata is that of a namespace made for runs. */}}
{{- define "grantry.isRunNamespace" -}}
{{ . }}.name.startsWith('{{ include "grantry.runNamespacePrefix" . }}') && has({{ . }}.labels) &&
{{ . }}.labels[?'app.kubernetes.io/managed-by'].orValue('') == 'grantry' &&
{{ . }}.labels[?'pod-security.kubernetes.io/enforce'].orValue('') == 'restricted' &&
{{ . }}.labels[?'pod-security.kubernetes.io/enforce-version'].orValue('latest') == 'latest'
{{- end }}

{{/* CEL: whether the PersistentVolume's source is the given dataset's. */}}
{{- define "grantry.isDataset" -}}
{{- $identity := dict
  "nfs" (list "server" "path")
  "hostPath" (list "path")
  "csi" (list "driver" "volumeHandle" "volumeAttributes" "nodeStageSecretRef" "nodePublishSecretRef") }}
{{- range $kind, $source := omit . "size" -}}
has(object.spec.{{ $kind }})
{{- if ne $kind "hostPath" }} && object.spec.{{ $kind }}.?readOnly.orValue(false){{ end }}
{{- range $field := get $identity $kind }}
{{- with get $source $field }} && object.spec.{{ $kind }}.?{{ $field }} == optional.of({{ toJson . }})
{{- else }} && !has(object.spec.{{ $kind }}.{{ $field }})
{{- end }}
{{- end }}
{{- end }}
{{- end }}
