# The city of `make demo-campaign`: two labs with ideas, and three that test other labs' results.
apiVersion: grantry.dev/v1alpha1
kind: City
metadata:
  name: campaign
spec:
  pool: 12
  direction: Find out what makes gradient descent learn more from a fixed number of steps.
---
apiVersion: grantry.dev/v1alpha1
kind: Lab
metadata:
  name: descent
  labels:
    campaign/part: authors
spec:
  city: campaign
  mandate: Optimisers and learning-rate schedules.
  investigators:
    - name: heron
      role: Follower
      riskTolerance: 0.2
      approach: Changes one thing at a time.
---
apiVersion: grantry.dev/v1alpha1
kind: Lab
metadata:
  name: shapes
  labels:
    campaign/part: authors
spec:
  city: campaign
  mandate: Architecture, initialisation and scale.
  investigators:
    - name: magpie
      role: Maverick
      riskTolerance: 0.5
      approach: Replaces the part that everyone takes for granted.
---
apiVersion: grantry.dev/v1alpha1
kind: Lab
metadata:
  name: repeaters
  labels:
    campaign/part: skeptics
spec:
  city: campaign
  mandate: Whether published results happen twice.
  investigators:
    - name: owl
      role: Skeptic
      riskTolerance: 0.3
      approach: Reruns the authors' code on a fresh seed.
---
apiVersion: grantry.dev/v1alpha1
kind: Lab
metadata:
  name: breakers
  labels:
    campaign/part: skeptics
spec:
  city: campaign
  mandate: Where published results stop holding.
  investigators:
    - name: rook
      role: Skeptic
      riskTolerance: 0.3
      approach: Stresses a result with harsher data than its authors chose.
---
apiVersion: grantry.dev/v1alpha1
kind: Lab
metadata:
  name: surveyors
  labels:
    campaign/part: arbiters
spec:
  city: campaign
  mandate: How far published results reach.
  investigators:
    - name: tern
      role: Skeptic
      riskTolerance: 0.3
      approach: Surveys a range of conditions before taking a side.
