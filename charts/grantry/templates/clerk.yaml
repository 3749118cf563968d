{{- $clerk := list . "clerk" -}}
{{ include "grantry.serviceAccount" $clerk }}
---
{{ include "grantry.disruptionBudget" $clerk }}
---
apiVersion: v1
kind: Service
metadata: {{- include "grantry.metadata" $clerk | nindent 2 }}
spec:
  selector: {{- include "grantry.selector" $clerk | nindent 4 }}
  ports:
    - {name: clerk, port: 8080}
    - {name: health, port: 9090}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "grantry.metadata" $clerk | nindent 2 }}
spec:
  replicas: {{ .Values.clerk.replicas }}
  selector:
    matchLabels: {{- include "grantry.selector" $clerk | nindent 6 }}
  template:
    metadata: {{- include "grantry.serverMetadata" $clerk | nindent 6 }}
    spec:
      {{- include "grantry.pod" $clerk | nindent 6 }}
      {{- include "grantry.spread" $clerk | nindent 6 }}
      containers:
        - {{- include "grantry.server" $clerk | nindent 10 }}
          command: [python, -m, grantry.clerk]
          ports:
            - {name: clerk, containerPort: 8080}
            - {name: health, containerPort: 9090}
          lifecycle:
            preStop: {sleep: {seconds: 2}}  # until the Service stops sending requests here
      volumes:
        {{- include "grantry.serverVolumes" $clerk | nindent 8 }}
