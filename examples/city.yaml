apiVersion: grantry.dev/v1alpha1
kind: City
metadata:
  name: harbour
spec:
  pool: 50  # dollars, for everything that the city ever does
  direction: Understand what makes small networks learn quickly.
---
apiVersion: grantry.dev/v1alpha1
kind: Lab
metadata:
  name: training
spec:
  city: harbour
  mandate: Optimisers and learning-rate schedules.
  investigators:
    - name: swift
      role: Maverick
      riskTolerance: 0.7
    - name: plover
      role: Follower
    - name: crane
      role: Skeptic
