{{- $controller := list . "controller" -}}
{{ include "grantry.serviceAccount" $controller }}
---
apiVersion: v1
kind: Service
metadata: {{- include "grantry.metadata" $controller | nindent 2 }}
spec:
  selector: {{- include "grantry.selector" $controller | nindent 4 }}
  ports:
    - {name: health, port: 9090}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "grantry.metadata" $controller | nindent 2 }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "grantry.selector" $controller | nindent 6 }}
  template:
    metadata: {{- include "grantry.serverMetadata" $controller | nindent 6 }}
    spec:
      {{- include "grantry.pod" $controller | nindent 6 }}
      containers:
        - {{- include "grantry.server" $controller | nindent 10 }}
          command: [python, -m, grantry.controller]
          ports:
            - {name: health, containerPort: 9090}
      volumes:
        {{- include "grantry.serverVolumes" $controller | nindent 8 }}
              {{- range .Values.imagePullSecrets }}
              {{- $file := printf "pull-secrets/%s/.dockerconfigjson" . }}
              {{- include "grantry.secretFile" (list (dict "name" . "key" ".dockerconfigjson") $file) | nindent 14 }}
              {{- end }}
