apiVersion: grantry.dev/v1alpha1
kind: City
metadata:
  name: demo
spec:
  pool: 5
  direction: Find out how much a small model can learn from a fixed amount of arithmetic.
---
apiVersion: grantry.dev/v1alpha1
kind: Lab
metadata:
  name: descent
spec:
  city: demo
  mandate: Optimisers and learning-rate schedules.
  investigators:
    - name: kestrel
      role: Maverick
      riskTolerance: 0.4
      approach: Replaces the part that everyone takes for granted.
    - name: heron
      role: Follower
      riskTolerance: 0.2
      approach: Changes one thing at a time.
    - name: owl
      role: Skeptic
      riskTolerance: 0.3
      approach: Spends only on claims that someone is about to rely on.
---
apiVersion: grantry.dev/v1alpha1
kind: Lab
metadata:
  name: shapes
spec:
  city: demo
  mandate: Model size, architecture and memory.
  investigators:
    - name: magpie
      role: Maverick
      riskTolerance: 0.9
      approach: Borrows from other fields, and would rather be wrong than dull.
    - name: wren
      role: Follower
      riskTolerance: 0.4
      approach: Looks for the smallest model that will do.
    - name: rook
      role: Skeptic
      riskTolerance: 0.7
      approach: Suspects that the baseline was never tuned.
