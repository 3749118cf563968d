apiVersion: grantry.dev/v1alpha1
kind: Call
metadata:
  name: fewer-steps
spec:
  city: harbour
  brief: Train to the same loss in fewer steps, by any method.
  budget: 20  # what is not spent returns to the pool
  horizon: 6h
