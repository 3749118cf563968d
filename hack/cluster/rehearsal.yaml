apiVersion: v1
kind: Namespace
metadata:
  name: rehearsal
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: Service
metadata: {name: rehearsal, namespace: rehearsal}
spec:
  selector: {app: rehearsal}
  ports:
    - {name: http, port: 8000}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rehearsal, namespace: rehearsal}
spec:
  selector:
    matchLabels: {app: rehearsal}
  template:
    metadata:
      labels: {app: rehearsal}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 2
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: model
          image: $IMAGE
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 120
          resources:
            requests: {cpu: 60m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
