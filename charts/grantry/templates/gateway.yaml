{{- $gateway := list . "gateway" -}}
{{ include "grantry.serviceAccount" $gateway }}
---
{{ include "grantry.disruptionBudget" $gateway }}
---
apiVersion: v1
kind: Service
metadata: {{- include "grantry.metadata" $gateway | nindent 2 }}
spec:
  selector: {{- include "grantry.selector" $gateway | nindent 4 }}
  ports:
    - {name: gateway, port: 8080}
    - {name: canary, port: 8081}
    - {name: health, port: 9090}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "grantry.metadata" $gateway | nindent 2 }}
spec:
  replicas: {{ .Values.gateway.replicas }}
  selector:
    matchLabels: {{- include "grantry.selector" $gateway | nindent 6 }}
  template:
    metadata: {{- include "grantry.serverMetadata" $gateway | nindent 6 }}
    spec:
      {{- include "grantry.pod" $gateway | nindent 6 }}
      {{- include "grantry.spread" $gateway | nindent 6 }}
      # An answer that is cut off is charged at its hold, so the ones under way get time to finish.
      terminationGracePeriodSeconds: 600
      containers:
        - {{- include "grantry.server" $gateway | nindent 10 }}
          command: [python, -m, grantry.gateway]
          ports:
            - {name: gateway, containerPort: 8080}
            - {name: canary, containerPort: 8081}
            - {name: health, containerPort: 9090}
          lifecycle:
            preStop: {sleep: {seconds: 2}}  # until the Service stops sending requests here
      volumes:
        {{- include "grantry.serverVolumes" $gateway | nindent 8 }}
              {{- if .Values.proxy.enabled }}
              {{- $certificate := dict "name" (include "grantry.caSecret" .) "key" "tls.crt" }}
              {{- include "grantry.secretFile" (list $certificate "ca/tls.crt") | nindent 14 }}
              {{- end }}
              {{- range $folder, $services := dict "keys" .Values.models "search-keys" .Values.search }}
              {{- range $name, $service := $services }}
              {{- with $service.apiKeySecret }}
              {{- include "grantry.secretFile" (list . (printf "%s/%s" $folder $name)) | nindent 14 }}
              {{- end }}
              {{- end }}
              {{- end }}
