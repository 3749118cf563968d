# `python examples/measure.py digits` measures the baselines and references.
apiVersion: grantry.dev/v1alpha1
kind: ResearchTask
metadata:
  name: digits
spec:
  description: |
    Continual learning on drawn digits. A small network meets the ten classes in stages, never sees a stage again,
    and is tested at the end on all ten. Plain training remembers only the last stage. Find a method that remembers
    more, while keeping no more than 100 images' worth of numbers between stages.

    The code is numpy, and an experiment takes a few seconds of one CPU. README.md has the rules. Edit learner.py
    and run `python3 train.py`: the networks that it saves in models/ are graded on held-out images.
  files:
    configMap: digits-starter
  hint: Rehearse every class equally from a few typical images of it, and distort them so that they go further.
  grader:
    files:
      configMap: digits-grader
    command: [python3, grade.py]
    limits:
      cpus: 1
      memory: 512Mi
      duration: 5m
  subtasks:
    - name: split-5
      primary: true
      metrics:
        - name: accuracy
          path: split5.accuracy
          baseline: 0.2
          reference: 0.948
    - name: split-2
      metrics:
        - name: accuracy
          path: split2.accuracy
          baseline: 0.5
          reference: 0.947
    - name: split-10
      metrics:
        - name: accuracy
          path: split10.accuracy
          baseline: 0.1
          reference: 0.955
