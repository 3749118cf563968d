# Three runs of one agent, with no call or review. Needs city.yaml and `kubectl apply -k examples/digits`.
apiVersion: grantry.dev/v1alpha1
kind: Grant
metadata:
  name: builtin-on-digits
spec:
  city: harbour
  task: digits
  budget: 5
  runs: 3
  runTemplate:
    limits:
      duration: 10m
      modelBudget: 1
    agent:
      type: Builtin
