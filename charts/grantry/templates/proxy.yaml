{{- if .Values.proxy.enabled }}
{{- $proxy := list . "proxy" }}
{{- $caSecret := include "grantry.caSecret" . -}}
{{ include "grantry.serviceAccount" $proxy }}
---
{{ include "grantry.disruptionBudget" $proxy }}
---
apiVersion: v1
kind: Service
metadata: {{- include "grantry.metadata" $proxy | nindent 2 }}
spec:
  selector: {{- include "grantry.selector" $proxy | nindent 4 }}
  ports:
    - {name: proxy, port: 3128}
    - {name: health, port: 9090}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "grantry.metadata" $proxy | nindent 2 }}
spec:
  replicas: {{ .Values.proxy.replicas }}
  selector:
    matchLabels: {{- include "grantry.selector" $proxy | nindent 6 }}
  template:
    metadata: {{- include "grantry.serverMetadata" $proxy | nindent 6 }}
    spec:
      {{- include "grantry.pod" $proxy | nindent 6 }}
      {{- include "grantry.spread" $proxy | nindent 6 }}
      containers:
        - {{- include "grantry.server" $proxy | nindent 10 }}
          command: [python, -m, grantry.egress]
          ports:
            - {name: proxy, containerPort: 3128}
            - {name: health, containerPort: 9090}
          lifecycle:
            preStop: {sleep: {seconds: 2}}  # until the Service stops sending requests here
      volumes:
        {{- include "grantry.serverVolumes" $proxy | nindent 8 }}
              {{- $files := dict
                "ca/tls.crt" (dict "name" $caSecret "key" "tls.crt")
                "ca/tls.key" (dict "name" $caSecret "key" "tls.key")
                "extra-ca.crt" (.Values.egress).extraCaSecret
                "tokens/huggingFace" ((.Values.egress).huggingFace).tokenSecret
                "tokens/kaggle" ((.Values.egress).kaggle).tokenSecret }}
              {{- range $file, $secret := $files }}
              {{- with $secret }}
              {{- include "grantry.secretFile" (list . $file) | nindent 14 }}
              {{- end }}
              {{- end }}
{{- end }}
