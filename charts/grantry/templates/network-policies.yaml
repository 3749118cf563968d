{{- /* Who may connect to Grantry's own pods. The controller makes the policies of the runs' namespaces. */}}
{{- define "grantry.ingressTo" -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "grantry.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "grantry.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if eq (last .) "postgresql" }}, Egress{{ end }}]
  ingress:
    {{- if ne (last .) "postgresql" }}
    - ports: [{port: 9090}]  # the metrics name every tenant's calls and spending
      from:
        - namespaceSelector:
            matchExpressions:
              - key: kubernetes.io/metadata.name
                operator: In
                values: {{ append (first .).Values.monitoring.namespaces (first .).Release.Namespace | uniq | toJson }}
    {{- end }}
{{- end -}}

{{ include "grantry.ingressTo" (list . "controller") }}
---
{{ include "grantry.ingressTo" (list . "gateway") }}
    - ports: [{port: 8080}]
      from:
        - podSelector:
            matchLabels: {{- include "grantry.selector" (list . "controller") | nindent 14 }}
        - namespaceSelector:
            matchLabels: {app.kubernetes.io/managed-by: grantry}
    # The canary is open to all, so that only a run's own policy can be what stops the run from reaching it.
    - ports: [{port: 8081}]
---
{{ include "grantry.ingressTo" (list . "clerk") }}
    # The API server, which relays the plugin's requests, has no address that a chart can know.
    - ports: [{port: 8080}]
{{- if .Values.proxy.enabled }}
---
{{ include "grantry.ingressTo" (list . "proxy") }}
    - ports: [{port: 3128}]
      from:
        - namespaceSelector:
            matchLabels: {app.kubernetes.io/managed-by: grantry}
          podSelector:
            matchLabels: {grantry.dev/stage: agent}
{{- end }}
{{- if not .Values.postgresql.existingSecret }}
---
{{ include "grantry.ingressTo" (list . "postgresql") }}
    - ports: [{port: 5432}]
      from:
        {{- range list "controller" "gateway" "proxy" "clerk" }}
        - podSelector:
            matchLabels: {{- include "grantry.selector" (list $ .) | nindent 14 }}
        {{- end }}
{{- end }}
