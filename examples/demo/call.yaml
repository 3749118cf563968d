apiVersion: grantry.dev/v1alpha1
kind: Call
metadata:
  name: thrift
spec:
  city: demo
  task: tiny-lm
  brief: >-
    Get a better language model from the same arithmetic, by any method. An experiment takes seconds, so ask for
    five minutes at most. There is money for two or three projects.
  budget: 3.3
  deliberationBudget: 1.2
  maxGrant: 1.3
  responseWindow: 10m
  horizon: 20m
