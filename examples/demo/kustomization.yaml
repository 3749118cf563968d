# What `make demo` applies.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../digits
  - ../tiny-lm
  - city.yaml
  - call.yaml
