{{- if not .Values.postgresql.existingSecret }}
{{- $postgresql := list . "postgresql" }}
{{- $name := include "grantry.databaseSecret" . -}}
{{ include "grantry.serviceAccount" $postgresql }}
---
apiVersion: v1
kind: Service
metadata: {{- include "grantry.metadata" $postgresql | nindent 2 }}
spec:
  selector: {{- include "grantry.selector" $postgresql | nindent 4 }}
  ports:
    - {name: postgresql, port: 5432}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "grantry.metadata" $postgresql | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ $name }}
  podManagementPolicy: Parallel  # or a pod that never became ready would block its own repair
  selector:
    matchLabels: {{- include "grantry.selector" $postgresql | nindent 6 }}
  template:
    metadata:
      # No version label: an upgrade of Grantry alone does not restart the database.
      labels: {{- include "grantry.selector" $postgresql | nindent 8 }}
    spec:
      {{- include "grantry.pod" $postgresql | nindent 6 }}
      containers:
        - {{- include "grantry.container" $postgresql | nindent 10 }}
          command:
            - sh
            - -c
            - | {{- .Files.Get "files/start-postgresql.sh" | replace "$" "$$" | trim | nindent 14 }}
          env:
            - {name: PGDATA, value: /data/postgresql}
            - {name: PGHOST, value: /tmp}
            - {name: PGUSER, value: postgres}
            {{- range $program := list "clerk" "controller" "gateway" "proxy" }}
            - name: {{ upper $program }}_PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ $name }}, key: {{ $program }}Password}
            {{- end }}
          ports:
            - {name: postgresql, containerPort: 5432}
          startupProbe:
            exec: {command: [pg_isready, --quiet]}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 3600  # recovery after a crash must not be cut short
          lifecycle:
            preStop:
              exec: {command: [sh, -c, kill -INT 1]}  # on SIGTERM it would wait for its clients to leave
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: shm  # parallel queries fail once they fill the 64 MiB that a container gets
          emptyDir: {medium: Memory}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.postgresql.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.postgresql.size }}}
{{- end }}
