apiVersion: grantry.dev/v1alpha1
kind: City
metadata:
  name: hamlet
spec:
  pool: 20
  models: {investigator: smollm2, judge: smollm2, researcher: smollm2, inspector: smollm2}
  review:
    minimumScore: 0  # this model's scores mean nothing, so only the cost keeps a proposal from running
    judges:
      - {name: method, question: "Does the method support the claim?"}
      - {name: value, question: "Is the work worth its cost?"}
---
apiVersion: grantry.dev/v1alpha1
kind: Lab
metadata:
  name: recall
spec:
  city: hamlet
  mandate: Continual learning.
  investigators:
    - {name: swift, role: Maverick}
    - {name: plover, role: Follower}
    - {name: visitor, role: Follower, external: true}
---
apiVersion: grantry.dev/v1alpha1
kind: Call
metadata:
  name: forget-less
spec:
  city: hamlet
  task: digits
  brief: Forget less.
  budget: 15
  responseWindow: 10s  # then the call goes on without those who answered badly
  horizon: 2m
---
# So that the judges meet the model even if it writes no usable proposal.
apiVersion: grantry.dev/v1alpha1
kind: Proposal
metadata:
  name: forget-less-visitor
spec:
  call: forget-less
  lab: recall
  investigator: visitor
  title: Replay
  method: Store ten images of each class, and mix them into every batch.
  limits: {duration: 2m, modelBudget: 0.5}
---
# So that the built-in agent and the inspector meet the model even if no proposal is funded.
apiVersion: grantry.dev/v1alpha1
kind: Grant
metadata:
  name: direct
spec:
  city: hamlet
  task: digits
  budget: 2
  runTemplate:
    limits: {duration: 3m, modelBudget: 0.5}
