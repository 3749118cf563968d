# `python examples/measure.py tiny-lm` measures the baselines and references.
apiVersion: grantry.dev/v1alpha1
kind: ResearchTask
metadata:
  name: tiny-lm
spec:
  description: |
    Language-model pretraining under a compute limit. A character-level network learns an invented language within
    2, 6 and 18 billion floating-point operations, and is scored in bits per character. The baseline is plain
    gradient descent at a constant rate. Get a lower loss from the same arithmetic.

    The code is numpy, and an experiment takes a few seconds of one CPU. README.md has the rules. Edit recipe.py
    and run `python3 train.py`: the models that it saves in models/ are graded on held-out text.
  files:
    configMap: tiny-lm-starter
  hint: The baseline is too large for these budgets. Try a smaller model, an adaptive optimiser and a falling rate.
  grader:
    files:
      configMap: tiny-lm-grader
    command: [python3, grade.py]
    limits:
      cpus: 1
      memory: 512Mi
      duration: 5m
  subtasks:
    - name: small
      primary: true
      metrics:
        - name: bits
          path: small.bits
          goal: Minimize
          baseline: 1.909
          reference: 1.045
    - name: medium
      primary: true
      metrics:
        - name: bits
          path: medium.bits
          goal: Minimize
          baseline: 1.573
          reference: 0.853
    - name: large
      metrics:
        - name: bits
          path: large.bits
          goal: Minimize
          baseline: 1.062
          reference: 0.782
