apiVersion: grantry.dev/v1alpha1
kind: Call
metadata:
  name: thrift
spec:
  city: demo
  task: tiny-lm
  brief: >-
    Get a better language model from the same arithmetic, by any method. An experiment takes seconds, so ask for
    five minutes at most. There is money for about three projects.
  budget: 4.3
  deliberationBudget: 0.9
  maxGrant: 1.4
  responseWindow: 10m
  horizon: 20m
